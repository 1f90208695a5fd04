import itertools
import json
import math
import random
import statistics
from collections import Counter

import pytest

import metabat_rs
from metabat_rs import InputError

TRUTH = [("c1", "A", 900_000), ("c2", "A", 100_000), ("c3", "B", 450_000), ("c4", "B", 450_000)]
TRUTH += [("c5", "C", 50_000), ("c6", "D", 300_000)]
BINS = [("c1", "x"), ("c3", "y"), ("c5", "y"), ("c2", "z"), ("other", "x")]


def table(rows, separator="\t", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def truth(write):
    return write("truth.tsv", table(TRUTH))


def figures(evaluation):
    return {**evaluation.to_dict(), "name": None}


def test_thresholds_are_inclusive_and_small_things_count_only_for_amber(truth):
    result = metabat_rs.evaluate(truth, dict(BINS))
    assert result.per_bin == [
        ("x", "A", 900_000, 1, 1_000_000, 0.9, 1.0),
        ("y", "B", 500_000, 2, 900_000, 0.5, 0.9),
        ("z", "A", 100_000, 1, 1_000_000, 0.1, 1.0),
    ]
    assert (result.genomes, result.bins, result.near_complete, result.medium, result.mixed) == (3, 2, 1, 2, 0)
    assert (result.completeness, result.precision, result.community_completeness) == (0.7, 0.95, 2 / 3)
    assert (result.purity, result.recall) == (1350 / 1400, 1400 / 2250)
    assert (result.accuracy_bp, result.unlabelled_contigs) == (1450 / 2250, 1)


@pytest.mark.parametrize("seed", range(8))
def test_ambers_figures_match_a_count_base_by_base(write, seed):
    draw = random.Random(seed)
    truth = [(f"c{i}", draw.choice("ABCD"), draw.randint(1, 9)) for i in range(30)]
    bins = {contig: draw.choice([genome, genome, "A", "E"]) for contig, genome, _ in truth[:24]}
    result = metabat_rs.evaluate(write("truth.tsv", table(truth)), bins)

    bases = [(bins.get(contig), genome) for contig, genome, length in truth for _ in range(length)]
    binned = [base for base in bases if base[0]]
    held = [Counter(genome for name, genome in binned if name == one) for one in set(bins.values())]
    sizes = Counter(genome for _, genome in bases)
    assert result.accuracy_bp == pytest.approx(sum(max(bin.values()) for bin in held) / len(bases))
    assert result.precision_avg_bp == pytest.approx(
        statistics.mean(max(b.values()) / b.total() for b in held)
    )
    recalls = [max(bin[genome] for bin in held) / size for genome, size in sizes.items()]
    assert result.recall_avg_bp == pytest.approx(statistics.mean(recalls))
    pairs = Counter((a[0] == b[0], a[1] == b[1]) for a, b in itertools.combinations(binned, 2))
    both, bin_only, genome_only, neither = (pairs[key] for key in itertools.product([True, False], repeat=2))
    room = (both + bin_only) * (bin_only + neither) + (both + genome_only) * (genome_only + neither)
    assert result.adjusted_rand_index_bp == pytest.approx(
        2 * (both * neither - bin_only * genome_only) / room
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + table(TRUTH, ",", "\r\n\r\n"),
        "Our mock community\n\n" + table([("Contig", "Genome", "Length (bp)"), *TRUTH], ";"),
        table([("piece", "origin", "extent"), *TRUTH]),
        table([("length", "genome_id", "contig_name"), *(row[::-1] for row in TRUTH)]),
        table([(f'"{contig} flag=1"', genome, f'"{length:,}"') for contig, genome, length in TRUTH], ","),
        "#CAMI\n@Version:0.9.1\n@SampleID:s\n\n@@SEQUENCEID\tBINID\tTAXID\t_LENGTH\n"
        + table([(contig, genome, 562, length) for contig, genome, length in TRUTH]),
        table([*TRUTH, TRUTH[0], ("other", "NA", 5)]),
        "".join(table([("contig", "genome", "length"), row]) for row in TRUTH),
    ],
)
def test_a_truth_reads_the_same_however_it_was_saved(write, truth, text):
    expected = figures(metabat_rs.evaluate(truth, dict(BINS)))
    assert figures(metabat_rs.evaluate(write("saved.txt", text), dict(BINS))) == expected


