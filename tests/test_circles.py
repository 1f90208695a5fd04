"""Circles and depths in assemblers' headers, and the file of circular contigs as people save it."""

import gzip

import pytest

import metabat_rs
from binnings import letters
from metabat_rs import InputError
from metabat_rs.assembly.circles import read_circles

HEADER = "#seq_name\tlength\tcov.\tcirc.\trepeat\tgraph_path\n"
ROWS = "a\t2000000\t30\tY\tN\t1\nb\t150000\t12\tN\tY\t*,2,-3,*\nc\t5000\t90\tY\tY\t3\n"
FLYE = HEADER + ROWS


def circles_in(path):
    return [name for name, is_circle in read_circles(path).items() if is_circle]


@pytest.mark.parametrize(
    "text",
    [
        FLYE,
        ROWS,
        FLYE.replace("2000000", "2,000,000"),
        FLYE.replace("2000000", '"2,000,000"').replace("\t", ","),
        FLYE.replace("\t", "   "),
        FLYE.replace("#seq_name", "Seq Name").replace("circ.", "Circular"),
        FLYE.replace("Y", "+").replace("N", "-"),
        FLYE.replace("-3,", "-3," * 100_000),
        f"My assembly\n\n{FLYE}\t\t\t\n",
        "circular,contig\nTRUE,a\nFALSE,b\nTRUE,c\n",
        "# circular contig\n>a circular=true\nc\n",
        ">a length=9 coverage=3 circular=yes\n>b length=9 coverage=3 circular=no\n>c circular=yes\n",
        ">a length=9 depth=1.00x circular=true\n>b length=9 depth=1.00x\n>c depth=2.00x circular=true\n",
        "a LN:i:9 XO:i:1\nb LN:i:9 XO:i:0\nc LN:i:9 XO:i:1\n",
        "contig_id\ttopology\na\tcircular\nb\tlinear\nc\tcircular\n",
    ],
    ids=lambda text: repr(text[:50]),
)
def test_the_same_circles_are_found(text, tmp_path):
    (tmp_path / "circles").write_text(text)
    assert circles_in(tmp_path / "circles") == ["a", "c"]


def test_a_shifted_row_is_an_error(tmp_path):
    (tmp_path / "circles").write_text(FLYE.replace("150000", "150\t000"))
    with pytest.raises(InputError, match="circles: line 3: expected Y or N under circ"):
        read_circles(tmp_path / "circles")


@pytest.mark.parametrize(
    "content", [gzip.compress(FLYE.encode(), mtime=0), FLYE.encode("utf-16")], ids=["gzip", "utf-16"]
)
def test_the_file_may_be_compressed_or_wide(tmp_path, content):
    (tmp_path / "circles").write_bytes(content)
    assert circles_in(tmp_path / "circles") == ["a", "c"]


def test_listed_names_keep_their_bars(tmp_path):
    (tmp_path / "circles").write_text("gi|1|\ngi|2|\n")
    assert circles_in(tmp_path / "circles") == ["gi|1|", "gi|2|"]


def test_flyes_table_may_name_a_contig_that_was_filtered_out(tmp_path):
    (tmp_path / "circles").write_text(FLYE)
    binning = metabat_rs.bin_contigs(
        {"a": letters(3000), "b": letters(3000, 1)}, circular=tmp_path / "circles"
    )
    assert binning.contigs["circular"].tolist() == [True, False]


def test_an_assembly_is_no_list_of_circles(community):
    with pytest.raises(InputError, match="line 2: expected names of contigs, not sequences"):
        read_circles(community.contigs)


@pytest.mark.parametrize("method", ["pooled", "medoid"])
@pytest.mark.parametrize(
    "header",
    ["ctg{0} length=9 coverage={1} circular={2}", "u{0}ctg_len-9_circular-{2}_depth-{1}-1-1 mult=1.00"],
)
def test_headers_give_depth_and_circles(header, method):
    contigs = {
        header.format(1, 30, "yes"): metabat_rs.invent_genome(400_000),
        header.format(2, 7.5, "no"): letters(500),
    }
    binning = metabat_rs.bin_contigs(contigs, method=method)
    assert binning.contigs["depth"].tolist() == [30, 7.5]
    assert binning.contigs["circular"].tolist() == [True, False]
    assert binning.bins["circular"].tolist() == [1]
