import dataclasses
import json
import os
import re
from base64 import b64decode

import numpy as np
import pytest

import metabat_rs
from binnings import binning_of
from browser import CHROMIUM, ask
from metabat_rs.coverage import Sample
from metabat_rs.results.report import drawn, payload
from relatives import chimera_and_genome

in_browser = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")

HELPERS = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const sections = () => [...document.querySelectorAll("section:not([hidden])")].map((node) => node.id);
const pixels = (id, wanted) => {
  const canvas = document.querySelector(`#${id} canvas`);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const found = [...new Uint32Array(data.buffer).entries()].filter(([, value]) => value === wanted);
  return found.map(([at]) => [at % canvas.width, Math.floor(at / canvas.width)]);
};
const leaks = () => document.body.innerText.match(/NaN|undefined|null/);
const markerPixels = (id) => pixels(id, 0xff00a2f2);
const pointer = (id, type, [x, y]) => {
  const box = $(id).getBoundingClientRect();
  $(id).dispatchEvent(new PointerEvent(type, { pointerId: 1, clientX: box.left + x, clientY: box.top + y }));
};
"""


def report_of(binning, folder):
    binning.write(folder, labels_only=True)
    return folder / "report.html"


@in_browser
def test_choosing_a_bin_lights_up_its_contigs_and_markers(community, tmp_path):
    binning = metabat_rs.bin_contigs(community.contigs, community.depth)
    script = """
    const seen = { sections: sections(), figures: texts(".figure") };
    seen.before = markerPixels("map-depth").length;
    const sortByGc = () => document.querySelectorAll("#bins-table th button")[8].click();
    sortByGc();
    sortByGc();
    seen.byGc = texts("#bins-table td:first-child");
    document.querySelector("#bins-table tbody tr").click();
    const lit = markerPixels("map-depth");
    seen.chosen = texts("#chosen h3");
    seen.lit = [lit.length, markerPixels("map-composition").length];
    seen.found = texts("#chosen .legend span")[1];
    pointer("map-depth", "pointermove", lit[0]);
    seen.tip = texts("#tip div");
    choose(null);
    seen.cleared = markerPixels("map-depth").length;
    pointer("map-depth", "pointerdown", lit[0]);
    pointer("map-depth", "pointerup", lit[0]);
    seen.clicked = texts("#bins-table .chosen td:first-child");
    return { ...seen, depths: [...unpackFloats(run.samples.depth)] };
    """
    seen, bins = ask(report_of(binning, tmp_path), HELPERS + script), binning.bins
    assert seen["sections"] == ["bases", "quality", "map", "bins", "heat", "samples"]
    assert seen["figures"][:2] == [str(bins.height), str((bins["grade"] == "near_complete").sum())]
    assert seen["byGc"] == bins["bin"][np.argsort(bins["gc"])].tolist()
    assert seen["chosen"] == seen["clicked"] == seen["byGc"][:1]
    assert seen["before"] == seen["cleared"] == 0 < min(seen["lit"])
    assert int(seen["found"].split()[0]) > 50
    row = binning.assembly.names.index(seen["tip"][0])
    assert seen["tip"][1] == binning.contigs["bin"][row] == seen["chosen"][0]
    assert f"GC {binning.contigs['gc'][row]:.1f}"[:-2] in seen["tip"][2]
    np.testing.assert_allclose(seen["depths"], binning.tables.depth_by_sample[:-1].ravel(), rtol=1e-3)


@in_browser
@pytest.mark.parametrize(("lengths", "sections"), [([], ["bases"]), ([300], ["bases", "map"])])
def test_a_report_without_bins_gives_the_reason(tmp_path, lengths, sections):
    binning = binning_of(lengths, [-1] * len(lengths))
    script = "return [sections(), texts('#no-bins'), leaks()];"
    assert ask(report_of(binning, tmp_path), HELPERS + script) == [sections, [binning.summary()], None]


@in_browser
def test_a_mixed_bin_says_why(tmp_path):
    chimera, genome = chimera_and_genome()
    binning = binning_of(iter(chimera + genome), [0] * len(chimera) + [1] * len(genome))
    script = """
    const notes = bins.map((bin) => (choose(bin), texts("#chosen .note")));
    return [notes, texts("#bins-table tr > :nth-child(5)"), leaks()];
    """
    ((note,), no_note), column, leaks = ask(report_of(binning, tmp_path), HELPERS + script)
    assert (column[0], column[2], no_note, leaks) == ("Duplication", "0.0%", [], None)
    assert float(column[1][:-1]) == pytest.approx(binning.bins["duplication"][0], abs=0.06)
    assert f"more than one genome: {column[1]} of its bases" in note


@in_browser
def test_a_thousand_bins_can_all_be_reached(tmp_path):
    binning = binning_of([60] * 2000, np.arange(2000) % 1000, np.zeros((2000, 2)))
    script = """
    const seen = [texts("#bins-table .chosen td:first-child")];
    $("bins-filter").value = "BIN_99";
    $("bins-filter").oninput();
    return [...seen, texts("#bins-table tbody tr").length, leaks()];
    """
    assert ask(report_of(binning, tmp_path), HELPERS + script, "#1000") == [["S1_bin_1000"], 10, None]


@in_browser
def test_names_stay_text(tmp_path):
    name = "</script><!--<img/src=x/onerror=errors.push(1)>&amp;{style}é"
    fasta = tmp_path / f"{name.replace('/', '')}.fa"
    fasta.write_text(f">{name}\nACGTACGGT\n")
    report = report_of(binning_of(fasta, [0], [[3]], samples=[Sample(name, "a")]), tmp_path / "out")
    script = """
    choose(bins[0]);
    pointer("heat-plot", "pointermove", [260, 50]);
    const shown = [texts("#samples-table td")[0], texts("#tip div")[1], describeContig(0)[0]];
    return [...shown, texts("#subtitle")[0], document.images.length];
    """
    *shown, subtitle, images = ask(report, HELPERS + script)
    assert (shown, images) == ([name] * 3, 0)
    assert subtitle.startswith(fasta.name)
    assert not re.search(r"https?:|url\(|@import|\bsrc=\"", report.read_text())


def test_the_largest_report_is_under_10_mb(community, tmp_path):
    """Passes every cap at once, with a million marker hits and long names."""
    small = binning_of(community.contigs, community.labels)
    count, random = drawn.MAX_POINTS + 20_000, np.random.default_rng(0)
    hits = np.resize(small.assembly.marker_hits, 1_000_000)
    hits["contig"] = np.sort(random.integers(count, size=len(hits)))
    rows = np.arange(count) % len(small.assembly)
    fields = ("lengths", "known_bases", "gc_bases", "circular", "digests", "tnf")
    arrays = {field: getattr(small.assembly, field)[rows] for field in fields} | {
        "originals": np.arange(count),
        "homology_ends": np.zeros(count, np.int64),
    }
    names = [f"{row}_{'é<' * 20}" for row in range(count)]
    labels, depths = np.arange(count, dtype=np.int32) % 6000, np.ones((count, 100), np.float32)
    samples = [Sample(f"{column}{'<' * 2000}", "a") for column in range(100)]
    binning = dataclasses.replace(
        small,
        assembly=dataclasses.replace(small.assembly, names=names, marker_hits=hits, **arrays),
        coverage=metabat_rs.Coverage(names, None, samples, depths, depths, np.zeros(count, bool)),
        labels=labels,
        clusters=labels,
        confidence=small.confidence[rows],
        reasons=small.reasons[rows],
    )
    page = report_of(binning, tmp_path).read_bytes()
    assert 9_400_000 < len(page) < 9_700_000
    data = json.loads(re.search(rb'application/json">(.*?)</script>', page)[1])
    held = np.frombuffer(b64decode(data["contigs"]["bin"]), "<i2")
    assert set(held.tolist()) == set(range(-1, payload.MAX_BINS))
    assert set(b64decode(data["contigs"]["names"]).decode().split()) < set(names)


def test_the_composition_map_separates_genomes_of_equal_gc():
    genomes = [metabat_rs.invent_genome(300_000, gc=0.5, seed=seed) for seed in (1, 2, 3)]
    pieces = (genome[at : at + 10_000] for genome in genomes for at in range(0, 200_000, 10_000))
    binning = binning_of(pieces, labels := np.arange(60) // 20)
    plane = payload.composition_plane(binning, np.arange(60))
    centres = plane.reshape(3, 20, 2).mean(axis=1)
    assert (np.linalg.norm(plane[:, None] - centres, axis=2).argmin(axis=1) == labels).mean() > 0.95
