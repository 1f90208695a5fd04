// Domain, completeness and contamination of an edited bin. This repeats the core's `quality` module,
// which explains the method and its constants. A test compares the two on random edits.

const BACTERIA = 0, ARCHAEA = 1, SECTIONS = 32, ENOUGH_SECTIONS = 20;
const LINEAGE_ODDS = 6, LARGEST_REDUCED = 2_500_000, MOST_SEEN = 0.98, COMPLETENESS_ROUNDS = 30;
// The figures are worked out in the core's precision, so that they round alike.
const f32 = Math.fround;
const DOUBT = { sameContig: f32(0.08), paralogue: f32(0.08), identical: f32(0.05), otherDomain: f32(0.03) };
const PARALOGUE_STRENGTH = f32(0.8), COMPARED = 16, CONTAMINATION_ROUNDS = 100;
const EUKARYOTE = { neededOdds: 6, densest: 40_000, neutralSpacing: 80_000, spacingOdds: 3, mostSpacingOdds: 4, weak: f32(0.8) };
const PROKARYOTE_WEAK = [[0.6, 0.1], [0.3, 0.4], [0.095, 0.7], [0.005, 0.9]], EUKARYOTE_WEAK = [[0.8, 0.9], [0.2, 0.7]];
const MIXTURES = [[0.6, [1, 0]], [0.3, [0, 1]], [0.04, [1, 1]], [0.03, [0.2, 1]], [0.03, [1, 0.2]]];
const UNSEEN_FAMILY = [[0.8, 0.15], [0.2, 0.5]];

const sum32 = (items, value = (item) => item) => items.reduce((total, item, at) => f32(total + f32(value(item, at))), 0);
const bitCount = (bits) => (bits ? 1 + bitCount(bits & (bits - 1)) : 0);
const inPerCent = (value) => Math.round(100 * f32(value)) / 100;

/** `families` are from `genesByFamily`. */
function estimateQuality(families, bases) {
  const unjudged = (domain) => ({ domain, completeness: 0, contamination: 0 });
  if (!families.some((family) => family.length)) return unjudged("unknown");
  if (isEukaryote(families, bases)) return unjudged("Eukaryota");
  const seenOf = (family) => family.reduce((seen, gene) => seen | genes.seen[gene], 0);
  const presence = families.map((family) => Math.min(f32(bitCount(seenOf(family)) / ENOUGH_SECTIONS), 1));
  const domain = domainOf(families, presence);
  if (domain === null) return unjudged("unknown");
  const extra = extraGenomes(extraCopies(families, presence, domain));
  const kept = lineage(presence, domain, bases, extra);
  const lost = sum32(kept, (chance, at) => markers.repeatWeights[domain][at] * f32(1 - chance));
  return {
    domain: domain === ARCHAEA ? "Archaea" : "Bacteria",
    completeness: inPerCent(100 * recovered(presence, kept, markers.weights[domain])),
    contamination: inPerCent(f32(100 * extra) / f32(1 - lost)),
  };
}

function overlaps(family) {
  let covered = 0;
  return family.map((gene) => {
    const again = bitCount(covered & genes.own[gene]);
    covered |= genes.own[gene];
    return again / SECTIONS;
  });
}
const allCopies = (family, seen) => f32(seen + sum32(overlaps(family)));

function domainOf(families, presence) {
  const [bacteria, archaea] = [BACTERIA, ARCHAEA].map((domain) => ({
    exclusive: sum32(families, (family, at) => markers.exclusive[at] * markers.repeatWeights[domain][at] * allCopies(family, presence[at])),
    present: sum32(presence, (seen, at) => markers.weights[domain][at] * seen),
  }));
  if (!bacteria.present && !archaea.present) return null;
  return (archaea.exclusive - bacteria.exclusive || archaea.present - bacteria.present) > 0 ? ARCHAEA : BACTERIA;
}

function recovered(presence, kept, weights) {
  const found = sum32(presence, (seen, at) => weights[at] * seen);
  return upTo(COMPLETENESS_ROUNDS).reduce((share) => {
    const overlooked = (chance) => (chance < 1 ? f32(f32(chance * f32(1 - share)) / f32(1 - f32(chance * share))) : 1);
    const missed = sum32(presence, (seen, at) => f32(weights[at] * f32(1 - seen)) * overlooked(kept[at]));
    return f32(found / f32(found + missed));
  }, 0.5);
}

