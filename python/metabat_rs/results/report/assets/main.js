// Draws the sections that have something to show. `report.html#7` opens on bin 7.

document.querySelectorAll(".needs-bins").forEach((section) => (section.hidden = !bins.length));
$("heat").hidden ||= !sampleNames.length;
$("samples").hidden = !sampleNames.length;
$("map").hidden = !pointCount;
state.chosen = bins[location.hash.slice(1) - 1] ?? null;

showHeadline();
if (run.warningCount) showWarnings();
showBases();
showSamples();
if (pointCount) showMaps();
if (bins.length) {
  showQuality();
  showBins();
  showControls();
  showChosen();
  on("choose", showChosen);
  if (sampleNames.length) showHeatMap();
  if (state.chosen) choose(state.chosen);
}
document.body.dataset.drawn = "true";
