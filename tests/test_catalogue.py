"""Dereplication, abundances and the study's report, against genomes whose likeness is known."""

import gzip
import json
import re
import shutil
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import browser
import metabat_rs
from metabat_rs import CatalogueRules, InputError, OutputError, ParameterError, Reads, build_catalogue
from strains import contigs_of, mutated, reads_of, write_fasta

LINEAGE = "d__Bacteria;p__Bacillota;c__Bacilli;o__Lactobacillales;f__Streptococcaceae;g__Streptococcus;s__"


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def genomes():
    return [metabat_rs.invent_genome(500_000, gc=gc, seed=seed) for seed, gc in enumerate((0.4, 0.5, 0.6))]


@pytest.fixture
def bins(genomes, tmp_path, random):
    """Two bins of one genome, and one of another."""
    for name, genome, completeness in ("a.1", 0, 100), ("a.2", 0, 70), ("b", 1, 100):
        write_fasta(tmp_path / f"bins/{name}.fa", contigs_of(genomes[genome], completeness, random))
    return tmp_path / "bins"


def column(table, name):
    return dict(zip(next(iter(table.values())).tolist(), table[name].tolist(), strict=True))


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_ani_and_aligned_fraction_are_those_that_the_bins_were_made_with(genomes, tmp_path, random):
    """skani is tuned to real genomes, and reads evenly spread substitutions up to a point too low."""
    write_fasta(tmp_path / "bins/whole.fa", genomes[:1])
    made = {f"s{n}": pair for n, pair in enumerate([(100, 50), (99, 80), (97, 50), (96, 70), (92, 60)])}
    for name, (ani, completeness) in made.items():
        pieces = contigs_of(mutated(genomes[0], ani, random), completeness, random, 5000)
        write_fasta(tmp_path / f"bins/{name}.fa", pieces)
    for row in build_catalogue(
        tmp_path / "bins", tmp_path / "out", rules=CatalogueRules(ani=90)
    ).members.rows()[:-1]:
        ani, completeness = made[row["bin"]]
        assert row["representative"] == "whole" and row["ani"] == pytest.approx(ani, abs=1)
        # Between species, seeds are too sparse for chains to reach the ends of short contigs.
        assert row["aligned_pct"] > (85 if ani > 95 else 75)
        assert row["representative_aligned_pct"] == pytest.approx(completeness, abs=8 if ani > 95 else 12)
    assert list(build_catalogue(tmp_path / "bins", tmp_path / "out").genomes["genome"]) == ["whole", "s4"]


def test_copies_are_one_genome_at_an_ani_of_100(genomes, tmp_path, random):
    versions = genomes[0], genomes[0], mutated(genomes[0], 99.9, random)
    paths = [write_fasta(tmp_path / f"g{n}.fa", [genome]) for n, genome in enumerate(versions)]
    found = build_catalogue(paths, tmp_path / "out", rules=CatalogueRules(ani=100))
    assert list(found.members["representative"]) == ["g0", "g0", "g2"]


def test_genomes_too_small_for_the_index_find_their_relatives(genomes, tmp_path, random):
    for number in range(10):
        plasmid = genomes[1][2500 * number :][:2500]
        write_fasta(tmp_path / f"bins/p{number}_a.fa", [plasmid])
        write_fasta(tmp_path / f"bins/p{number}_b.fa", [mutated(plasmid, 99, random)])
    assert list(build_catalogue(tmp_path / "bins", tmp_path / "out").genomes["members"]) == [2] * 10


def test_the_methods_name_the_version_of_skani_that_is_built_in(bins, tmp_path):
    lock = (Path(__file__).parent.parent / "Cargo.lock").read_text()
    [version] = re.findall(r'name = "skani"\nversion = "(\d+\.\d+)', lock)
    assert f"skani {version} (Shaw and Yu" in build_catalogue(bins, tmp_path / "out").methods