function lineage(presence, domain, bases, extra) {
  const ordinary = presence.map(() => 1), weights = markers.weights[domain], counted = weights.map(Math.sign);
  if (domain !== BACTERIA) return ordinary;
  function logLikelihood(kept) {
    const share = Math.min(Math.max(recovered(presence, kept, counted), 1 - MOST_SEEN), MOST_SEEN);
    return sum32(presence, (seen, at) => counted[at] * Math.log(seen ? share * kept[at] : 1 - share * kept[at]));
  }
  let best = { fit: logLikelihood(ordinary) + LINEAGE_ODDS, kept: ordinary };
  for (const kept of markers.reduced) {
    const fit = logLikelihood(kept);
    if (fit > best.fit && bases <= LARGEST_REDUCED * (recovered(presence, kept, weights) + extra)) best = { fit, kept };
  }
  return best.kept;
}

function extraCopies(families, presence, own) {
  const telling = families.filter((_, at) => markers.exclusive[at] && markers.weights[own][at]);
  const ownContigs = new Set(telling.flat().map((gene) => genes.contig[gene]));
  const copies = families.flatMap((family, at) => {
    const repeats = overlaps(family).map((overlap, rank) => ({
      weight: f32(markers.repeatWeights[own][at] * overlap),
      doubt: f32(markers.twice[own][at] + doubtOf(family[rank], family.slice(0, Math.min(rank, COMPARED)))),
    }));
    const isLinked = family.every((gene) => ownContigs.has(genes.contig[gene]));
    const weight = markers.exclusive[at] * f32(markers.repeatWeights[1 - own][at] * allCopies(family, presence[at]));
    return [...repeats, { weight, doubt: f32(DOUBT.otherDomain + DOUBT.sameContig * isLinked) }];
  });
  return copies.filter((copy) => copy.weight > 0);
}

function doubtOf(gene, better) {
  const repeated = better.filter((other) => genes.own[other] & genes.own[gene]);
  return sum32([
    DOUBT.sameContig * repeated.some((other) => genes.contig[other] === genes.contig[gene]),
    DOUBT.paralogue * repeated.some((other) => genes.strength[gene] < f32(PARALOGUE_STRENGTH * genes.strength[other])),
    DOUBT.identical * repeated.some((other) => genes.alignment[other] === genes.alignment[gene]),
  ]);
}

function extraGenomes(copies) {
  const square = (value) => f32(value * value);
  return upTo(CONTAMINATION_ROUNDS).reduce((genomes) => {
    const share = Math.min(genomes, 1);
    return sum32(copies, ({ weight, doubt }) => weight * f32(square(share) / f32(square(share) + square(f32(doubt * f32(1 - share))))));
  }, sum32(copies, (copy) => copy.weight));
}

function isEukaryote(families, bases) {
  const spacing = bases / (families.flat().length + 1), all = upTo(families.length), found = all.filter((at) => families[at].length);
  if (spacing < EUKARYOTE.densest) return false;
  function average(kinds, logLikelihood) {
    const terms = kinds.map(([prior, kind]) => Math.log(prior) + logLikelihood(kind)), most = Math.max(...terms);
    return most + Math.log(sumOf(terms, (term) => Math.exp(term - most)));
  }
  const familyDraws = (frequency) => sumOf(found, (at) => Math.log(frequency(at))) - found.length * Math.log(sumOf(all, frequency));
  const weakDraws = (share) => sumOf(found, (at) => Math.log(genes.strength[families[at][0]] < EUKARYOTE.weak ? share : 1 - share));
  const spacingOdds = Math.min(EUKARYOTE.spacingOdds * Math.log(spacing / EUKARYOTE.neutralSpacing), EUKARYOTE.mostSpacingOdds);
  const familyOdds = average(UNSEEN_FAMILY, (least) => familyDraws((at) => Math.max(markers.inEukaryotes[at], least)))
    - average(MIXTURES, ([b, a]) => familyDraws((at) => b * markers.present[BACTERIA][at] + a * markers.present[ARCHAEA][at]));
  return spacingOdds + familyOdds + average(EUKARYOTE_WEAK, weakDraws) - average(PROKARYOTE_WEAK, weakDraws) > EUKARYOTE.neededOdds;
}

const PURE_UP_TO = { contamination: 5, duplication: 3 };

/** The rule of `grade_bins`. */
function gradeOf({ domain, completeness, contamination, duplication }) {
  if (domain === "Eukaryota") return "eukaryote";
  if (!completeness) return "no_markers";
  if (contamination > run.mixedOver.contamination || duplication > run.mixedOver.duplication) return "mixed";
  if (completeness >= 90 && contamination <= PURE_UP_TO.contamination && duplication <= PURE_UP_TO.duplication) return "near_complete";
  return completeness >= 50 ? "medium" : "partial";
}
