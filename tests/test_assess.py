import csv
import gzip
import io
import itertools
import os
import pickle
import random

import numpy as np
import pytest

import metabat_rs
from metabat_rs import _core

CODONS = dict(
    zip(
        "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF",
        map("".join, itertools.product("ACGT", repeat=3)),
        strict=True,
    )
)
# Ribosomal protein S12 of Escherichia coli: a real gene, not one made from the model.
S12 = (
    "MATVNQLVRKPRARKVAKSNVPALEACPQKRGVCTRVYTTTPKKPNSALRKVCRVRLTNGFEVTSYIGGEGHNLQEHSVILIRGGRVKDLPGVRYHTVRGALDCSG"
    "VKDRKQARSKYGVKRPKA"
)


def noise(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def gene(protein):
    return "".join(CODONS[letter] for letter in protein)


def genome(weight):
    """A contig for each family that counts in a domain, with the family's weight."""
    pairs = zip(metabat_rs.marker_families(), _core.marker_proteins(), strict=True)
    return {
        family.name: (noise(100) + gene(protein) + noise(100), getattr(family, weight))
        for family, protein in pairs
        if getattr(family, weight)
    }


def strains(contigs, count):
    """They differ in one base, since exact copies would count once."""
    return [base + letters[1:] for base in "ACGT"[:count] for letters in contigs]


def fasta(contigs):
    return "".join(f">c{number}\n{letters}\n" for number, letters in enumerate(contigs))


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@pytest.fixture(scope="module")
def bacterium():
    return [letters for letters, _ in genome("bacterial_weight").values()]


@pytest.fixture(scope="module")
def archaeon():
    return [letters for letters, _ in genome("archaeal_weight").values()]


def test_each_domain_has_enough_families(bacterium, archaeon):
    assert len(bacterium) >= 90
    assert len(archaeon) >= 35


def test_hits_name_their_place_and_strand():
    forward = noise(500) + gene(S12) + noise(300)
    backward = forward[::-1].translate(str.maketrans("ACGT", "TGCA")).lower()
    hits = metabat_rs.find_markers({"a": forward, "b": backward, "cut": forward[:740], "none": noise(900)})
    (a,), (b,), (cut,) = hits["a"], hits["b"], hits["cut"]
    assert (a.family, a.strand, a.cut) == ("TIGR00981", "+", False)
    assert (a.start, a.end) == pytest.approx((500, 500 + 3 * len(S12)), abs=9)
    assert b == a._replace(strand="-", start=len(forward) - a.end, end=len(forward) - a.start)
    assert (cut.family, cut.cut) == (a.family, True)
    assert cut.profile_end == pytest.approx(80, abs=3)
    assert hits["none"] == []


def test_estimates_are_weighted_counts():
    contigs, weights = zip(*genome("bacterial_weight").values(), strict=True)
    repeats = [f.bacterial_repeat_weight for f in metabat_rs.marker_families() if f.bacterial_weight]
    assembly = metabat_rs.read_assembly(strains(contigs, 3), markers=True)
    labels = np.random.default_rng(1).choice([-1, 0, 2], (3, len(contigs)))
    quality = metabat_rs.estimate_quality(assembly, labels.ravel())
    copies = np.array([(labels == label).sum(axis=0) for label in range(3)])
    assert quality.completeness == pytest.approx(100 * (copies > 0) @ weights, abs=0.011)
    # These copies are identical, which makes each count a little less.
    assert quality.contamination == pytest.approx(100 * np.maximum(copies - 1, 0) @ repeats, rel=0.05)
    assert list(quality.domain) == ["Bacteria", "unknown", "Bacteria"]
    assert len(metabat_rs.estimate_quality(assembly, [-1] * len(assembly)).completeness) == 0


@pytest.mark.parametrize(
    ("completeness", "contamination", "domain", "grade"),
    [
        (90, 5, "Bacteria", "near_complete"),
        (89.99, 5, "Archaea", "medium"),
        (100, 5.01, "Bacteria", "medium"),
        (50, 10, "Bacteria", "medium"),
        (49.99, 10, "Bacteria", "partial"),
        (20, 10.01, "Bacteria", "mixed"),
        (0, 0, "unknown", "no_markers"),
        (np.nan, np.nan, "unknown", "no_markers"),
        (0, 0, "Eukaryota", "eukaryote"),
    ],
)
def test_grades_at_their_limits(completeness, contamination, domain, grade):
    quality = metabat_rs.Quality(*(np.array([value]) for value in (completeness, contamination, domain)))
    assert quality.grade.tolist() == [grade]
    assert len(quality) == 3


@pytest.mark.parametrize(
    ("completeness", "domain", "duplication", "grade"),
    [
        (95, "Bacteria", 3, "near_complete"),
        (95, "Bacteria", 3.01, "medium"),
        (95, "Archaea", 5, "medium"),
        (95, "Bacteria", 5.01, "mixed"),
        (20, "Bacteria", 5.01, "mixed"),
        (0, "unknown", 50, "no_markers"),
        (0, "Eukaryota", 50, "eukaryote"),
    ],
)
def test_grades_at_the_limits_of_duplication(completeness, domain, duplication, grade):
    quality = metabat_rs.Quality(*(np.array([value]) for value in (completeness, 0, domain, duplication)))
    assert quality.grade.tolist() == pickle.loads(pickle.dumps(quality)).grade.tolist() == [grade]
    assert len(quality) == 3


def mutated(protein, share, seed):
    chance = random.Random(seed)
    return "".join(chance.choice(protein) if chance.random() < share else letter for letter in protein)


def proteins():
    return dict(zip((f.name for f in metabat_rs.marker_families()), _core.marker_proteins(), strict=True))


def judged(tmp_path, contigs):
    (tmp_path / "bin.fa").write_text(fasta(contigs))
    (row,) = metabat_rs.assess(tmp_path / "bin.fa")
    return row


def test_a_eukaryote_gets_no_prokaryotic_grade(tmp_path, bacterium, archaeon):
    # Archaeal genes from the ancestor and bacterial ones from the mitochondrion, all of them distant.
    numbers = ("037", "046", "049", "054", "055", "070", "079", "080", "086", "099")
    names = [
        *(f"archaeal_{n}" for n in numbers),
        "TIGR00019",
        "TIGR00092",
        "TIGR00396",
        "TIGR01393",
        "TIGR02729",
    ]
    genes = [noise(100) + gene(mutated(proteins()[name], 0.36, name)) + noise(100) for name in names]
    spacers = [noise(100_000)] * 30
    row = judged(tmp_path, genes + spacers)
    assert (row.domain, row.grade, row.completeness, row.contamination) == ("Eukaryota", "eukaryote", 0, 0)
    assert judged(tmp_path, bacterium + archaeon + spacers * 5).grade == "mixed"
    assert judged(tmp_path, spacers).grade == "no_markers"


def test_a_cpr_genome_is_judged_by_what_its_kind_has(tmp_path):
    contigs = genome("bacterial_weight")
    lost = {f"TIGR0{n:04}" for n in (43, 62, 64, 82, 152, 158, 436, 959, 1031, 3263)}
    kept = [letters for name, (letters, _) in contigs.items() if name not in lost]
    assert judged(tmp_path, kept).completeness == 100
    assert judged(tmp_path, [letters for letters, _ in contigs.values()][10:]).completeness < 95


def test_a_duplicated_stretch_is_no_second_genome(tmp_path, bacterium):
    assert judged(tmp_path, ["".join(bacterium + bacterium[::9])]).grade == "near_complete"
    relative = [gene(mutated(proteins()[name], 0.08, name)) for name in genome("bacterial_weight")]
    assert judged(tmp_path, bacterium + relative[::9]).contamination > 8


def test_estimates_refuse_what_does_not_fit():
    with pytest.raises(metabat_rs.ParameterError, match="markers=True"):
        metabat_rs.estimate_quality(metabat_rs.read_assembly(["ACGT"]), [0])
    for labels in ([0, 1], [0.5]):
        with pytest.raises(metabat_rs.ParameterError, match="each contig"):
            metabat_rs.estimate_quality(metabat_rs.read_assembly(["ACGT"], markers=True), labels)


def test_a_row_for_each_file_in_order(cli, tmp_path, bacterium, archaeon):
    folder = tmp_path / "bins"
    folder.mkdir()
    (folder / "bin.10.fa").write_text(fasta(strains(bacterium, 2)))
    (folder / "bin.9.FNA.gz").write_bytes(gzip.compress(fasta(archaeon).replace("\n", "\r\n").encode()))
    (folder / "bin.lowDepth.fa").touch()
    (folder / "notes.txt").write_text("no bin")
    (folder / "._bin.10.fa").write_bytes(b"\0\5")
    (tmp_path / "z.fasta").write_text(fasta(["G" * 50, "A" * 30, "N" * 10 + "T" * 20]))
    cli("assess", tmp_path / "z.fasta", folder, "-o", tmp_path / "quality.tsv")
    header, small, *rest = [line.split("\t") for line in (tmp_path / "quality.tsv").read_text().splitlines()]
    assert header == [
        "bin",
        "completeness",
        "contamination",
        "domain",
        "size",
        "contigs",
        "n50",
        "gc",
        "grade",
        "duplication",
    ]
    assert small == ["z", "0.00", "0.00", "unknown", "110", "3", "30", "50.00", "no_markers", "0.00"]
    assert [row[8] for row in rest] == ["near_complete", "mixed", "no_markers"]
    assert [row[:4] for row in rest] == [
        ["bin.9", "100.00", "0.00", "Archaea"],
        ["bin.10", "100.00", "100.00", "Bacteria"],
        ["bin.lowDepth", "0.00", "0.00", "unknown"],
    ]


def test_names_stay_distinct_and_stay_text(cli, tmp_path):
    for name in ("a/bin.fa", "b/bin.fa", "b/=1+1.fa"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(">c\nACGT\n")
    rows = table(cli("assess", tmp_path / "a", tmp_path / "b").stdout)
    assert [row["bin"] for row in rows] == [f"{tmp_path}/a/bin.fa", "'=1+1", f"{tmp_path}/b/bin.fa"]


def test_threads_and_instruction_sets_change_nothing(cli, tmp_path, bacterium):
    letters = np.frombuffer("".join(bacterium).encode(), np.uint8)
    for seed in range(4):
        chance = np.random.default_rng(seed)
        mutated = np.where(chance.random(len(letters)) < 0.17, chance.permutation(letters), letters)
        pieces = [piece.tobytes().decode() for piece in np.array_split(mutated, 100)]
        (tmp_path / f"{seed}.fa").write_text(fasta(pieces))
    wide = cli("assess", tmp_path, "-t", 3).stdout
    assert wide == cli("assess", tmp_path, "-t", 1, env={**os.environ, "METABAT_RS_SIMD": "baseline"}).stdout
    assert all(10 < float(row["completeness"]) < 100 for row in table(wide))


def test_bad_input_leaves_earlier_results(cli, tmp_path):
    good, bad, out, empty = (tmp_path / name for name in ("good.fa", "bad.fa", "out.tsv", "empty"))
    good.write_text(">c\nACGT\n")
    bad.write_text("no FASTA\n")
    out.write_text("earlier")
    empty.mkdir()
    (empty / "notes.txt").touch()
    for wrong in (bad, empty, tmp_path / "missing.fa"):
        (line,) = cli("assess", good, wrong, "-o", out, status=1).stderr.splitlines()
        assert wrong.name in line
    assert out.read_text() == "earlier"
    assert "one of the inputs" in cli("assess", tmp_path, "-o", good, status=1).stderr
    other_model = {**os.environ, "METABAT_RS_MARKERS": str(bad)}
    assert "bad.fa: not a marker model" in cli("assess", good, status=1, env=other_model).stderr


def test_a_results_folder_stands_for_its_bins(community, tmp_path):
    binning = metabat_rs.bin_contigs(community.contigs, community.depth, min_contig=5000)
    binning.write(tmp_path / "some", unbinned=True, gzip=True)
    assert [row.bin for row in metabat_rs.assess(tmp_path / "some")] == binning.bin_names
    assert [row.grade for row in metabat_rs.assess(tmp_path / "some")] == binning.bins["grade"].tolist()
    assert (tmp_path / "some/bins" / f"{binning.bin_names[0]}.fa.gz").stat().st_size < binning.bins["size"][
        0
    ] / 2
    metabat_rs.bin_contigs(binning.assembly, min_bin_size=10**9).write(tmp_path / "none")
    assert metabat_rs.assess([tmp_path / "none", tmp_path / "none/bins"]) == []
