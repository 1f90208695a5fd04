"""Editing bins in the report, against what `refine --as-given` makes of the saved table."""

import random
from itertools import chain

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of, letters, read_table
from browser import ALT, CONTROL, SHIFT, opened
from metabat_rs import _core
from metabat_rs.files.naming import safe_bin_names
from metabat_rs.results.report import drawn, payload
from mixtures import cut, genome
from relatives import RESIDUES, chimera_and_genome, reverse_complement, spelt
from test_report import in_browser, report_of

pytestmark = in_browser

EXACT = ("size", "contigs", "n50", "completeness", "contamination", "domain", "oversized")
LISTED_BINS = "bins.filter((bin) => bin.contigs)"


def saved(tab):
    tab.click("#save")
    return tab.download()


def bin_by_contig(binning):
    return {row["contig"]: row["bin"] for row in binning.contigs.rows() if row["bin"]}


def assert_same_figures(shown, rows):
    assert {one["name"]: [one[key] for key in EXACT] for one in shown} == {
        row["bin"]: [row[key] for key in EXACT] for row in rows
    }


def odd_genomes():
    """Two bacteria, one with paralogues and copies of contigs; an archaeon; a reduced genome; a eukaryote."""
    chance, families, proteins = random.Random(1), metabat_rs.marker_families(), _core.marker_proteins()

    def contigs(kept, change, seed):
        distant = [
            "".join(
                chance.choice(RESIDUES.replace("*", "")) if chance.random() < change else one
                for one in proteins[at]
            )
            for at in kept
        ]
        return [piece.decode() for piece in cut("".join(spelt(distant, seed)).encode(), seed, 1500, 2500)]

    bacterial = [at for at, family in enumerate(families) if family.bacterial_weight]
    archaeal = [at for at, family in enumerate(families) if family.archaeal_weight]
    frequencies = _core.marker_frequencies()
    reduced = [at for at in bacterial if frequencies["reduced"][2][at] > 0.5]
    eukaryotic = [at for at, share in enumerate(frequencies["inEukaryotes"]) if share > 0.9]
    first = contigs(bacterial, 0, 1)
    return [
        first + contigs(bacterial[::9], 0.25, 2) + list(map(reverse_complement, first[:6])),
        contigs(bacterial, 0, 3),
        contigs(archaeal, 0.1, 4),
        contigs(reduced, 0.1, 5),
        contigs(eukaryotic[::2], 0.33, 6) + [letters(500_000, seed).decode() for seed in range(14)],
    ]


def test_the_figures_after_random_edits_are_those_of_refine(tmp_path):
    genomes = odd_genomes()
    labels = np.repeat(np.arange(len(genomes)), list(map(len, genomes)))
    labels[::17] = -1
    contigs = {f"k{row}": contig for row, contig in enumerate(chain(*genomes))}
    bins = dict(zip(contigs, labels.tolist(), strict=True))
    binning = metabat_rs.take_bins(contigs, np.arange(1, len(labels) + 1), bins=bins)
    rng, seen = np.random.default_rng(0), []
    with opened(report_of(binning, tmp_path)) as tab:
        for _ in range(25):
            tab.value("while (steps.done.length) undo()")
            for _ in range(4):
                source, target = rng.integers(-1, 5), rng.integers(-1, 7)
                points = np.flatnonzero(binning.labels == source)
                points = np.sort(rng.choice(points, int(len(points) * rng.random() ** 3) + 1, replace=False))
                bin_id = target if target < 5 else "newBin(freeName()).id"
                tab.value(f"move({points.tolist()}, {bin_id})")
            shown = tab.value(LISTED_BINS)
            refined = metabat_rs.take_bins(binning.assembly, binning.coverage, bins=saved(tab))
            rows = {row["bin"]: row for row in refined.bins.rows()}
            assert_same_figures(shown, rows.values())
            for one in shown:
                row = rows[one["name"]]
                assert (one["gc"], one["depth"]) == pytest.approx((row["gc"], row["depth"]), rel=2e-3)
                assert (
                    tab.value(f"gradeOf({ {key: row[key] for key in (*EXACT[3:6], 'duplication')} })")
                    == row["grade"]
                )
            seen += [one for one in shown if one.get("isEdited")]
    assert {one["domain"] for one in seen} >= {"Bacteria", "Archaea", "Eukaryota"}
    assert len({one["contamination"] for one in seen}) > 20
    # A reduced genome lacks many families, and is nearly complete all the same.
    assert any(one["name"] == "3" and one["completeness"] > 90 and not one["gained"] for one in seen)


