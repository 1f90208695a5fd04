// The page on a catalogue. Its genomes are the `bins` of the shared scripts.

function showCatalogueHeadline() {
  const { counts, grades, samples } = run;
  $("subtitle").textContent = `${plural(counts.members, "bin")} · ${plural(counts.samples, "sample")} · metabat-rs ${run.version}`;
  showTiles([
    [whole(counts.bins), counts.bins === 1 ? "genome" : "distinct genomes", `at ${run.ani}% ANI`],
    [whole(grades.near_complete[0]), "near-complete", GRADES.near_complete.rule],
    [whole(grades.medium[0]), "more of medium quality", GRADES.medium.rule],
    ...(counts.samples ? [[percent(samples.medianExplained), "of the reads explained", "in the median sample"]] : []),
  ]);
}

function showGrades() {
  const row = (className, ...cells) =>
    $("bases-table").append(element("tr", { className }, ...cells.map((cell) => element("td", {}, ...[cell].flat()))));
  row("group", "Grade", "Genomes", "Bins");
  for (const [key, [genomes, members]] of Object.entries(run.grades)) {
    const { label, colour, rule } = GRADES[key];
    row("", [gradeLabel(key), element("small", {}, rule)], whole(genomes), whole(members));
    const part = element("i", { style: `flex:${genomes};background:${colour}` });
    if (genomes) $("bases-bar").append(withTip(part, () => [label, plural(genomes, "genome")]));
  }
  row("group", "All", whole(run.counts.bins), whole(run.counts.members));
  const source = run.isFromCheckm2 ? "From CheckM2." : "Our own estimates; check them with CheckM2 before you publish.";
  $("quality-note").textContent = `${source} Shaded: medium and near-complete.`;
}

/** The lowest rank that has a name. */
const taxon = (genome) => genome.classification.split(";").findLast((rank) => !rank.endsWith("__")) ?? "";

function showGenomes() {
  const shared = COLUMNS.filter(({ title }) => ["Grade", "Completeness", "Contamination", "Duplication", "Size", "Contigs"].includes(title));
  const count = (title, name) => ({ title, key: (genome) => genome[name], cell: (genome) => whole(genome[name]) });
  const lineage = (genome) => element("span", { title: genome.classification }, taxon(genome));
  const columns = [
    { title: "No.", text: true, key: (genome) => genome.id, cell: (genome) => whole(genome.id + 1) },
    { title: "Genome", text: true, key: (genome) => genome.name, cell: (genome) => genome.name },
    ...(run.bins.classification ? [{ title: "Taxon", text: true, key: (genome) => genome.classification, cell: lineage }] : []),
    count("Bins", "members"),
    ...(run.bins.samples ? [count("Samples", "samples")] : []),
    ...shared,
  ];
  const cut = bins.length < run.counts.bins ? ` This page has the best ${whole(bins.length)} genomes; genomes.tsv has all.` : "";
  showBins(columns, `Click a heading to sort, and a row to find that genome on the charts.${cut}`);
}

function showPrevalence() {
  const width = Math.ceil(run.counts.samples / 30), barOf = (samples) => Math.ceil(samples / width);
  const bars = upTo(barOf(run.counts.samples) + 1).map(() => ({ total: 0 }));
  for (const [samples, grade, genomes] of run.prevalence) {
    const bar = bars[barOf(samples)];
    Object.assign(bar, { total: bar.total + genomes, [grade]: (bar[grade] ?? 0) + genomes });
  }
  const ticks = (high, scale) => linearTicks(0, high).filter(Number.isInteger).map((value) => [scale(value), whole(value)]);
  const highest = 1.05 * extreme(bars.map((bar) => bar.total), Math.max, 1);
  const across = { low: -0.6, high: bars.length - 0.4, title: "Samples", ticks: ticks(run.counts.samples, barOf) };
  const up = { low: 0, high: highest, title: "Genomes", ticks: ticks(highest, Number) };
  let place;
  canvasIn($("prevalence-plot"), "Genomes by the number of samples that have them", (pen, ...size) => {
    const { x, y } = (place = drawAxes(pen, ...size, across, up));
    bars.forEach((bar, at) => GRADE_ORDER.reduce((below, grade) => {
      const above = below + (bar[grade] ?? 0);
      pen.fillStyle = GRADES[grade].colour;
      pen.fillRect(x(at - 0.42), y(above), x(0.84) - x(0), y(below) - y(above));
      return above;
    }, 0));
  });
  withTip($("prevalence-plot"), (x) => {
    const at = Math.round((x - place.x(0)) / (place.x(1) - place.x(0))), most = Math.min(at * width, run.counts.samples);
    const fewest = at && width > 1 ? `${(at - 1) * width + 1} to ` : "";
    return bars[at] && [plural(bars[at].total, "genome"), `in ${fewest}${plural(most, "sample")}`];
  });
}

document.querySelectorAll(".needs-bins").forEach((part) => (part.hidden = !bins.length));
document.querySelectorAll(".needs-samples").forEach((part) => (part.hidden = !sampleNames.length));
showCatalogueHeadline();
showNotices("failures", "failure", run.failures, "catalogue.json");
showNotices("warnings", "warning", run, "catalogue.json");
$("methods").textContent = run.methods;
if (bins.length) {
  showGrades();
  showQuality();
  showGenomes();
}
if (sampleNames.length) {
  const { reads, explained_pct: explained, genomes } = run.samples, shares = unpackFloats(run.samples.abundance);
  showHeatMap({
    noun: "genome",
    first: "best",
    whole: "the sample",
    note: "Each genome's share of a sample. The rest of the sample is not explained.",
    abundance: (genome, sample) => shares[genome.id * sampleNames.length + sample],
  });
  showPrevalence();
  fillSamples([
    ["Reads", (at) => whole(reads[at])],
    ["Genomes", (at) => whole(genomes[at])],
    ["Explained", (at) => meter(explained[at], CHOSEN)],
  ]);
  if (sampleNames.length < run.counts.samples) $("samples-note").append(" samples.tsv has all the samples.");
}
document.body.dataset.drawn = "true";