def test_a_shared_island_does_not_join_two_genomes(genomes, tmp_path):
    paths = [write_fasta(tmp_path / f"g{n}.fa", [genomes[n], genomes[2][:100_000]]) for n in (0, 1)]
    assert build_catalogue(paths, tmp_path / "out").genomes.height == 2
    assert build_catalogue(paths, tmp_path / "out", rules=CatalogueRules(min_aligned=10)).genomes.height == 1


def test_many_bins_find_their_species_at_any_thread_count(tmp_path, random):
    """More than are held at once."""
    species = [metabat_rs.invent_genome(40_000, markers=False, seed=seed) for seed in range(50)]
    for number in range(150):
        strain = mutated(species[number % 50], 99, random)
        write_fasta(
            tmp_path / f"bins/g{number % 50}_{number}.fa", [strain[: random.integers(25_000, 40_000)]]
        )
    for threads in 1, 3:
        members = build_catalogue(tmp_path / "bins", tmp_path / f"out{threads}", threads=threads).members
    assert len(set(members["representative"])) == 50
    assert all(
        name.split("_")[0] == best.split("_")[0] for name, best in column(members, "representative").items()
    )
    assert files(tmp_path / "out1") == files(tmp_path / "out3")


def test_grade_then_circles_then_contiguity_choose_the_representative(genomes, tmp_path, random):
    genome = genomes[0]
    ranking = [
        write_fasta(tmp_path / "closed.fa", [genome], b" circular=true"),
        write_fasta(tmp_path / "b_linear.fa", [genome]),
        write_fasta(tmp_path / "a_halves.fa", [genome[:250_000], genome[250_000:]]),
        write_fasta(tmp_path / "medium.fa", contigs_of(genome, 75, random)),
        write_fasta(tmp_path / "a_mixed.fa", genomes[:2]),
    ]
    for best in range(len(ranking)):
        found = build_catalogue(ranking[best:][::-1], tmp_path / "out")
        assert list(found.genomes["genome"]) == [ranking[best].stem]
        assert [path.name for path in (tmp_path / "out/genomes").iterdir()] == [ranking[best].name]


def test_checkm2_decides_and_limits_apply(bins, tmp_path):
    report = tmp_path / "quality_report.tsv"
    report.write_text("Name\tCompleteness\tContamination\na.1\t99\t20\na.2\t70\t1\nb\t40\t0\n")
    found = build_catalogue(
        bins, tmp_path / "out", rules=CatalogueRules(checkm2=tmp_path, min_completeness=50)
    )
    assert column(found.members, "representative") == {"a_1": "a_2", "a_2": "a_2", "b": ""}
    assert list(found.members["grade"]) == ["mixed", "medium", "partial"] and "CheckM2" in found.methods
    report.write_text("Name\tCompleteness\tContamination\na.1\t99\t20\n")
    before = files(tmp_path / "out")
    with pytest.raises(InputError, match=r"no row for a\.2 or a_2 \(2 of 3"):
        build_catalogue(bins, tmp_path / "out", rules=CatalogueRules(checkm2=report))
    assert files(tmp_path / "out") == before


def test_names_of_bins_and_contigs_are_made_unique(genomes, tmp_path):
    for sample, genome in zip(("s1", "s2"), genomes, strict=False):
        write_fasta(tmp_path / sample / "metabat/bin.1.fa", [genome[:9000], genome[9000:]], b" flag=1")
    write_fasta(tmp_path / "s1/metabat/bin.unbinned.fa", genomes[2:])
    (tmp_path / "s2/metabat/bin.2.fa").touch()
    out, folders = tmp_path / "out", sorted(tmp_path.glob("s*/metabat"))
    found = build_catalogue(folders * 2, out, gzip=True)
    assert list(found.members["bin"]) == ["s1_bin_1", "s2_bin_1"] and len(found.warnings) == 2
    text = gzip.decompress((out / "genomes/s2_bin_1.fa.gz").read_bytes())
    assert text == (folders[1] / "bin.1.fa").read_bytes().replace(b">", b">s2_bin_1__")
    pairs = {f"{name}__k141_{n}\t{name}" for name in found.members["bin"] for n in (0, 1)}
    assert set((out / "contig2genome.tsv").read_text().splitlines()) == pairs
    shutil.copy(folders[0] / "bin.1.fa", folders[0] / "bin_1.fna")
    with pytest.raises(InputError, match="would both be named"):
        build_catalogue(folders, out)