@pytest.fixture(scope="module")
def two_in_one():
    """A bin of two genomes that differ in depth, a pure bin, and three unbinned contigs of the latter."""
    genomes = [cut(genome(seed), seed) for seed in (1, 2, 3)]
    truth = np.repeat([0, 1, 2], list(map(len, genomes)))
    depths = np.array([10, 100, 30])[truth] * np.random.default_rng(0).lognormal(0, 0.1, len(truth))
    labels = np.where(np.arange(len(truth)) < len(truth) - 3, truth // 2, -1)
    return binning_of(chain(*genomes), labels, depths[:, None]), truth


def test_a_user_splits_a_bin_on_the_map_and_refines_the_table(two_in_one, cli, tmp_path):
    binning, truth = two_in_one
    with opened(report_of(binning, tmp_path), "#1") as tab:
        doubts = tab.texts("h4.doubt")
        assert doubts[0] == "Depth: two modes" and doubts[1].startswith("Marker genes found more than once")
        tab.click(".modes .chip:last-child")
        assert tab.value("selected()") == np.flatnonzero(truth == 1).tolist()
        tab.click(".switch label:last-child")
        tab.drag("#map-depth", (0.01, 0.01), (0.99, 0.99), ALT)
        assert tab.value("selected()") == []
        # The region has contigs of the other bin too.
        tab.drag("#map-depth", (0.01, 0.01), (0.99, 0.6))
        assert tab.value("selected()") == np.flatnonzero(truth == 1).tolist()
        assert "0.0% contaminated" in tab.texts("#edit-outlook")[0]
        tab.value("$('new-name').value = 'Deep.one'")
        tab.click("#move .primary")
        assert "0.0% contaminated" in tab.texts("#chosen .facts")[0] and not tab.texts("h4.doubt")
        assert tab.texts("#bins-table td:first-child") == ["S1_bin_001", "S1_bin_002", "Deep.one"]

        tab.click("#bins-table tbody tr:nth-child(2)")
        tab.value("$('scope').focus()")
        tab.press("ArrowDown")
        tab.click("#contigs-all")
        tab.click("#move .primary")
        assert tab.value("document.body.innerText.match(/NaN|undefined|null/)") is None
        shown, table = tab.value(LISTED_BINS), saved(tab)
    binning.assembly.write_fasta(np.zeros(len(truth), int), [tmp_path / "contigs.fa"])
    cli("refine", tmp_path / "contigs.fa", "--bins", table, "--as-given", "-o", tmp_path / "curated")
    assert table.read_text().startswith("contig\tbin\n")
    names = np.array(["S1_bin_001", "Deep.one", "S1_bin_002"])[truth].tolist()
    assert [row["bin"] for row in read_table(tmp_path / "curated" / "contigs.tsv")] == names
    figures = {one["name"]: (one["completeness"], one["contamination"], one["grade"]) for one in shown}
    for row in read_table(tmp_path / "curated" / "bins.tsv"):
        assert figures.pop(row["bin"]) == (
            float(row["completeness"]),
            float(row["contamination"]),
            row["grade"],
        )
    assert not figures


def test_the_keyboard_selects_removes_and_undoes(two_in_one, tmp_path):
    binning = two_in_one[0]
    own = np.flatnonzero(binning.labels == 0)
    longest = own[np.argsort(-binning.assembly.lengths[own], kind="stable")]
    with opened(report_of(binning, tmp_path), "#1") as tab:
        before = tab.texts("#chosen, #bins-table")
        tab.value("document.querySelector('#contigs-table th:nth-last-child(2) button').focus()")
        tab.press("Tab", " ", "ArrowDown", "ArrowDown")
        tab.press("ArrowDown", "ArrowDown", modifiers=SHIFT)
        tab.press("Delete")
        assert tab.value("movedPoints()") == sorted(longest[[0, 2, 3, 4]].tolist())
        assert tab.texts("#chosen, #bins-table") != before
        tab.press("z", modifiers=CONTROL)
        assert tab.texts("#chosen, #bins-table") == before
        tab.press("Escape")
        assert tab.value("[selection.size, state.chosen.id]") == [0, 0]
        tab.press("z", modifiers=CONTROL | SHIFT)
        assert len(read_table(saved(tab))) == (binning.labels >= 0).sum() - 4
        tab.click("#contigs-all")
        tab.press("Delete")
        assert tab.texts("#bins-table td:first-child") == ["S1_bin_002"]


def test_duplicated_stretches_lead_to_their_contigs_and_are_an_estimate_after_an_edit(tmp_path):
    chimera, pure = chimera_and_genome()
    binning = binning_of(iter(chimera + pure[-1:]), [0] * len(chimera) + [-1])
    with opened(report_of(binning, tmp_path), "#1") as tab:
        shared = tab.texts("#doubts-found > :last-child .clipped")
        tab.value("move(pairs.slice(5).map((pair) => pair.points[0]), NO_BIN)")
        (shown,), facts = tab.value(LISTED_BINS), tab.texts("#chosen abbr")
        refined = metabat_rs.take_bins(binning.assembly, bins=saved(tab))
        tab.value(f"move([{len(chimera)}], 0)")
        assert "cannot see stretches" in tab.texts("#chosen")[0]
    assert 0 < shown["duplication"] == pytest.approx(refined.bins["duplication"][0], abs=0.5)
    assert facts[0].endswith("?") and facts[1].startswith("≈")
    labels = np.full(len(binning.labels), -1)
    labels[[binning.assembly.names.index(name) for name in shared]] = np.arange(len(shared)) // 2
    assert len(shared) > 20 and metabat_rs.estimate_quality(binning.assembly, labels).duplication.min() > 50


def test_names_reach_refine_unchanged(tmp_path):
    names = [
        "=1+1",
        "#a",
        "@b",
        ">b",
        "-c",
        '"d"e',
        "'f",
        "g,h;i",
        "</script><img/src=x>",
        "é\ufeff",
        "contig",
        "x" * 3000,
    ]
    contigs = {name: letters(2000, seed) for seed, name in enumerate([*names, "last"])}
    binning = metabat_rs.take_bins(contigs, bins=dict.fromkeys(names, "007") | {"last": "bin.1"})
    wishes = [
        "a b",
        "<b>",
        "=1",
        "-",
        "NA",
        "x.Unbinned",
        "x.fa",
        "unmapped",
        "é",
        ".a",
        "BIN.1",
        "1",
        "a.b-c_",
    ]
    with opened(report_of(binning, tmp_path), "#1") as tab:
        assert tab.texts("#contigs-table label") == names
        is_taken = [not tab.value(f"faultOfName({wish!r})") for wish in wishes]
        tab.click("#contigs-table input")
        tab.value("$('new-name').value = 'x.unbinned'")
        tab.click("#move .primary")
        assert tab.value("[steps.done.length, document.images.length]") == [0, 0]
        tab.value("move(selected(), 1)")
        refined = metabat_rs.take_bins(contigs, bins=saved(tab))
    assert is_taken == [safe_bin_names(["bin.1", wish])[1] == wish for wish in wishes]
    assert bin_by_contig(refined) == bin_by_contig(binning) | {"=1+1": "bin.1"}


@pytest.mark.parametrize("limit", ["MAX_POINTS", "MAX_BYTES", "MAX_BINS"])
def test_a_page_with_a_sample_saves_the_whole_table(two_in_one, limit, monkeypatch, tmp_path):
    binning, truth = two_in_one
    labels = np.where(binning.labels >= 0, truth, -1).astype(np.int32)
    binning = binning.with_labels(labels)
    size = len(payload.as_json(payload.payload(binning)))
    values = {"MAX_POINTS": 130, "MAX_BYTES": size - 7000, "MAX_BINS": 1}
    monkeypatch.setattr(drawn if limit == "MAX_POINTS" else payload, limit, values[limit])
    report = report_of(binning, tmp_path)
    (other := tmp_path / "other.tsv").write_text(
        report.with_name("contig2bin.tsv").read_text().replace("_001", "_002", 1)
    )
    with opened(report) as tab:
        assert "1 of the 3 bins whole" in tab.texts("#map-note")[0]
        tab.value("select(everyPoint)")
        selected = tab.value("selected().map((point) => contigs.names[point])")
        moved = selected[::2]
        tab.value("move(selected().filter((_, at) => at % 2 === 0), newBin('mine').id)")
        tab.click("#save")
        tab.give_file(other)
        tab.value("new Promise((done) => setInterval(() => $('save-status').textContent && done(), 10))")
        assert tab.texts("#save-status")[0].startswith("Nothing was saved")
        tab.click("#save")
        tab.give_file(report.with_name("contig2bin.tsv"))
        shown, refined = tab.value(LISTED_BINS), metabat_rs.take_bins(binning.assembly, bins=tab.download())
    assert len({bin_by_contig(binning).get(name) for name in selected} - {None}) == 1
    assert bin_by_contig(refined) == bin_by_contig(binning) | dict.fromkeys(moved, "mine")
    names = {one["name"] for one in shown}
    assert_same_figures(shown, [row for row in refined.bins.rows() if row["bin"] in names])