@pytest.mark.parametrize(
    "text",
    [
        table([("contig_id", "cluster_id"), *BINS], ","),
        table([("clustername", "contigname"), *(row[::-1] for row in BINS)]),
        "@Version:0.9.0\n@SampleID:s\n@@SEQUENCEID\tBINID\n" + table(BINS),
        table([*BINS, ("c4", "unbinned"), ("c6", "")]),
        table([(*row, 7) for row in BINS]),
    ],
)
def test_other_binners_tables(write, truth, text):
    expected = figures(metabat_rs.evaluate(truth, dict(BINS)))
    assert figures(metabat_rs.evaluate(truth, write("bins.txt", text))) == expected


def test_folders_of_fasta_and_lengths_from_the_assembly(write, truth, tmp_path):
    records = {contig: f">{contig} note\n{'A' * length}\n" for contig, _, length in [*TRUTH, ("other", 0, 5)]}
    for folder, rows in {"genomes": TRUTH, "bins": [*BINS, ("c4", "bin.unbinned")]}.items():
        for name in {row[1] for row in rows}:
            write(f"{folder}/{name}.fa", "".join(records[row[0]] for row in rows if row[1] == name))
    write("bins/log.txt", "done")
    expected = figures(metabat_rs.evaluate(truth, dict(BINS)))
    assert figures(metabat_rs.evaluate(tmp_path / "genomes", tmp_path / "bins")) == expected

    bare = write("bare.tsv", table(row[:2] for row in TRUTH))
    with pytest.raises(InputError, match=r"bare\.tsv: contig c4 has no length.*--contigs"):
        metabat_rs.evaluate(bare, tmp_path / "bins")
    contigs = write("contigs.fa", "".join(records.values()))
    assert figures(metabat_rs.evaluate(bare, dict(BINS), contigs=contigs)) == expected


def test_a_damaged_first_row_is_no_header(write):
    with pytest.raises(InputError, match="line 1: 'n/a' is not a length"):
        metabat_rs.evaluate(write("truth.tsv", table([("c0", "A", "n/a"), *TRUTH])), dict(BINS))


def test_a_name_in_two_spellings_is_pointed_out(truth, caplog):
    assert len(metabat_rs.evaluate(truth, {"c1": "E. coli", "c2": "e. coli"}).per_bin) == 2
    assert "'E. coli' and 'e. coli'" in caplog.text


def test_no_bins_is_a_result(write, truth):
    result = metabat_rs.evaluate(truth, write("empty.tsv", ""))
    assert (result.bins, result.medium, result.recall_avg_bp, result.per_bin) == (0, 0, 0, [])
    assert math.isnan(result.precision)
    assert result.to_dict()["precision"] is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("c1\tx\nc1\ty\n", "contig c1 is in both x and y"),
        ("k1\tx\n", r"none of its contigs \(k1"),
        ("contig\tbin\tlength\nc1\tx\t5\n", "contig c1 has 5 bases, but 900000 in"),
        ("contig\tbin\tlength\nc1\tx\tlong\n", "line 2: 'long' is not a length"),
        (">c1 a b\nACGT\n", "line 1: expected a table"),
        ("c1\nc2\n", "line 1: expected a table"),
        ("@SampleID:a\nc1\tx\n@SampleID:b\nc2\tx\n", "line 3: a second CAMI sample"),
    ],
)
def test_bad_bins_are_named(write, truth, text, words):
    with pytest.raises(InputError, match=rf"bad\.tsv: {words}"):
        metabat_rs.evaluate(truth, write("bad.tsv", text))


def test_the_command_prints_an_object_a_list_or_tables(cli, write, truth):
    bins = write("bins.tsv", table(BINS))
    one = json.loads(cli("evaluate", "--truth", truth, bins, "--json").stdout)
    assert one == metabat_rs.evaluate(truth, bins).to_dict()
    both = json.loads(cli("evaluate", bins, "--truth", truth, truth, "--json").stdout)
    assert (both[0], both[1]["adjusted_rand_index_bp"]) == (one, 1)
    lines = [line.split() for line in cli("evaluate", "--truth", truth, bins, truth).stdout.splitlines()]
    assert ["near_complete", "1", "3"] in lines
    assert ["y", "B", "500,000", "2", "900,000", "0.5000", "0.9000"] in lines
    assert "missing.tsv" in cli("evaluate", "--truth", truth, "missing.tsv", status=1).stderr
