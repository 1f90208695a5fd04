"""Binnings with chosen labels, so that tests of the outputs do not depend on a method."""

import csv

import numpy as np

import metabat_rs
from metabat_rs import Reason
from metabat_rs.coverage import Sample


def letters(length, seed=0):
    return np.random.default_rng(seed).choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes()


def binning_of(contigs, clusters, depths=None, *, bins=None, samples=None, name="S1", min_length=0):
    """Clusters from `bins` on are too small to be bins. `contigs` may be a list of lengths."""
    if isinstance(contigs, list):
        contigs = {f"k{row}": letters(length, row) for row, length in enumerate(contigs)}
    assembly = metabat_rs.read_assembly(contigs, min_length=min_length, tnf=True, markers=True)
    clusters = np.array(clusters, np.int32)
    labels = clusters if bins is None else np.where(clusters < bins, clusters, np.int32(-1))
    mean = np.empty((len(assembly), 0), np.float32) if depths is None else np.array(depths, np.float32)
    samples = samples or [Sample(f"s{column + 1}", __file__) for column in range(mean.shape[1])]
    missing = np.zeros(len(assembly), bool)
    reasons = np.select([labels >= 0, clusters >= 0], [Reason.BINNED, Reason.SMALL_BIN], Reason.NO_MATCH)
    return metabat_rs.Binning(
        name=name,
        assembly=assembly,
        coverage=metabat_rs.Coverage(assembly.names, assembly.lengths, samples, mean, mean, missing),
        labels=labels,
        clusters=clusters,
        confidence=np.full(len(assembly), 0.75, np.float32),
        reasons=reasons.astype(np.uint8),
        settings={"method": "pooled", "min_contig": min_length, "min_bin_size": 1000},
    )


def read_table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def snapshot(folder):
    """Every file's bytes, hidden ones too, less the timings in run.json."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    if "run.json" in files:
        before, _, rest = files["run.json"].partition(b'"timings"')
        files["run.json"] = before + rest.partition(b"}")[2]
    return files
