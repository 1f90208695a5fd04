"""Every layout of coverage table, however it was saved."""

import random
import re

import numpy as np
import pytest

from metabat_rs import Coverage, InputError, read_coverage
from metabat_rs.coverage import Sample

METABAT = """contigName\tcontigLen\ttotalAvgDepth\ta.bam\ta.bam-var\tb.bam\tb.bam-var
c1\t3000\t5.5\t1.5\t4\t4\t6.25
c2\t2500\t1250.25\t1250.25\t9\t0\t0
"""
MEANS = [[1.5, 4], [1250.25, 0]]
VARIANCES = [[4, 6.25], [9, 0]]

# The text, then the samples, whether lengths are given, and whether variances are.
LAYOUTS = {
    "metabat": (METABAT, ["a.bam", "b.bam"], True, True),
    "metabat without header": (METABAT.partition("\n")[2], ["table_1", "table_2"], True, True),
    "metabat with other headings": (METABAT.replace(".bam-var", "2"), ["a.bam", "b.bam"], True, True),
    "metabat without variance": (
        "contigName\tcontigLen\ttotalAvgDepth\ta\tb\nc1\t3000\t5.5\t1.5\t4\nc2\t2500\t1250.25\t1250.25\t0\n",
        *(["a", "b"], True, False),
    ),
    "coverm": ("Contig\ta Mean\tb Mean\nc1\t1.5\t4\nc2\t1250.25\t0\n", ["a", "b"], False, False),
    "coverm with more methods": (
        "Contig\ta Length\ta Mean\ta Variance\ta TPM\tb Length\tb Mean\tb Variance\tb TPM\n"
        "c1\t3000\t1.5\t4\t7\t3000\t4\t6.25\t7\nc2\t2500\t1250.25\t9\t7\t2500\t0\t0\t7\n",
        *(["a", "b"], True, True),
    ),
    "coverm sparse": (
        "Sample\tContig\tMean\na\tc1\t1.5\na\tc2\t1250.25\nb\tc1\t4\n",
        *(["a", "b"], False, False),
    ),
    "vamb": (
        "contigname\t1\t2\nc1\t1.500000\t4.000000\nc2\t1250.250000\t0.000000\n",
        ["1", "2"],
        False,
        False,
    ),
    "concoct": (
        "contig\tcov_mean_sample_a\tcov_mean_sample_b\nc1\t1.5\t4\nc2\t1250.25\t0\n",
        *(["a", "b"], False, False),
    ),
    "aemb and maxbin": ("c1\t1.5\nc2\t1250.25\n", ["table"], False, False),
    "fairy with descriptions": ("c1 E. coli, K12\t1.5\nc2 E. coli, B\t1250.25\n", ["table"], False, False),
    "bbmap": (
        "#ID\tAvg_fold\tLength\tRef_GC\tCovered_percent\tStd_Dev\n"
        "c1 flag=1\t1.5\t3000\t0.5\t99\t2\nc2 flag=1\t1250.25\t2500\t0.5\t99\t3\n",
        *(["table"], True, True),
    ),
    "flye": (
        "#seq_name\tlength\tcov.\tcirc.\trepeat\tmult.\tgraph_path\n"
        "c1\t3000\t1.5\tY\tN\t1\t1\nc2\t2500\t1250.25\tN\tN\t1\t*,2,*\n",
        *(["table"], True, False),
    ),
}


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(text, separator):
    return each_line(text, lambda line: separator.join(f'"{field}"' for field in line.split("\t")))


