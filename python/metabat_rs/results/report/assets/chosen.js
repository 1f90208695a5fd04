// The figures and the marker genes of the chosen bin.

function showChosen() {
  const bin = state.chosen;
  if (!bin) {
    const hint = "Choose a bin, on a chart or in the table, to light up its contigs, see any doubts about it, and edit it.";
    return $("chosen").replaceChildren(element("p", { className: "hint" }, hint));
  }
  const facts = [gradeCell(bin), `${basePairs(bin.size)} in ${plural(bin.contigs, "contig")}`];
  if (bin.oversized) facts.push(`⚠ ${OVERSIZED}`);
  if (bin.completeness) facts.push(`${percent(bin.completeness)} complete`, `${percent(bin.contamination)} contaminated`);
  if (bin.duplication !== null) facts.push(element("span", {}, duplicationCell(bin), " duplicated"));
  const line = element("div", { className: "facts" }, element("h3", {}, bin.name), ...facts.map((fact) => element("span", {}, fact)), stepButtons());
  const notes = [whyMixed(bin), whyEstimated(bin), !isEditable(bin) && NOT_EDITABLE].filter(Boolean).map((note) => element("p", { className: "note" }, note));
  $("chosen").replaceChildren(line, ...notes, ...(markers && bin.grade !== "eukaryote" ? markerStrip(bin) : []));
}

const NOT_EDITABLE = "This page has room for only a sample of this bin's contigs, so it cannot edit the bin. "
  + "For a page that can, give metabat-rs refine --as-given a folder with only the bins that you want to edit.";

function whyMixed(bin) {
  const signs = [];
  if (bin.contamination > run.mixedOver.contamination) signs.push("it has extra copies of genes that a genome has once");
  if (bin.duplication > run.mixedOver.duplication) signs.push(`${bin.isEdited ? "about " : ""}${percent(bin.duplication)} of its bases are in long stretches that another of its contigs has too`);
  return bin.grade === "mixed" && `This bin probably holds more than one genome: ${signs.join(", and ")}.`;
}

const expectedFamilies = (bin) => upTo(markers.names.length).filter((family) => markers.weights[bin.domain === "Archaea" ? ARCHAEA : BACTERIA][family]);

/** One cell for each marker family that the bin's domain should have. */
function markerStrip(bin) {
  const kinds = [["missing", "#fff"], ["found once", CHOSEN], ["found more than once", MARKER]].map(([label, colour]) => ({ label, colour, count: 0 }));
  const strip = element("div", { className: "families" });
  const found = bin.isEdited ? genesByFamily(pointsOf(bin)).map(copiesIn) : markers.copies.subarray(bin.id * markers.names.length);
  for (const family of expectedFamilies(bin)) {
    const copies = found[family], kind = kinds[Math.min(copies, 2)];
    kind.count++;
    const cell = element("i", { className: copies ? "" : "missing", style: `background:${kind.colour}` });
    strip.append(withTip(cell, () => [markers.names[family], copies > 1 ? `${copies} copies` : kind.label]));
  }
  const keys = [1, 2, 0].map((at) => element("span", {}, swatch(kinds[at].colour, at ? "" : "missing"), `${kinds[at].count} ${kinds[at].label}`));
  const title = `${bin.domain === "Archaea" ? "Archaeal" : "Bacterial"} marker genes:`;
  return [strip, element("p", { className: "legend" }, element("span", {}, title), ...keys)];
}
