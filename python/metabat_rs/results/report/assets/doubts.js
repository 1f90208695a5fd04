// What speaks against the chosen bin, and on which contigs.

const SHOWN_ROWS = 200, SHOWN_CONTIGS = 8, BARS = 36;
// Two groups count as modes if both have this share of the bases, and their means lie so many deviations apart.
const MODE_SHARE = 0.1, MODE_CONTIGS = 3, MODE_DEVIATIONS = 4;
/** `narrowest` is the least gap between modes that matters, on the `scale`. */
const MEASURES = [
  { title: "GC content", values: contigs.gc, scale: (gc) => gc, text: percent, narrowest: 3 },
  sampleNames.length && { title: "Depth", values: contigs.depth, scale: (depth) => Math.log10(Math.max(depth, 0.01)), text: (log) => fold(10 ** log), narrowest: Math.log10(1.5) },
].filter(Boolean);

/** The best cut of the contigs into a lower and a higher group, weighed by their lengths, if these lie clearly apart. */
function twoModes(points, { values, scale, narrowest }) {
  const sorted = points.slice().sort((a, b) => values[a] - values[b]), sums = [[0, 0, 0]];
  for (const point of sorted) sums.push(sums.at(-1).map((sum, power) => sum + contigs.length[point] * scale(values[point]) ** power));
  function group(from, to) {
    const [bases, first, second] = sums[to].map((sum, power) => sum - sums[from][power]);
    return { from, to, bases, mean: first / bases, scatter: Math.max(second - first ** 2 / bases, 0) };
  }
  const size = sums.at(-1)[0];
  let best = null, least = Infinity;
  for (let cut = MODE_CONTIGS; cut <= sorted.length - MODE_CONTIGS; cut++) {
    const groups = [group(0, cut), group(cut, sorted.length)], scatter = groups[0].scatter + groups[1].scatter;
    if (scatter < least) [best, least] = [groups, scatter];
  }
  if (!best || best.some(({ bases }) => bases < MODE_SHARE * size)) return null;
  const deviation = Math.sqrt(sumOf(best, ({ scatter, bases }) => scatter / bases) / 2);
  if (best[1].mean - best[0].mean < Math.max(narrowest, MODE_DEVIATIONS * deviation)) return null;
  return best.map((mode) => ({ ...mode, points: sorted.slice(mode.from, mode.to) }));
}

/** What the panel's parts do when the selection changes. */
let selectionViews = [];

/** The bases at each value, with the selected ones in their colour. */
function histogram(points, { title, values, scale, text, narrowest }) {
  const places = points.map((point) => scale(values[point]));
  const least = extreme(places, Math.min, Infinity), most = extreme(places, Math.max, -Infinity);
  const width = Math.max(most - least, 3 * narrowest), low = (least + most - width) / 2;
  const groups = upTo(BARS).map(() => []);
  points.forEach((point, at) => groups[Math.max(Math.min(Math.floor((BARS * (places[at] - low)) / width), BARS - 1), 0)].push(point));
  const tallest = extreme(groups.map(basesOf), Math.max, 1);
  const bars = groups.map((group, at) => {
    const bases = basesOf(group), bar = element("i", { style: `height:${bases && Math.max(3, share(bases, tallest))}%` });
    selectionViews.push(() => bar.style.setProperty("--selected", `${share(basesOf(group.filter((point) => selection.has(point))), bases) ?? 0}%`));
    return withTip(element("span", {}, bar), () => [`${title} near ${text(low + ((at + 0.5) * width) / BARS)}`, `${basePairs(bases)} in ${plural(group.length, "contig")}`]);
  });
  return [
    element("div", { className: "histogram", role: "img", ariaLabel: `The bin's bases by ${title}` }, ...bars),
    element("div", { className: "scale" }, ...[0, 0.5, 1].map((part) => element("span", {}, text(low + part * width)))),
  ];
}

/** A button that selects `points`, or deselects them if they all are selected. */
function chip(points, properties, ...label) {
  const isOn = () => points.every((point) => selection.has(point));
  const node = element("button", { className: "chip", onclick: () => select(points, !isOn()), ...properties }, ...label);
  selectionViews.push(() => (node.ariaPressed = isOn()));
  return node;
}

function contigChip(point) {
  const facts = MEASURES.map(({ values, scale, text }) => text(scale(values[point]))).join(" · ");
  return chip([point], { title: describeContig(point).join("\n"), tabIndex: -1 }, clipped(contigs.names[point]), element("small", {}, facts));
}

const signHeading = (text, isDoubt) => element("h4", { className: isDoubt ? "doubt" : "" }, text);

function modesPart(points, measure) {
  const modes = twoModes(points, measure);
  const chips = (modes ?? []).map((mode) => chip(mode.points, {}, `${basePairs(mode.bases)} near ${measure.text(mode.mean)}`));
  const heading = signHeading(`${measure.title}: ${modes ? "two modes" : "no clear second mode"}`, modes);
  return element("div", {}, heading, ...histogram(points, measure), element("p", { className: "chips" }, ...chips));
}

/** Each row has a label and the contigs that share it. The list is one stop for the Tab key. */
function sharedList(rows) {
  if (!rows.length) return "";
  const line = ([label, points]) => element("li", {}, element("span", { title: label }, label), element("span", { className: "chips" }, ...points.slice(0, SHOWN_CONTIGS).map(contigChip), points.length > SHOWN_CONTIGS ? "…" : ""));
  const list = element("ul", { className: "shared" }, ...rows.slice(0, SHOWN_ROWS).map(line)), chips = [...list.querySelectorAll("button")];
  if (rows.length > SHOWN_ROWS) list.append(element("li", {}, `and ${whole(rows.length - SHOWN_ROWS)} more`));
  chips[0].tabIndex = 0;
  list.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    chips[chips.indexOf(event.target) + by]?.focus();
  };
  return list;
}

function markersPart(bin, points) {
  const families = genesByFamily(points), twice = bin.grade === "eukaryote" ? [] : expectedFamilies(bin).filter((at) => copiesIn(families[at]) > 1);
  const rows = twice.map((at) => [markers.names[at], [...new Set(families[at].map((gene) => genes.contig[gene]))]]);
  return element("div", {}, signHeading(`Marker genes found more than once: ${twice.length || "none"}`, bin.contamination > PURE_UP_TO.contamination), sharedList(rows));
}

function stretchesPart(bin, points) {
  const rows = pairsAmong(points).sort((a, b) => b.bases - a.bases).map((pair) => [basePairs(pair.bases), pair.points]);
  const found = rows.length ? `in ${plural(rows.length, "pair")} of contigs` : bin.isEdited ? "none known" : "none";
  return element("div", {}, signHeading(`Duplicated stretches: ${found}`, bin.duplication > PURE_UP_TO.duplication), sharedList(rows));
}

function showDoubts() {
  const showSelection = () => selectionViews.forEach((view) => view());
  function update() {
    const bin = state.chosen;
    selectionViews = [];
    $("doubts").hidden = !bin || !isEditable(bin);
    if ($("doubts").hidden) return;
    const points = pointsOf(bin), modes = element("div", { className: "modes" }, ...MEASURES.map((measure) => modesPart(points, measure)));
    $("doubts-found").replaceChildren(modes, ...(markers ? [markersPart(bin, points), stretchesPart(bin, points)] : []));
    showSelection();
  }
  on("choose edit", update);
  on("select", showSelection);
  update();
}