def test_results_folders_are_taken_and_never_replaced(community, tmp_path):
    binning = metabat_rs.bin_contigs(community.contigs, community.depth, name="S1")
    binning.write(tmp_path / "S1")
    found = build_catalogue(tmp_path / "S1", tmp_path / "out")
    assert sorted(found.genomes["genome"]) == binning.bin_names and "method pooled" in found.methods
    with pytest.raises(OutputError, match="choose another folder"):
        build_catalogue(tmp_path / "out/genomes", tmp_path / "S1")
    with pytest.raises(OutputError, match="is an input"):
        build_catalogue(tmp_path / "out/genomes", tmp_path / "out")
    binning.write(tmp_path / "S1", labels_only=True)
    with pytest.raises(InputError, match="labels-only"):
        build_catalogue(tmp_path / "S1", tmp_path / "out")


@pytest.mark.parametrize("options", [{"ani": 0.95}, {"min_aligned": 0.3}, {"max_contamination": -1}])
def test_thresholds_are_in_per_cent(options):
    with pytest.raises(ParameterError, match="per cent"):
        CatalogueRules(**options)


def test_taxonomy_joins_the_tables(bins, tmp_path):
    (tmp_path / "gtdbtk.bac120.summary.tsv").write_text(
        f"user_genome\tclassification\tnote\na_1\t{LINEAGE}\tN/A\n"
    )
    (tmp_path / "gtdbtk.ar53.summary.tsv").write_text(
        "user_genome\tclassification\nother\tUnclassified Archaea\n"
    )
    found = build_catalogue(bins, tmp_path / "out", rules=CatalogueRules(gtdbtk=tmp_path))
    assert column(found.members, "classification") == {"a_1": LINEAGE, "a_2": LINEAGE, "b": ""}
    assert column(found.taxonomy, "genus") == {"a_1": "Streptococcus", "b": ""}
    assert set(found.taxonomy["species"]) == {""} and "no row for 1 of 2 genomes" in found.warnings[0]
    (tmp_path / "gtdbtk.ar53.summary.tsv").write_text("user_genome\tclassification\nb\td__Archaea\n")
    with pytest.raises(InputError, match=r"line 2: .* seven ranks"):
        build_catalogue(bins, tmp_path / "out", rules=CatalogueRules(gtdbtk=tmp_path))


@pytest.mark.parametrize(("length", "errors", "tolerance"), [(150, 0.003, 0.05), (3000, 0.04, 0.08)])
def test_depths_are_right_and_relatives_are_absent(genomes, tmp_path, random, length, errors, tolerance):
    """Long reads are few, so chance alone moves their depth by 3%."""
    one, two, three = genomes
    catalogue = {
        "exact": contigs_of(one, 70, random, mean_length=30 * length),
        "sister": contigs_of(mutated(one, 93, random), 100, random),
        "strain": [two],
        "of_a_stranger": [three],
        "with_an_island": [metabat_rs.invent_genome(300_000, seed=9) + one[:60_000]],
    }
    for name, contigs in catalogue.items():
        write_fasta(tmp_path / f"bins/{name}.fa", contigs)
    # The strain lacks a fifth of the genes, and has many copies of a few.
    strain = mutated(two[:400_000] + two[:8000] * 10, 97, random)
    sample = (one, 12), (strain, 4), (mutated(three, 91, random), 6)
    parts = [reads_of(genome, depth, random, length, errors) for genome, depth in sample]
    (tmp_path / "s.fa").write_bytes(b"".join(parts))
    found = build_catalogue(tmp_path / "bins", tmp_path / "out", reads=Reads(tmp_path / "s.fa"))
    expected = dict.fromkeys(catalogue, 0) | {"exact": 12, "strain": 4}
    assert column(found.depth, "s") == pytest.approx(expected, rel=tolerance)
    covered, reads, shares = (column(table, "s") for table in (found.covered, found.reads, found.abundance))
    assert covered["exact"] > 99 and covered["with_an_island"] > 5 and 70 < covered["strain"] < 81
    assert reads["strain"] == pytest.approx(parts[1].count(b">"), rel=0.02) and reads["sister"] == 0
    all_reads = sum(part.count(b">") for part in parts)
    assert shares["unmapped"] == pytest.approx(100 - 100 * sum(reads.values()) / all_reads)
    assert sum(shares.values()) == pytest.approx(100)
    assert shares["exact"] / shares["strain"] == pytest.approx(3, rel=0.07)


