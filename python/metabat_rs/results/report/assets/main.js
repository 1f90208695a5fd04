// Draws the sections that have something to show. `report.html#7` opens on bin 7.

document.querySelectorAll(".needs-bins").forEach((section) => (section.hidden = !bins.length));
$("heat").hidden ||= !sampleNames.length;
$("samples").hidden = !sampleNames.length;
$("map").hidden = !pointCount;
state.chosen = bins[location.hash.slice(1) - 1] ?? null;

showHeadline();
showNotices("warnings", "warning", run, "run.json");
showBases();
showSamples();
if (pointCount) showMaps();
if (bins.length) {
  showQuality();
  const cut = bins.length < run.counts.bins ? ` This page has the largest ${whole(bins.length)} bins; bins.tsv has all.` : "";
  const room = { title: "Editable", text: true, key: (bin) => !isEditable(bin), cell: (bin) => (isEditable(bin) ? "yes" : "no") };
  showBins(bins.every(isEditable) ? COLUMNS : [...COLUMNS, room], `Click a heading to sort, and a row to find that bin on the map. Duplication is the share of a bin in long stretches that it has twice, which related genomes cause.${cut}`);
  showControls();
  showChosen();
  on("choose edit", showChosen);
  showDoubts();
  showContigList();
  showEditor();
  showSaving();
  on("edit", showChanges);
  if (sampleNames.length) {
    showHeatMap({
      noun: "bin",
      first: "largest",
      whole: "the aligned bases",
      note: "Each bin's share of the bases that a sample aligns to the assembly.",
      abundance: (bin, sample, depth) => share(depth * runBins[bin.id].size, run.samples.aligned[sample]) ?? 0,
    });
  }
  if (state.chosen) choose(state.chosen);
}
document.body.dataset.drawn = "true";
