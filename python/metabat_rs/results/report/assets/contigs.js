// The contigs that the page holds, which the scripts call points, and the evidence on them.

const unpackAll = (columns, types) => Object.fromEntries(Object.entries(types).map(([key, Type]) => [key, unpack(columns[key], Type)]));

const contigs = {
  ...unpackAll(run.contigs, { bin: Int16Array, reason: Uint8Array, length: Uint32Array }),
  gc: Float32Array.from(unpack(run.contigs.gc, Uint16Array), (value) => value / 100),
  depth: unpackFloats(run.contigs.depth),
  names: unpackNames(run.contigs.names, "\n"),
};
const pointCount = contigs.bin.length, everyPoint = upTo(pointCount);
const pointsOf = (bin) => everyPoint.filter((point) => contigs.bin[point] === bin.id);
const sumOf = (items, value) => items.reduce((total, item) => total + value(item), 0);
const basesOf = (points) => sumOf(points, (point) => contigs.length[point]);

const markers = run.markers && { ...run.markers, copies: unpack(run.markers.copies, Uint8Array) };

/** The marker hits, by family and best first. Equal alignments have the same number. */
const genes = unpackAll(run.genes, {
  contig: Uint32Array, family: Uint16Array, seen: Uint32Array, own: Uint32Array, strength: Float32Array, share: Uint8Array, repeatsAlignment: Uint8Array,
});
genes.alignment = new Uint32Array(genes.contig.length);
genes.repeatsAlignment.forEach((repeats, gene) => (genes.alignment[gene] = repeats ? genes.alignment[gene - 1] : gene));
const genesByPoint = new Array(pointCount);
genes.contig.forEach((point, gene) => (genesByPoint[point] ??= []).push(gene));
const genesOn = (point) => genesByPoint[point] ?? [];
const markerNamesOn = (point) => genesOn(point).map((gene) => markers.names[genes.family[gene]]);

const copyColumns = unpackAll(run.copies, { contig: Uint32Array, original: Uint32Array, depth: Float32Array });
const originalOf = new Map(Array.from(copyColumns.contig, (point, at) => [point, copyColumns.original[at]]));
/** A bin's depth counts the reads of all copies of a contig on the first, and leaves out the contigs with NaN here. */
const gatheredDepths = contigs.depth.slice();
copyColumns.contig.forEach((point, at) => (gatheredDepths[point] = copyColumns.depth[at]));

/** The genes of ascending `points` for each family, best first. Exact copies of a contig count once. */
function genesByFamily(points) {
  const seen = new Set(), families = markers.names.map(() => []);
  const counted = points.filter((point) => !originalOf.has(point) || (!seen.has(originalOf.get(point)) && seen.add(originalOf.get(point))));
  for (const gene of Uint32Array.from(counted.flatMap(genesOn)).sort()) families[genes.family[gene]].push(gene);
  return families;
}

/** The pieces of a gene that contig ends have cut add up to one copy. */
const copiesIn = (family) => Math.max(Math.round(sumOf(family, (gene) => genes.share[gene]) / 100), Math.sign(family.length));

/** Two contigs of a bin of the run that share duplicated stretches, and the bases of one copy. */
const pairColumns = unpackAll(run.pairs, { contig: Uint32Array, other: Uint32Array, bases: Uint32Array });
const pairs = Array.from(pairColumns.bases, (bases, at) => ({ points: [pairColumns.contig[at], pairColumns.other[at]], bases }));

function pairsAmong(points) {
  const members = new Set(points);
  return pairs.filter((pair) => pair.points.every((point) => members.has(point)));
}

function homeOf(point) {
  const bin = bins[contigs.bin[point]];
  if (bin) return bin.name;
  if (runBinOf[point] >= 0) return "Removed by you";
  const lost = run.bases.find((part) => part.key === run.reasons[contigs.reason[point]]);
  return lost ? `Not binned: ${lost.what}` : "In one of the smallest bins";
}

function listSome(names, most) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${whole(names.length - most)} more` : "");
}

const clipped = (name) => element("span", { className: "clipped", title: name }, name);

function describeContig(point) {
  const facts = [basePairs(contigs.length[point]), `GC ${percent(contigs.gc[point])}`], found = markerNamesOn(point);
  if (sampleNames.length) facts.push(fold(contigs.depth[point]));
  return [contigs.names[point], homeOf(point), facts.join(" · "), ...(found.length ? [`Markers: ${listSome(found, 8)}`] : [])];
}