SAVINGS = {
    "as written": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": str.rstrip,
    "csv": lambda text: quoted(text, ","),
    "decimal commas": lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text).replace("\t", ";"),
    "thousands": lambda text: re.sub(r"\t(\d)(\d{3})\b", r"\t\1,\2", text),
    "title and blank rows": lambda text: "Depths of run 7\n\n" + text.replace("\n", "\n\t\t\n"),
    "remarks": lambda text: f"# made on Monday\n{text}# the end\n",
    "padding": lambda text: each_line(text, lambda line: line.replace("\t", " \t ") + "\t\t"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.tsv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_coverage(tmp_path / "table.tsv", **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_reads_the_same_however_it_was_saved(read, layout):
    text, samples, has_lengths, has_variance = LAYOUTS[layout]
    mean = np.array(MEANS)[:, : len(samples)]
    variance = np.array(VARIANCES)[:, : len(samples)] if has_variance else mean + (0.2 * mean) ** 2
    for saving, save in SAVINGS.items():
        coverage = read(save(text))
        assert coverage.contigs == ["c1", "c2"], saving
        assert [(s.name, s.has_variance) for s in coverage.samples] == [(s, has_variance) for s in samples]
        assert coverage.mean.tolist() == mean.tolist(), saving
        np.testing.assert_allclose(coverage.variance, variance, rtol=1e-6, err_msg=saving)
        assert coverage.lengths.tolist() == [3000, 2500] if has_lengths else coverage.lengths is None


@pytest.mark.parametrize(
    "text",
    [
        METABAT.upper().replace("\nC", "\nc"),
        METABAT.replace("\t", ","),
        METABAT.replace("\t", "   "),
        METABAT.replace("-var", ".var"),
        METABAT.replace("\n", "\tchecked\n"),
        each_line(METABAT, lambda line: "\t".join(reversed(line.split("\t")))),
        "\t" + METABAT.replace("\nc1", "\n0\tc1").replace("\nc2", "\n1\tc2"),
        METABAT.replace("\nc1", "\n1\tc1").replace("\nc2", "\n2\tc2"),
        METABAT.replace("\nc2", "\n" + METABAT.partition("\n")[0] + "\nc2"),
    ],
    ids=[
        "capitals",
        "commas",
        "spaces",
        "R's names",
        "notes",
        "reversed",
        "pandas",
        "R's rows",
        "header repeated",
    ],
)
def test_a_table_that_went_through_another_program(read, text):
    coverage = read(text)
    order = np.argsort([sample.name for sample in coverage.samples])
    assert coverage.contigs == ["c1", "c2"]
    assert (coverage.mean[:, order].tolist(), coverage.variance[:, order].tolist()) == (MEANS, VARIANCES)


@pytest.mark.parametrize("value", ["-5", "nan", "NA", "inf", "1e30", "", "1.2.3", "12x"])
def test_a_bad_value_is_named_with_its_place(read, value):
    with pytest.raises(InputError, match=rf"table\.tsv: line 3: column 4: '{re.escape(value)}' is "):
        read(METABAT.replace("\t1250.25\t9", f"\t{value}\t9"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        (METABAT.partition("\n")[0], "a header but no rows"),
        (METABAT[:-5], "line 3: expected 7 columns but found 5"),
        (METABAT + "c3\t1\t2\t3\t4\t5\t6\t7\n", "line 4: expected 7 columns but found 8"),
        (METABAT.replace("c2", "c1"), "line 3: the contig c1 is listed twice"),
        (METABAT.replace("2500", "2500.5"), "line 3: column 2: '2500.5' is not a length"),
        ("Sample\tContig\tMean\na\tc1\t1\na\tc1\t2\n", "line 3: the contig c1 is listed twice"),
        ("c1\t#DIV/0!\nc2\t1\n", "line 1: column 2"),
        ("c1\nc2\t1\n", "line 1: expected 2 columns but found 1"),
        ("c1\t1,5\nc2\t12.345\nc3\t0.5\n", "line 1: column 2: '1,5' is not a number"),
        ("c1\tNA\nc2\t1\n", "line 1: column 2"),
        ("c1\t1,234\nc2\t7\n", "line 1: column 2: '1,234' is ambiguous"),
        ("Contig\ta Covered Fraction\nc1\t1\n", "no column holds a mean depth"),
        ("c1\tbin_a\nc2\tbin_b\n", "not a coverage table"),
        (">c1 7\nACGT\n", "this is FASTA"),
        ("@r1\nACGT\n+\nIIII\n", "this is FASTQ"),
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_what_is_no_whole_table_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_samples_named_like_headings_read_back(read, tmp_path):
    names = ["cov", "sample", "total", "length", "name", "x-var", "a Mean", "same", "same", "7"]
    mean = np.arange(1, 21, dtype=np.float32).reshape(2, 10)
    samples, lengths = [Sample(name, "") for name in names], np.array([900, 800])
    Coverage(["c1", "c2"], lengths, samples, mean, 2 * mean, np.zeros(2, bool)).write(tmp_path / "depth.tsv")
    coverage = read_coverage(tmp_path / "depth.tsv")
    assert [sample.name for sample in coverage.samples] == [*names[:-2], "same_2", "7"]
    assert (coverage.mean.tolist(), coverage.variance.tolist()) == (mean.tolist(), (2 * mean).tolist())


def test_all_zero_variances_are_estimated_for_that_sample_alone(read):
    coverage = read(METABAT.replace("6.25", "0"))
    assert [sample.has_variance for sample in coverage.samples] == [True, False]
    np.testing.assert_allclose(coverage.variance, [[4, 4.64], [9, 0]], rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_random_tables_of_many_chunks_agree_with_python(read, seed):
    chance = random.Random(seed)
    width, line_end = (1, 2, 37, 600)[seed], ("\n", "\r\n")[seed % 2]
    spellings = ["{:g}", "{:f}", "{:.0f}", "{!r}", "{:.8g}", "{:e}", " {:.2f}"]
    pool = [chance.choice(spellings).format(10 ** chance.uniform(-5, 6)) for _ in range(2000)]
    picks = np.random.default_rng(seed).integers(len(pool), size=(250_000 // (width + 1), width))
    lines = [f"k{row}\t" + "\t".join(fields) for row, fields in enumerate(np.array(pool, object)[picks])]
    for threads in 1, 3:
        coverage = read(line_end.join(lines), threads=threads)
        assert coverage.contigs == [f"k{row}" for row in range(len(lines))]
        assert np.array_equal(coverage.mean, np.float32([float(text) for text in pool])[picks])
    with pytest.raises(InputError, match=f"line {len(lines)}: column {width + 1}"):
        read(line_end.join(lines) + "x")


def test_written_numbers_are_those_of_printf(tmp_path):
    edges = [0, 1e-4, 9.99999e-5, 9.999996e-5, 0.99999994, 1, 99999.95, 100000.5, 999999.44, 999999.5, 1e-40]
    values = np.float32([*edges, *10 ** np.random.default_rng(1).uniform(-7, 9, 50_000)])[:, None]
    names = ['"odd', *(f"c{row}" for row in range(1, len(values)))]
    lengths, missing = np.arange(len(names)) + 1234567, np.zeros(len(names), bool)
    Coverage(names, lengths, [Sample("s", "")], values, values**2, missing).write(tmp_path / "depth.tsv")
    header, *rows = (tmp_path / "depth.tsv").read_text().splitlines()
    assert header == "contigName\tcontigLen\ttotalAvgDepth\ts\ts-var"
    expected = zip(lengths, values.ravel().tolist(), (values**2).ravel().tolist(), strict=True)
    assert [row.partition("\t")[2] for row in rows] == [f"{n}\t{m:g}\t{m:g}\t{v:g}" for n, m, v in expected]
    assert read_coverage(tmp_path / "depth.tsv").contigs == names
