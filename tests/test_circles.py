"""The file of circular contigs, as people save it."""

import pytest

from metabat_rs import InputError
from metabat_rs.circles import circular_names

HEADER = "#seq_name\tlength\tcov.\tcirc.\trepeat\tgraph_path\n"
ROWS = "a\t2000000\t30\tY\tN\t1\nb\t150000\t12\tN\tY\t*,2,-3,*\nc\t5000\t90\tY\tY\t3\n"
FLYE = HEADER + ROWS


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
    ],
    ids=lambda text: repr(text[:50]),
)
def test_the_same_circles_are_found(text, tmp_path):
    (tmp_path / "circles").write_text(text)
    assert circular_names(tmp_path / "circles") == ["a", "c"]


def test_a_shifted_row_is_an_error(tmp_path):
    (tmp_path / "circles").write_text(FLYE.replace("150000", "150\t000"))
    with pytest.raises(InputError, match="circles: line 3: expected Y or N under circ"):
        circular_names(tmp_path / "circles")