def mosaic(genome, identities, random):
    """Its genes of 1 kb take the `identities` in turn. One of None is a gene that it lacks."""
    genes = (genome[at : at + 1000] for at in range(0, len(genome), 1000))
    return b"".join(mutated(gene, ani, random) for gene, ani in zip(genes, cycle(identities)) if ani)


def measure(tmp_path, catalogue, reads):
    paths = [write_fasta(tmp_path / f"{name}.fa", [genome]) for name, genome in catalogue.items()]
    (tmp_path / "s").write_bytes(reads)
    found = build_catalogue(paths, tmp_path / "out", reads=Reads(tmp_path / "s"))
    return column(found.depth, "s"), column(found.reads, "s")


def test_the_genes_that_a_strain_lacks_or_has_changed_do_not_lower_its_depth(genomes, tmp_path, random):
    strain = mosaic(genomes[0], [99.5] * 9 + [88, None, None, 90], random)
    depths, _ = measure(tmp_path, {"g": genomes[0]}, reads_of(strain, 3, random))
    assert depths["g"] == pytest.approx(3, rel=0.04)


def test_an_absent_relative_gives_back_the_reads_that_it_took(genomes, tmp_path, random):
    catalogue = {"own": genomes[0], "sister": mosaic(genomes[0], [100] * 4 + [90] * 6, random)}
    reads = reads_of(genomes[0], 5, random)
    depths, counts = measure(tmp_path, catalogue, reads)
    assert depths == pytest.approx({"own": 5, "sister": 0}, rel=0.03)
    assert counts == pytest.approx({"own": reads.count(b">"), "sister": 0}, rel=0.01)


def test_a_strain_s_genes_from_a_relative_do_not_make_that_present(genomes, tmp_path, random):
    own, sister = genomes[0], mosaic(genomes[0], [98, 98, 98, 98, 88, 88, 88], random)
    strain = b"".join(
        (sister if at % 7000 in (0, 2000, 3500) else own)[at : at + 250] for at in range(0, len(own), 250)
    )
    depths, _ = measure(tmp_path, {"own": own, "sister": sister}, reads_of(strain, 2, random))
    assert depths == pytest.approx({"own": 2, "sister": 0}, rel=0.1)


def test_a_species_just_past_the_border_is_absent_although_most_placed_reads_are_close(
    genomes, tmp_path, random
):
    stranger = mosaic(genomes[0], [97, 97, 89], random)
    assert measure(tmp_path, {"g": genomes[0]}, reads_of(stranger, 8, random))[0] == {"g": 0}


def test_sequencing_errors_and_adapters_do_not_make_a_strain_a_stranger(genomes, tmp_path, random):
    strain = mosaic(genomes[0], [99, 99, 99, 88.5], random)
    lines = reads_of(strain, 6, random, errors=0.015).split()
    adapter, qualities = b"AGATCGGAAGAGCACACGTCTGAACTCCAG", b"3" * 180
    pairs = zip(lines[::2], lines[1::2], strict=True)
    reads = b"".join(b"@%s\n%s\n+\n%s\n" % (name, letters + adapter, qualities) for name, letters in pairs)
    assert measure(tmp_path, {"g": genomes[0]}, reads)[0]["g"] == pytest.approx(6, rel=0.05)


