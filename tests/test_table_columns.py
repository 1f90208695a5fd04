"""Only depths become samples, whatever else a table holds, and absent rows are read for what they mean."""

import logging
import re

import numpy as np
import pytest

from metabat_rs import InputError, ParameterError, read_assembly, read_coverage

CHANCE = np.random.default_rng(1)
LENGTHS = (1000 * 40 ** CHANCE.random(400)).astype(int)
NAMES = np.array([f"k{row}" for row in range(400)])
GENOMES = CHANCE.integers(8, size=400)
DEPTHS = (CHANCE.lognormal(2.5, 1, (8, 3))[GENOMES] * CHANCE.lognormal(0, 0.05, (400, 3))).round(3).T
VARIANCES = (DEPTHS + (0.4 * DEPTHS) ** 2).round(3)
READS = (DEPTHS * LENGTHS / 150).round()
STRONG = (LENGTHS * CHANCE.uniform(0.3, 0.7, 400)).astype(int)
NOISE = CHANCE.random(400).round(4)
BREADTH = np.minimum(1, 0.5 + NOISE)
PLAIN = [("contig", NAMES), *zip("abc", DEPTHS, strict=True)]


@pytest.fixture(scope="module")
def assembly():
    letters = ("G" * strong + "A" * (size - strong) for strong, size in zip(STRONG, LENGTHS, strict=True))
    return read_assembly(dict(zip(NAMES.tolist(), letters, strict=True)))


@pytest.fixture
def table(tmp_path):
    def write(columns, name="table", rows=slice(None), header=True, end=""):
        cells = [np.broadcast_to(values, 400)[rows].astype(str) for _, values in columns]
        lines = [[heading for heading, _ in columns]] * header + list(zip(*cells, strict=True))
        (tmp_path / f"{name}.tsv").write_text("".join("\t".join(line) + "\n" for line in lines) + end)
        return tmp_path / f"{name}.tsv"

    return write


def each_sample(columns):
    return [column for at, name in enumerate("abc") for column in columns(at, name)]


def metabat(at, name):
    return [
        ("contigLen", LENGTHS),
        ("totalAvgDepth", DEPTHS[at]),
        (name, DEPTHS[at]),
        (f"{name}-var", VARIANCES[at]),
    ]


def coverm(gap):
    def of(at, name):
        methods = {
            "Trimmed Mean": 0.9 * DEPTHS[at],
            "Mean": DEPTHS[at],
            "Read Count": READS[at],
            "ANIr": NOISE,
        }
        methods |= {"Length": LENGTHS, "Strobealign aemb": DEPTHS[at] + 1, "Covered Fraction": BREADTH}
        return [(f"{name} {method}".replace(" ", gap), values) for method, values in methods.items()]

    return [PLAIN[0], *each_sample(of)]


