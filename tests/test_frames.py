"""Depths as pandas and polars frames."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import metabat_rs
from binnings import letters

NAMES, DEPTHS = ["c", "a", "b"], {"lake": [3.5, 1.25, 0.1], "sea": [0.0, 7.0, 2.5]}
ASSEMBLY = metabat_rs.read_assembly({name: letters(50 + row, row) for row, name in enumerate("abc")})


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(DEPTHS, index=NAMES),
        pd.DataFrame(DEPTHS, index=pd.Index(NAMES, name="id")),
        pd.DataFrame({"contig": NAMES, **DEPTHS}, index=[7, 3, 5]),
        pd.DataFrame({**DEPTHS, "contig": NAMES}),
        pl.DataFrame({"contig": NAMES, **DEPTHS}),
        [pd.Series(DEPTHS["lake"], NAMES, name="lake"), pl.DataFrame({"name": NAMES, "sea": DEPTHS["sea"]})],
    ],
)
def test_frames_are_joined_by_name(frame):
    coverage = metabat_rs.read_coverage(frame, ASSEMBLY)
    assert [sample.name for sample in coverage.samples] == list(DEPTHS)
    assert np.array_equal(coverage.mean, np.float32([[1.25, 7], [0.1, 2.5], [3.5, 0]]))


def test_headings_may_be_numbers():
    coverage = metabat_rs.read_coverage(pd.DataFrame(np.array(list(DEPTHS.values())).T, NAMES), ASSEMBLY)
    assert coverage.mean[0].tolist() == [1.25, 7]


@pytest.mark.parametrize("read", [pd.read_table, lambda path: pl.read_csv(path, separator="\t")])
def test_a_frame_gives_what_its_table_gives(community, read):
    from_file, from_frame = map(metabat_rs.read_coverage, (community.depth, read(community.depth)))
    assert from_frame.contigs == from_file.contigs
    assert np.array_equal(from_frame.mean, from_file.mean)
    assert np.array_equal(from_frame.variance, from_file.variance)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pd.DataFrame(DEPTHS), "has no contig names"),
        (pl.DataFrame(DEPTHS), "has no contig names"),
        (pd.DataFrame(DEPTHS, index=list("xyz")), "none of its contigs"),
        (pd.DataFrame(DEPTHS, index=list("aab")), "twice"),
        (pd.DataFrame({"lake": [1.0, None, 2.0]}, index=NAMES), "line 3"),
        (pl.DataFrame({"contig": NAMES, "lake": [1.0, -1.0, 2.0]}), "line 3"),
    ],
)
def test_a_bad_frame_is_refused(frame, cause):
    with pytest.raises(metabat_rs.InputError, match=f"the data frame.*{cause}"):
        metabat_rs.read_coverage(frame, ASSEMBLY)
