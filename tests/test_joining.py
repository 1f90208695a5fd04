"""Coverage sources are joined by contig name and checked against the assembly."""

import gzip
import logging

import numpy as np
import pytest

from metabat_rs import InputError, ParameterError, bin_contigs, read_assembly, read_coverage

HEADER = "contigName\tcontigLen\ttotalAvgDepth\ts\ts-var\n"
ROWS = ["k141_1\t400\t1\t1\t2\n", "k141_2\t800\t3\t3\t4\n", "k141_3\t1200\t5\t5\t6\n"]


@pytest.fixture(scope="module")
def assembly():
    return read_assembly(
        {f"k141_{n} flag=1 multi={n}.5000 len={400 * n}": "ACGT" * 100 * n for n in (1, 2, 3)}
    )


@pytest.fixture
def table(tmp_path):
    def write(*lines, name="depth.tsv"):
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return write


def test_row_order_and_descriptions_change_nothing(assembly, table):
    coverage = read_coverage(
        table(HEADER, *(row.replace("\t", " flag=1\t", 1) for row in ROWS[::-1])), assembly
    )
    assert coverage.contigs == assembly.names
    assert (coverage.mean.tolist(), coverage.variance.tolist()) == ([[1], [3], [5]], [[2], [4], [6]])


def test_extra_and_missing_rows_are_counted(assembly, table, caplog):
    coverage = read_coverage(table(HEADER, ROWS[2], "other\t9\t9\t9\t9\n", ROWS[0]), assembly)
    assert coverage.mean.tolist() == [[1], [0], [5]]
    assert coverage.missing.tolist() == [False, True, False]
    assert "ignoring 1 rows" in caplog.text
    assert "no row for 1 contigs, such as k141_2" in caplog.text


def test_another_assemblys_table_is_refused(assembly, table):
    with pytest.raises(InputError, match=r"none of its contigs.*'k99_1'.*'k141_1'"):
        read_coverage(table(HEADER, ROWS[0].replace("k141", "k99")), assembly)
    other = table(HEADER, ROWS[0], ROWS[1].replace("800", "801"), name="other.tsv")
    with pytest.raises(InputError, match="contig k141_2 has length 801 here but 800 in contigs"):
        read_coverage(other, assembly)
    with pytest.raises(InputError, match=r"has length 801 here but 800 in .*depth\.tsv"):
        read_coverage([table(HEADER, *ROWS), other])


def test_a_length_may_be_rounded_to_six_digits(table):
    assembly = read_assembly({"long": "A" * 1_234_567})
    assert read_coverage(table(HEADER, "long\t1.23457e+06\t1\t1\t1\n"), assembly).lengths == [1_234_567]
    with pytest.raises(InputError, match="has length"):
        read_coverage(table(HEADER, "long\t1234568\t1\t1\t1\n"), assembly)


def test_a_table_cut_within_a_number_is_refused(assembly, table):
    with pytest.raises(InputError, match="looks truncated"):
        read_coverage(table("k141_1\t12"), assembly)


def test_lengths_are_never_taken_for_a_sample(assembly, table):
    assert read_coverage(table("k141_1\t400\t7\nk141_2\t800\t8\n"), assembly).mean.tolist() == [[7], [8], [0]]


@pytest.mark.parametrize("samples", [1, 3, 6, 40])
def test_one_file_a_sample_is_the_same_as_one_table(assembly, table, samples):
    chance = np.random.default_rng(samples)
    mean = chance.integers(1, 999, (3, samples)) / 8
    files = [
        table(*(f"k141_{row + 1}\t{mean[row, n]}\n" for row in chance.permutation(3)), name=f"s{n}.tsv")
        for n in range(samples)
    ]
    coverage = read_coverage(files, assembly)
    assert [sample.name for sample in coverage.samples] == [f"s{n}" for n in range(samples)]
    assert np.array_equal(coverage.mean, mean)
    assert np.array_equal(coverage.variance, read_coverage(mean, assembly).variance)


def test_the_layout_does_not_change_the_bins(community, table):
    rows = [line.split("\t") for line in community.depth.read_text().splitlines()[1:]]
    coverm = table(
        "Contig,a Mean,b Mean,c Mean\n", *(",".join(row[:1] + row[3::2]) + "\n" for row in rows[::-1])
    )
    aemb = [table(*(f"{row[0]}\t{row[n]}\n" for row in rows), name=f"{n}.tsv") for n in (3, 5, 7)]
    expected = bin_contigs(community.contigs, community.depth).labels
    assert expected.max() > 2
    for coverage in coverm, aemb:
        assert np.array_equal(bin_contigs(community.contigs, coverage).labels, expected)


