// The headline figures, the fate of the bases, the quality plot and the samples.

function showHeadline() {
  const { counts, settings } = run;
  const depths = counts.samples ? plural(counts.samples, "sample") : "composition alone";
  $("subtitle").textContent = `${run.assembly} · ${plural(counts.contigs, "contig")} · ${basePairs(counts.bases)} · ${depths}`;
  showTiles([
    [whole(counts.bins), counts.bins === 1 ? "bin" : "bins", +settings.min_bin_size ? `each at least ${basePairs(+settings.min_bin_size)}` : "of any size"],
    [whole(counts.near_complete), "near-complete", GRADES.near_complete.rule],
    [whole(counts.medium), "more of medium quality", GRADES.medium.rule],
    [percent(share(counts.binned_bases, counts.bases)), "of the assembly binned", `${basePairs(counts.binned_bases)} in ${plural(counts.binned_contigs, "contig")}`],
  ]);
  const options = Object.entries(settings).map(([key, value]) => `${key.replaceAll("_", " ")} ${value}`);
  $("settings").textContent = [`metabat-rs ${run.version}`, ...options].join(" · ");
  $("no-bins").hidden = !run.noBinsReason;
  $("no-bins").append(element("b", {}, "No bins: "), `${run.noBinsReason}.`);
}

function showTiles(tiles) {
  for (const [figure, label, detail] of tiles) {
    const values = [element("dd", { className: "figure" }, figure), element("dd", { className: "detail" }, detail)];
    $("headline").append(element("div", {}, element("dt", {}, label), ...values));
  }
}

function showNotices(id, noun, { warnings, warningCount }, record) {
  if (!warningCount) return;
  const rest = warningCount - warnings.length;
  const lines = [...warnings, ...(rest ? [`${whole(rest)} more are in ${record}`] : [])];
  const list = element("ul", {}, ...lines.map((line) => element("li", {}, line)));
  $(id).append(element("b", {}, plural(warningCount, noun)), list);
  $(id).hidden = false;
}

function showBases() {
  const greys = ["#5f6d7c", "#b9c4d0", "#8391a0", "#d8dee6"], total = run.counts.bases;
  const present = run.bases.filter((part) => part.bases);
  const binned = present.filter((part) => GRADES[part.key]).map(({ key, bases }) => {
    const { label, colour, shape, rule } = GRADES[key];
    return { bases, label, colour, shape, detail: plural(run.counts[key], "bin"), tip: rule };
  });
  const unbinned = present.filter((part) => !GRADES[part.key]).sort((a, b) => b.bases - a.bases).map((part, at) => ({
    bases: part.bases,
    label: part.what[0].toUpperCase() + part.what.slice(1),
    colour: greys[at % greys.length],
    detail: plural(part.contigs, "contig"),
    tip: `To bin more, ${part.advice}.`,
  }));
  const row = (className, bases, ...label) => {
    const cells = [label, [basePairs(bases)], [percent(share(bases, total))]];
    return $("bases-table").appendChild(element("tr", { className }, ...cells.map((cell) => element("td", {}, ...cell))));
  };
  for (const [title, parts] of [["In bins", binned], ["Not binned", unbinned]]) {
    row("group", parts.reduce((sum, part) => sum + part.bases, 0), title);
    for (const { bases, label, colour, shape, detail, tip } of parts) {
      const describe = () => [`${label}: ${basePairs(bases)}`, tip];
      const style = `flex:${(1000 * bases) / total};background:${colour}`;
      $("bases-bar").append(withTip(element("i", { style }), describe));
      withTip(row("", bases, swatch(colour, shape), label, element("small", {}, detail)), describe);
    }
  }
  $("bases-bar").hidden = !total;
}

function qualityAxes(judged) {
  const worst = extreme(judged.map((bin) => bin.contamination), Math.max, 15);
  // A square root keeps the thresholds readable beside a badly mixed bin.
  const top = Math.sqrt(worst) * 1.08;
  const steps = worst > 400 ? [0, 10, 100, 500, 2000, 10000] : [0, ...(worst < 60 ? [1] : []), 5, 10, 25, 50, 100, 200, 400];
  const ticks = (values, place) => values.map((value) => [place(value), `${whole(value)}%`]);
  const across = { low: -3, high: 103, title: "Completeness", ticks: ticks([0, 25, 50, 75, 90, 100], Number) };
  const up = { low: -0.05 * top, high: top, title: "Contamination", ticks: ticks(steps.filter((step) => step <= top ** 2), Math.sqrt) };
  return [across, up];
}

function showQuality() {
  const host = $("quality-plot"), radius = bins.length > 300 ? 3 : bins.length > 40 ? 4.5 : 6;
  let judged, xs, ys;
  const redraw = canvasIn(host, "Each bin's contamination against its completeness", (pen, width, height) => {
    judged = bins.filter((bin) => bin.contigs !== 0 && bin.completeness !== null && bin.grade !== "eukaryote").reverse();
    const { x, y, right, bottom } = drawAxes(pen, width, height, ...qualityAxes(judged));
    for (const [grade, completeness, contamination] of [[GRADES.medium, 50, 10], [GRADES.near_complete, 90, 5]]) {
      const left = x(completeness), ceiling = y(Math.sqrt(contamination));
      pen.fillStyle = `${grade.colour}1f`;
      pen.fillRect(left, ceiling, right - left, bottom - ceiling);
    }
    xs = judged.map((bin) => x(bin.completeness));
    ys = judged.map((bin) => y(Math.sqrt(bin.contamination)));
    judged.forEach(({ grade }, at) => drawMark(pen, GRADES[grade].shape, xs[at], ys[at], radius, `${GRADES[grade].colour}dd`, "#fff"));
    const at = judged.indexOf(state.chosen);
    pen.lineWidth = 2;
    if (at >= 0) drawMark(pen, "circle", xs[at], ys[at], radius + 5, "#0000", INK);
  });
  const binAt = (x, y) => judged[nearest(xs, ys, x, y, 12)];
  withTip(host, (x, y) => {
    const bin = binAt(x, y);
    return bin && [bin.name, `${percent(bin.completeness)} complete, ${percent(bin.contamination)} contaminated, ${percent(bin.duplication)} duplicated`, basePairs(bin.size)];
  });
  host.onclick = (event) => choose(binAt(...pointerIn(host, event)));
  on("choose edit", redraw);
}

function showSamples() {
  const { aligned, inBins, countedPct } = run.samples;
  const columns = [
    ["Mean depth of the assembly", (at) => fold(aligned[at] / (run.counts.bases || 1))],
    ["Aligned bases that lie in bins", (at) => meter(share(inBins[at], aligned[at]), CHOSEN)],
  ];
  if (countedPct.some((value) => value !== null)) columns.push(["Reads counted", (at) => meter(countedPct[at], CHOSEN)]);
  fillSamples(columns);
}

function fillSamples(figures) {
  const columns = [["Sample", (at) => sampleNames[at]], ...figures];
  const row = (tag, content) =>
    element("tr", {}, ...columns.map((column, at) => element(tag, { className: at ? "" : "text" }, content(column))));
  $("samples-table").append(row("th", ([title]) => title), ...sampleNames.map((_, at) => row("td", ([, cell]) => cell(at))));
}