LAYOUTS = {
    "pasted": each_sample(lambda at, name: [("contigName", NAMES), *metabat(at, name)]),
    "joined": [PLAIN[0], *each_sample(metabat)],
    "merged by R": [
        PLAIN[0],
        *each_sample(
            lambda at, s: [(f"{h}.{'xyz'[at]}", v) for h, v in metabat(at, s)[:2]] + [PLAIN[at + 1]]
        ),
    ],
    "coverm": coverm(" "),
    "coverm through R": coverm("."),
    "aviary": [
        *(PLAIN[0], *metabat(0, "a")),
        *each_sample(lambda at, s: [(f"{s} Trimmed Mean", DEPTHS[at]), (f"{s} Variance", VARIANCES[at])])[2:],
    ],
    "statistics first": [
        PLAIN[0],
        *each_sample(
            lambda at, s: [(f"mean_{s}", DEPTHS[at]), (f"sd_{s}", NOISE), (f"max_{s}", 3 * DEPTHS[at])]
        ),
    ],
    "a sheet": [
        *PLAIN,
        ("GC (%)", 100 * NOISE),
        ("size", LENGTHS),
        ("Mean", NOISE),
        ("reads", 7),
        ("bin", GENOMES),
    ],
    "pandas twice": [("", np.arange(400)), ("Unnamed: 0", np.arange(400)[::-1]), *PLAIN],
    "R's index": [("X", np.arange(400)[::-1]), ("node", NAMES), *PLAIN[1:]],
    "odd headings": [
        *PLAIN,
        *zip("defg", [LENGTHS, (STRONG / LENGTHS).round(2), np.arange(400), BREADTH], strict=True),
        *zip("hijk", [DEPTHS.sum(axis=0), DEPTHS.mean(axis=0), 7, LENGTHS / 1000], strict=True),
    ],
    "measures of the contigs": [
        *PLAIN,
        *zip("defg", [np.log10(LENGTHS), LENGTHS / 1e6, LENGTHS - 150, 1 - STRONG / LENGTHS], strict=True),
        *zip("hi", [0.8 + NOISE / 5, 95 + 5 * NOISE], strict=True),
    ],
    "annotations": [*PLAIN, ("n_orfs", LENGTHS // 900), ("virus_score", NOISE), ("bin_number", GENOMES)],
    "an unknown statistic": [
        PLAIN[0],
        *each_sample(lambda at, s: [(f"{s} Mean", DEPTHS[at]), (f"{s} Evenness", NOISE)]),
    ],
    "anvi'o": [
        PLAIN[0],
        *each_sample(lambda at, s: [(f"{s}_mean_coverage", DEPTHS[at]), (f"{s}_detection", NOISE)]),
    ],
    "summaries": [
        *PLAIN,
        *zip(
            "defg", [DEPTHS.max(0), DEPTHS.min(0), np.median(DEPTHS, 0), DEPTHS.std(0).round(2)], strict=True
        ),
    ],
    "summaries first": [PLAIN[0], ("d", np.log1p(DEPTHS.sum(0)).round(3)), ("e", DEPTHS.max(0)), *PLAIN[1:]],
    "summaries of a group": [
        *(PLAIN[0], ("d", DEPTHS[:2].mean(0).round(3)), *PLAIN[1:3]),
        *(("e", DEPTHS[:2].max(0)), ("f", DEPTHS[:2].min(0)), PLAIN[3], ("g", DEPTHS[1:].sum(0))),
    ],
    "other scales": [
        *(PLAIN[0], ("d", np.log2(1 + DEPTHS[0]).round(2)), *PLAIN[1:]),
        *(("e", (1e6 * DEPTHS[1] / DEPTHS[1].sum()).round(1)), ("f", DEPTHS[2] ** 0.5)),
    ],
    "shares of each row": [*PLAIN, *zip("def", (100 * DEPTHS / DEPTHS.sum(0)).round(1), strict=True)],
    "a copy beside variances": [PLAIN[0], ("d", DEPTHS[0] / 7), *each_sample(lambda *of: metabat(*of)[2:])],
    "counts beside depths": [*PLAIN, *zip("def", READS, strict=True)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_samples_are_taken(assembly, table, layout, caplog):
    caplog.set_level(logging.INFO, "metabat_rs")
    coverage = read_coverage(table(LAYOUTS[layout]), assembly)
    assert "samples (3): a, b, c\n" in caplog.text
    assert np.array_equal(coverage.mean.T, np.float32(DEPTHS))


HEADERLESS = {
    "pasted": each_sample(lambda at, _: [PLAIN[0], PLAIN[at + 1]]),
    "index": [("", np.arange(400)), *PLAIN],
    "length and GC": [PLAIN[0], ("", LENGTHS), ("", 100 * STRONG / LENGTHS), *PLAIN[1:]],
    "bed": [PLAIN[0], ("", 0), ("", LENGTHS), *PLAIN[1:]],
    "variances": [PLAIN[0], *each_sample(lambda at, _: [PLAIN[at + 1], ("", VARIANCES[at])])],
}


@pytest.mark.parametrize("layout", HEADERLESS)
def test_values_alone_show_the_samples(assembly, table, layout):
    coverage = read_coverage(table(HEADERLESS[layout], header=False), assembly)
    assert np.array_equal(coverage.mean.T, np.float32(DEPTHS))
    assert np.array_equal(coverage.variance.T, np.float32(VARIANCES)) == (layout == "variances")


@pytest.mark.parametrize(
    "names", ["GC_1 total_rna_3 mean_river", "1 max_1 size_1", "rna total_rna s1_reads", "lake_min sea_max X"]
)
@pytest.mark.parametrize("decimals", [0, 3])
def test_innocent_names_and_whole_depths_stay(assembly, table, names, decimals):
    depths = DEPTHS.round(decimals)
    coverage = read_coverage(table([PLAIN[0], *zip(names.split(), depths, strict=True)]), assembly)
    assert [sample.name for sample in coverage.samples] == names.split()
    assert np.array_equal(coverage.mean.T, np.float32(depths))


@pytest.mark.parametrize("times", [0.1, 1, 1000])
def test_replicates_stay_however_deep(assembly, table, times):
    reads = np.random.default_rng(2).poisson(times * READS[0], (4, 400))
    depths = (reads * 150 / LENGTHS).round(4)
    coverage = read_coverage(table([PLAIN[0], *zip("abcd", depths, strict=True)]), assembly)
    assert np.array_equal(coverage.mean.T, np.float32(depths))


@pytest.mark.parametrize("header", [True, False])
def test_samtools_coverage(assembly, table, header):
    headings = "#rname startpos endpos numreads covbases coverage meandepth meanbaseq meanmapq"
    values = NAMES, 1, LENGTHS, READS[0], (BREADTH * LENGTHS).round(), 100 * BREADTH, DEPTHS[0], 30, NOISE
    coverage = read_coverage(table(list(zip(headings.split(), values, strict=True)), header=header), assembly)
    assert np.array_equal(coverage.mean.T, np.float32(DEPTHS[:1]))


def test_mosdepth_with_regions_and_totals_and_without_its_last_contigs(assembly, tmp_path, caplog):
    rows = [*zip(NAMES[:300], LENGTHS, DEPTHS[0], strict=False), ("total", 10**10, 9)]
    lines = [
        f"{n}{end}\t{size}\t{size * d:.0f}\t{d}\t0\t99\n" for n, size, d in rows for end in ("", "_region")
    ]
    (tmp_path / "a.txt").write_text("chrom\tlength\tbases\tmean\tmin\tmax\n" + "".join(lines))
    coverage = read_coverage(tmp_path / "a.txt", assembly)
    assert coverage.mean[:, 0].tolist() == np.float32([*DEPTHS[0, :300], *[0] * 100]).tolist()
    assert (coverage.samples[0].name, coverage.missing.any(), caplog.text) == ("a", False, "")


def test_counts_become_depths(assembly, table, caplog):
    idxstats = [PLAIN[0], ("", LENGTHS), ("", READS[0]), ("", READS[0] // 50)]
    for path, contigs in (
        (table([PLAIN[0], ("a", READS[0])]), assembly),
        (table([PLAIN[0], ("a Read Count", READS[0]), ("a Length", LENGTHS)], "coverm"), None),
        (table(idxstats, "a", header=False, end="*\t0\t0\t77\n"), None),
    ):
        caplog.clear()
        coverage = read_coverage(path, contigs)
        assert [sample.name for sample in coverage.samples] == ["a"]
        np.testing.assert_allclose(coverage.mean[:, 0], DEPTHS[0], atol=0.08)
        assert "counts of reads are turned into depths" in caplog.text


def sparse_community(chance):
    """Each sample has two of sixty genomes."""
    lengths = (1000 * 40 ** chance.random(9000)).astype(int)
    levels = chance.lognormal(1.5, 1, (60, 6)) * (np.arange(60)[:, None] // 2 == np.arange(6))
    return lengths, levels[chance.integers(60, size=9000)]


def virome(chance):
    """Each contig is a genome, so depths have no peaks."""
    return (1000 * 60 ** chance.random(4000)).astype(int), chance.lognormal(1.5, 1.5, (4000, 3))


@pytest.mark.parametrize("community", [sparse_community, virome])
@pytest.mark.parametrize("unit", ["depth", "reads", "shared reads", "bases"])
@pytest.mark.parametrize("is_one_table", [True, False])
def test_values_show_their_unit(tmp_path, community, unit, is_one_table):
    chance = np.random.default_rng(3)
    lengths, depths = community(chance)
    reads = chance.poisson(depths * lengths[:, None] / 150)
    reads = reads * chance.uniform(0.9, 1, reads.shape) if unit == "shared reads" else reads
    depths = reads * 150 / lengths[:, None]
    values = {"depth": depths, "bases": 150 * reads}.get(unit, reads)
    paths = []
    for part in np.hsplit(values, 1 if is_one_table else values.shape[1]):
        paths.append(tmp_path / f"{len(paths)}.tsv")
        rows = np.column_stack([np.arange(len(part)), lengths, part])
        header = "contig length " + " ".join("uvwxyz"[: part.shape[1]])
        np.savetxt(paths[-1], rows, "k%d %d" + " %.7g" * part.shape[1], header=header, comments="")
    np.testing.assert_allclose(read_coverage(paths).mean, depths, rtol=1e-4)


@pytest.mark.parametrize(("heading", "bases"), [("a base count", 1), ("a read count", 150)])
def test_a_heading_settles_what_is_counted(assembly, table, heading, bases):
    coverage = read_coverage(table([PLAIN[0], (heading, 10 * READS[0])]), assembly)
    np.testing.assert_allclose(coverage.mean[:, 0], 10 * READS[0] * bases / LENGTHS, rtol=1e-5)


@pytest.mark.parametrize(
    ("columns", "header", "message"),
    [
        ([PLAIN[0], ("n", LENGTHS)], True, "column 2 (n) holds lengths, not depths"),
        ([PLAIN[0], ("coverage", 100 * BREADTH)], True, "holds the covered part"),
        ([PLAIN[0], ("", LENGTHS + 1), PLAIN[1]], False, "column 2 looks like lengths"),
        ([*PLAIN[:2], ("", VARIANCES[0])], False, "column 3 looks like the variance of column 2"),
        (
            [PLAIN[0], ("", LENGTHS), ("", READS[0]), ("", READS[0] // 50)],
            False,
            "column 4 may count unmapped",
        ),
        (
            [*PLAIN, ("d", (LENGTHS * (4 + NOISE) / 500).round())],
            True,
            "column 5 (d) grows with contig length",
        ),
        ([PLAIN[0], ("", 0), ("", LENGTHS)], False, "column 2 holds start positions"),
        (
            [PLAIN[0], ("", LENGTHS), ("", LENGTHS.cumsum()), ("", 60), ("", 61)],
            False,
            "index of a FASTA file",
        ),
        ([*PLAIN, ("d", NOISE - 0.5)], True, "is negative; if the column is no sample"),
        ([*PLAIN, ("d", GENOMES % 3)], True, "column 5 (d) has only a few whole numbers"),
        (
            [PLAIN[0], ("", LENGTHS), ("", 150 * READS[0]), PLAIN[1], ("", VARIANCES[0] ** 0.5)],
            False,
            "not sure which of column 4, column 5 are depths",
        ),
        ([*PLAIN[:2], ("contig", NAMES[::-1]), PLAIN[2]], True, "line 2: column 3: 'k399' is not this row's"),
    ],
)
def test_what_is_unsure_is_refused_by_name(assembly, table, columns, header, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_coverage(table(columns, header=header), assembly)


def test_counts_without_lengths_are_refused(table):
    with pytest.raises(InputError, match=r"counts reads.*--contigs"):
        read_coverage(table([PLAIN[0], ("a Read Count", READS[0])]))


def test_columns_can_be_chosen(assembly, table, cli):
    path = table([*PLAIN, ("c-var", VARIANCES[2]), ("GC", NOISE), ("n", LENGTHS)])
    for columns, names in (["c", "GC"], "c GC"), ("3-4", "b c"), ([7, 2], "a n"):
        assert [
            sample.name for sample in read_coverage(path, assembly, columns=columns).samples
        ] == names.split()
    assert np.array_equal(read_coverage(path, columns="c").variance[:, 0], np.float32(VARIANCES[2]))
    with pytest.raises(ParameterError, match="no depth table has a column 'd'"):
        read_coverage(path, columns=["a", "d"])
    with pytest.raises(InputError, match="none of the columns"):
        read_coverage(path, columns="d")
    written = cli("depth", path, "--columns", "a,GC", "-o", "-").stdout
    assert written.startswith("contigname\ta\ta-var\tGC\tGC-var\n")


@pytest.mark.parametrize("has_assembly", [True, False])
def test_rows_of_zero_may_be_left_out(assembly, table, has_assembly):
    depths = DEPTHS * (np.arange(1, 4)[:, None] < GENOMES)
    paths = [table([PLAIN[0], (name, row)], name, row > 0) for name, row in zip("abc", depths, strict=True)]
    coverage = read_coverage(paths[::-1], assembly if has_assembly else None)
    assert not coverage.missing.any()
    assert np.array_equal(
        coverage.mean.T[::-1], np.float32(depths)[:, [int(n[1:]) for n in coverage.contigs]]
    )


@pytest.mark.parametrize("is_shallow", [True, False])
def test_one_file_leaves_out_zeros_only_if_its_depths_come_near_them(assembly, table, is_shallow):
    depths = np.where(GENOMES == 0, 0, np.where((GENOMES == 1) & is_shallow, 150 / LENGTHS, DEPTHS[0]))
    coverage = read_coverage(table([PLAIN[0], ("a", depths)], rows=depths > 0), assembly)
    assert np.array_equal(coverage.missing, (GENOMES == 0) & (not is_shallow))


def test_contigs_under_a_minimum_length_are_not_zeros(assembly, table):
    paths = [table(PLAIN[:2], "a", LENGTHS >= 2500), table(PLAIN[:3:2], "b")]
    assert np.array_equal(read_coverage(paths, assembly).missing, LENGTHS < 2500)


@pytest.mark.parametrize(
    "rows",
    [
        slice(200),
        slice(397),
        np.argsort(NAMES)[:200],
        np.flatnonzero(GENOMES)[:200],
        np.flatnonzero(LENGTHS > 2500)[:99],
        np.argsort(-LENGTHS)[:333],
        np.argsort(-DEPTHS.sum(axis=0))[:333],
        np.arange(400)[::-1][:333],
        np.argsort(NOISE)[:390],
    ],
    ids=[
        *("half", "nearly whole", "sorted by name", "without zeros", "with a minimum length"),
        *("sorted by length", "sorted by depth", "reversed", "shuffled"),
    ],
)
def test_a_table_cut_at_a_line_end_is_refused(assembly, table, rows):
    with pytest.raises(InputError, match="looks truncated"):
        read_coverage(table(PLAIN, rows=rows), assembly)


def test_shuffled_rows_may_lack_only_zeros(assembly, table):
    shuffled = np.argsort(NOISE)
    depths = DEPTHS[0] * (DEPTHS[1] > np.median(DEPTHS[1]))
    rows, other = shuffled[depths[shuffled] > 0], table(PLAIN[:3:2], "b")
    columns = [PLAIN[0], ("a", depths)]
    coverage = read_coverage([table(columns, rows=rows), other], assembly)
    assert np.array_equal(coverage.mean[:, 0], np.float32(depths)) and not coverage.missing.any()
    for cut in rows[:100], shuffled[:390]:
        with pytest.raises(InputError, match=r"looks truncated.*sort its rows by name"):
            read_coverage([table(columns, rows=cut), other], assembly)


def test_shuffled_rows_may_have_a_minimum_length_or_a_twin(assembly, table):
    shuffled = np.argsort(NOISE)
    coverage = read_coverage(table(PLAIN, rows=shuffled[LENGTHS[shuffled] > 1777]), assembly)
    assert np.array_equal(coverage.missing, LENGTHS <= 1777)
    twins = [table(PLAIN[:2], "a", shuffled[:200]), table(PLAIN[:3:2], "b", shuffled[:200][::-1])]
    assert read_coverage(twins, assembly).missing.sum() == 200


def test_a_cut_shows_where_most_rows_are_left_out(assembly, table):
    rows = np.arange(0, 400, 8)
    assert read_coverage(table(PLAIN[:2], rows=rows), assembly).mean.any(axis=1).sum() == 50
    with pytest.raises(InputError, match="looks truncated"):
        read_coverage(table(PLAIN[:2], rows=rows[:35]), assembly)


def test_a_row_for_each_sample_and_contig_as_from_sambamba(assembly, tmp_path):
    lines = ["# chrom\tchromStart\tchromEnd\treadCount\tmeanCoverage\tsampleName\n"] + [
        f"{NAMES[row]}\t0\t{LENGTHS[row]}\t{READS[at, row]:.0f}\t{DEPTHS[at, row]}\t{name}\n"
        for at, name in enumerate("abc")
        for row in range(400)
    ]
    (tmp_path / "long.tsv").write_text("".join(lines))
    assert np.array_equal(read_coverage(tmp_path / "long.tsv", assembly).mean.T, np.float32(DEPTHS))
    (tmp_path / "long.tsv").write_text("".join(lines[:-100]))
    with pytest.raises(InputError, match="looks truncated: c has no rows from k300 on"):
        read_coverage(tmp_path / "long.tsv", assembly)


def test_a_cut_is_told_from_a_minimum_length_where_contigs_are_sorted_by_length(table):
    order = np.argsort(-LENGTHS)
    assembly = read_assembly({str(NAMES[row]): "A" * LENGTHS[row] for row in order})
    assert read_coverage(table(PLAIN, rows=order[LENGTHS[order] >= 1500]), assembly).missing.any()
    with pytest.raises(InputError, match="looks truncated"):
        read_coverage(table(PLAIN, rows=order[:333]), assembly)