def test_a_read_counts_once_and_lanes_add_up(genomes, tmp_path, random):
    shared = genomes[2][:100_000]
    paths = [write_fasta(tmp_path / f"g{n}.fa", [genomes[n], shared]) for n in (0, 1)]
    lanes = [reads_of(genomes[n] + shared, 3, random) for n in (0, 1)]
    for name, text in ("L1", lanes[0]), ("L2", lanes[1]), ("both", b"".join(lanes)):
        (tmp_path / name).write_bytes(text)
    samples = [
        Reads(tmp_path / "L1", more=(Reads(tmp_path / "L2"),)),
        Reads(tmp_path / "both", name="genome"),
    ]
    for threads in 1, 4:
        found = build_catalogue(paths, tmp_path / f"out{threads}", reads=samples, threads=threads)
    assert files(tmp_path / "out1") == files(tmp_path / "out4")
    assert list(found.depth["L1"]) == list(found.depth["genome_2"]) == pytest.approx([3, 3], rel=0.03)
    assert 0.999 < found.reads["L1"].sum() / b"".join(lanes).count(b">") <= 1


@pytest.fixture
def study(cli, bins, genomes, tmp_path, random):
    depths = {"day 1": (4, 2), "</script>": (0, 6), "blank": (0, 0)}
    for number, own in enumerate(depths.values()):
        parts = [reads_of(genome, depth, random) for genome, depth in zip(genomes, (*own, 2), strict=True)]
        (tmp_path / f"{number}.fa").write_bytes(b"".join(parts))
    (tmp_path / "sheet.csv").write_text(
        "sample,reads\n" + "".join(f"{s},{n}.fa\n" for n, s in enumerate(depths))
    )
    (tmp_path / "gtdb.tsv").write_text(f"user_genome\tclassification\na.1\t{LINEAGE}\nb\tUnclassified\n")
    done = cli("catalogue", bins, "-o", "out", "--sheet", "sheet.csv", "--gtdbtk", "gtdb.tsv", cwd=tmp_path)
    assert "2 genomes (2 near-complete, 0 medium) from 3 bins" in done.stderr
    return tmp_path / "out"


def test_pandas_reads_the_tables_as_they_are(study):
    abundance = pd.read_csv(study / "abundance.tsv", sep="\t", index_col=0)
    assert list(abundance.columns) == ["day 1", "</script>", "blank"]
    expected = [[50, 0, 0], [25, 75, 0], [25, 25, 100]]
    assert abundance.loc[["a_1", "b", "unmapped"]].to_numpy() == pytest.approx(np.array(expected), abs=1)
    assert pd.read_csv(study / "genomes.tsv", sep="\t", index_col=0)["samples"].to_dict() == {
        "a_1": 1,
        "b": 2,
    }
    [warning] = json.loads((study / "catalogue.json").read_text())["warnings"]
    assert "under 5% of the reads of" in warning and "blank" in warning


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs Chromium")
def test_the_report(study, tmp_path):
    script = """
        const texts = (query) => [...document.querySelectorAll(query)].map((node) => node.textContent);
        return [document.body.dataset.drawn, document.querySelectorAll("canvas").length, texts(".figure"),
            texts("#samples-table td.text"), texts("#bins-table td:nth-child(3)").sort(),
            texts("#warnings b, #methods")];
    """
    drawn, charts, figures, samples, taxa, notes = browser.ask(study / "report.html", script)
    assert (drawn, charts, figures[:3]) == ("true", 3, ["2", "2", "0"])
    assert float(figures[3].removesuffix("%")) == pytest.approx(75, abs=1)
    assert (samples, taxa) == (["day 1", "</script>", "blank"], ["Unclassified", "g__Streptococcus"])
    assert notes == ["1 warning", (study / "methods.txt").read_text().strip()]
    (tmp_path / "none").mkdir()
    assert "no bins" in build_catalogue(tmp_path / "none", study).warnings[0]
    assert browser.ask(study / "report.html", script)[:3] == ["true", 0, ["0", "0", "0"]]
    assert not (study / "abundance.tsv").exists()