def test_depth_merges_tables(cli, table, tmp_path):
    files = table(HEADER, *ROWS), table("k141_3,10\nk141_1,5\nk141_2,0\n", name="b.csv")
    cli("depth", *files, "-o", tmp_path / "all.tsv")
    assert (tmp_path / "all.tsv").read_text().splitlines() == [
        "contigName\tcontigLen\ttotalAvgDepth\ts\ts-var\tb\tb-var",
        "k141_1\t400\t6\t1\t2\t5\t6",
        "k141_2\t800\t3\t3\t4\t0\t0",
        "k141_3\t1200\t15\t5\t6\t10\t14",
    ]


def test_tables_without_lengths_merge_into_one_that_reads_back(assembly, table, tmp_path):
    merged = read_coverage([table("k141_2\t1\nk141_1\t2\n"), table("k141_1\t3\nk141_3\t4\n", name="b")])
    merged.write(tmp_path / "all.tsv")
    assert read_coverage(tmp_path / "all.tsv", assembly).mean.tolist() == [[2, 3], [1, 0], [0, 4]]


def test_concocts_pieces_are_weighted_by_length(table):
    path = table("contig\ts\n", "b\t7\n", "a.concoct_part_0\t10\n", "a.concoct_part_1\t20\n")
    assert read_coverage(path, read_assembly({"a": "A" * 25_000, "b": "C"})).mean.tolist() == [[16], [7]]
    cut = read_assembly({"a.concoct_part_0": "A", "a.concoct_part_1": "A"})
    assert read_coverage(path, cut).mean.tolist() == [[10], [20]]


def test_a_sample_without_depth_is_reported(assembly, caplog):
    read_coverage(np.array([[1, 0], [2, 0], [3, 0]]), assembly)
    assert "every depth is zero in 1 of 2 samples: sample2" in caplog.text


def test_headers_stand_in_for_missing_coverage(assembly, caplog):
    caplog.set_level(logging.INFO, "metabat_rs")
    assert read_coverage(None, assembly).mean.tolist() == [[1.5], [2.5], [3.5]]
    assert "using the depths in the assembler's headers" in caplog.text
    assert read_coverage([], read_assembly({"NODE_1_length_4_cov_7.25": "ACGT"})).mean.tolist() == [[7.25]]
    assert read_coverage([], read_assembly({"NODE_1_length_1_cov_7": "A", "other": "C"})).mean.shape == (2, 0)


def test_arrays_and_coverage_objects_are_sources_and_stay_unchanged(assembly, table):
    mean, variance = np.float32([[1], [2], [3]]), np.zeros((3, 1), np.float32)
    assert read_coverage((mean, variance), assembly).variance.all()
    assert not variance.any()
    earlier = read_coverage(table(HEADER, *ROWS[::-1]))
    joined = read_coverage([earlier, np.arange(3), (mean, 2 * mean)], assembly)
    assert joined.mean.tolist() == [[1, 0, 1], [3, 1, 2], [5, 2, 3]]
    assert joined.variance[:, [0, 2]].tolist() == [[2, 2], [4, 4], [6, 6]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((2, 3)), r"shape is \(2, 3\)"),
        (np.array([1, np.nan, 1]), r"nan at \[1, 0\]"),
        (np.array([1, 1, -5]), r"-5 at \[2, 0\]"),
        (np.array([1e300, 1, 1]), r"at \[0, 0\]"),
        (np.array(["1", "2", "3"]), "expected numbers"),
        ((np.ones((3, 2)), np.ones(3)), "variances: the shape"),
    ],
)
def test_a_bad_array_is_refused(assembly, array, message):
    with pytest.raises(InputError, match=message):
        read_coverage(array, assembly)


def test_an_array_needs_the_assembly():
    with pytest.raises(ParameterError, match="needs the assembly"):
        read_coverage(np.ones(3))


def test_a_table_named_gz_is_compressed(assembly, tmp_path):
    coverage = read_coverage(np.ones((3, 2)), assembly)
    for name in "depth.tsv", "depth.tsv.gz":
        coverage.write(tmp_path / name)
    assert gzip.decompress((tmp_path / "depth.tsv.gz").read_bytes()) == (tmp_path / "depth.tsv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"min_contig": 10**30}, ParameterError, "or over"),
        ({"min_bin_size": float("nan")}, ParameterError, "bin size"),
        ({"coverage": {"sample": "sample.bam"}}, ParameterError, "not dict"),
        ({"coverage": np.ones((3, 1))}, InputError, r"contigs x samples is \(1, any\)"),
        ({"contigs": "ACGT" * 500}, InputError, "too long"),
    ],
)
def test_a_mistaken_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        bin_contigs(**{"contigs": ["ACGT" * 500], **arguments})


def test_the_settings_hold_plain_numbers_and_count_the_circles():
    settings = bin_contigs(["ACGT" * 500], min_bin_size=2e5, circular=["contig_1"]).settings
    assert (repr(settings["min_bin_size"]), settings["circular_contigs"]) == ("200000", 1)
