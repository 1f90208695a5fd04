// The selected contigs, moves between bins, and their undoing. Nothing here draws.

const NO_BIN = -1;
/** As the run left them, while `bins` and `contigs.bin` follow the edits. */
const runBins = bins.map((bin) => ({ ...bin })), runBinOf = contigs.bin.slice();

const heldContigs = runBins.map(() => 0), pairedBases = runBins.map(() => 0);
for (const id of runBinOf) if (id !== NO_BIN) heldContigs[id]++;
for (const { points, bases } of pairs) pairedBases[runBinOf[points[0]]] += bases;

/** The figures of a bin could not follow if the page lacked any of its contigs. */
const isEditable = (bin) => !runBins[bin.id] || heldContigs[bin.id] === runBins[bin.id].contigs;
const isMovable = (point) => (runBinOf[point] === NO_BIN ? run.reasons[contigs.reason[point]] !== "binned" : isEditable(runBins[runBinOf[point]]));
const movedPoints = () => everyPoint.filter((point) => contigs.bin[point] !== runBinOf[point]);

const selection = new Set(), selected = () => [...selection].sort((a, b) => a - b);
function select(points, isWanted = true) {
  for (const point of points) isWanted && isMovable(point) ? selection.add(point) : selection.delete(point);
  announce("select");
}
function selectOnly(points) {
  selection.clear();
  select(points);
}

/** The bin `id` as it would be with ascending `points`. */
function figuresOf(id, points) {
  const gained = points.filter((point) => runBinOf[point] !== id).length, kept = points.length - gained;
  const lost = (runBins[id]?.contigs ?? 0) - kept, size = basesOf(points);
  if (runBins[id] && !gained && !lost) return { ...runBins[id], gained, lost, isEdited: false, isJoined: false };
  const quality = markers
    ? { ...estimateQuality(genesByFamily(points), size), duplication: duplicationOf(points, size) }
    : { domain: "unknown", completeness: null, contamination: null, duplication: null };
  return {
    ...quality,
    grade: gradeOf(quality),
    size,
    contigs: points.length,
    n50: n50Of(points, size),
    gc: meanOf(points, contigs.gc),
    depth: sampleNames.length ? meanOf(points, gatheredDepths) : null,
    oversized: size > run.oversizedOver[["Archaea", "Eukaryota"].includes(quality.domain) ? "other" : "bacterium"],
    gained,
    lost,
    isEdited: true,
    // Stretches were sought only within each bin of the run.
    isJoined: points.length > 1 && points.some((point) => runBinOf[point] === NO_BIN || runBinOf[point] !== runBinOf[points[0]]),
  };
}

/** An estimate, since measuring needs the bases: each pair that is still together keeps its part of the run's figure. */
function duplicationOf(points, size) {
  const duplicated = sumOf(pairsAmong(points), ({ points: [point], bases }) => {
    const home = runBins[runBinOf[point]];
    return (home.duplication * home.size * bases) / pairedBases[home.id];
  });
  return size ? Math.min(duplicated / size, 100) : 0;
}

function meanOf(points, values) {
  const known = points.filter((point) => !Number.isNaN(values[point])), bases = basesOf(known);
  return bases ? sumOf(known, (point) => values[point] * contigs.length[point]) / bases : null;
}

function n50Of(points, size) {
  let covered = 0;
  return Uint32Array.from(points, (point) => contigs.length[point]).sort().reverse().find((length) => 2 * (covered += length) >= size) ?? 0;
}

/** A bin is listed and saved only while it has contigs. */
function newBin(name) {
  const id = bins.length;
  bins.push({ id, name, ...figuresOf(id, []) });
  return bins[id];
}

/** Each step has its `points`, with their bins `before` and `after` it. */
const steps = { done: [], undone: [] };

function move(points, id) {
  const moving = points.filter((point) => contigs.bin[point] !== id);
  if (!moving.length) return;
  const step = { points: moving, before: moving.map((point) => contigs.bin[point]), after: moving.map(() => id) };
  steps.done.push(step);
  steps.undone = [];
  relabel(moving, step.after, []);
}

/** Selects the contigs again, to show what went back. */
function undo() {
  const step = steps.done.pop();
  if (!step) return;
  steps.undone.push(step);
  relabel(step.points, step.before, step.points);
}

function redo() {
  const step = steps.undone.pop();
  if (!step) return;
  steps.done.push(step);
  relabel(step.points, step.after, []);
}

function relabel(points, ids, nextSelection) {
  const members = new Map([...points.map((point) => contigs.bin[point]), ...ids].map((id) => [id, []]));
  members.delete(NO_BIN);
  points.forEach((point, at) => (contigs.bin[point] = ids[at]));
  for (const point of everyPoint) members.get(contigs.bin[point])?.push(point);
  for (const [id, own] of members) Object.assign(bins[id], figuresOf(id, own));
  if (state.chosen && !state.chosen.contigs) choose(bins[ids[0]]);
  selectOnly(nextSelection);
  announce("edit");
}
