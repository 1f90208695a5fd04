// The bar that moves the selected contigs, and the table of what has changed.

const NEW_BIN = "new";
/** What `refine` would take for no bin, or for a file's suffix. */
const RESERVED_NAME = /^(na|nan|none|unmapped)$|(^|[._-])(unbinned|tooshort|lowdepth|noclass)$|\.(fa|fna|fas|fasta|fsa|gfa|contigs?|gz|bgz|bz2|xz|zst)$/i;

/** Why `refine` would not keep `name` for a new bin, or nothing. */
function faultOfName(name) {
  if (!/^\w[\w.-]*$/.test(name)) return "The name is also a file's name. Use the letters A to Z, digits and _ . -, and start with a letter or a digit.";
  if (RESERVED_NAME.test(name)) return "Other tools would misread this name. Choose another.";
  return bins.some((bin) => bin.contigs && bin.name.toLowerCase() === name.toLowerCase()) ? "Another bin has this name." : "";
}

function freeName() {
  let number = 1;
  while (faultOfName(`${run.name}_new_${number}`)) number++;
  return `${run.name}_new_${number}`;
}

/** What the chosen bin would become if the selection left it or, if none of that is its own, joined it. */
function foreseeChosen(points) {
  const own = pointsOf(state.chosen), rest = own.filter((point) => !selection.has(point)), isLeaving = rest.length < own.length;
  const next = figuresOf(state.chosen.id, isLeaving ? rest : [...own, ...points].sort((a, b) => a - b));
  if (!next.completeness) return [];
  const figures = `${percent(next.completeness)} complete, ${percent(next.contamination)} contaminated, `;
  return [`${isLeaving ? "Without" : "With"} ${points.length > 1 ? "them" : "it"}, this bin would be ${figures}`, duplicationCell(next), " duplicated."];
}

function describeSelection(points) {
  const homes = new Set(points.map((point) => contigs.bin[point])), isUnbinned = homes.delete(NO_BIN);
  const binned = homes.size > 1 ? plural(homes.size, "bin") : bins[[...homes][0]]?.name;
  return `${plural(points.length, "contig")} selected, ${basePairs(basesOf(points))}, from ${[binned, isUnbinned && "the unbinned"].filter(Boolean).join(" and ")}`;
}

const removeSelection = () => move(selected(), NO_BIN);

/** Escape drops the selection first, and the chosen bin only at the next press. */
function shortcut(event) {
  if (event.target.matches?.("input[type=text], input[type=search]")) return;
  const actions = event.ctrlKey || event.metaKey
    ? { z: event.shiftKey ? redo : undo, y: redo }
    : selection.size && { delete: removeSelection, backspace: removeSelection, escape: () => selectOnly([]) };
  const action = actions[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  action();
}

function showEditor() {
  const target = $("move-target"), name = $("new-name");
  let isTargetByHand = false;

  function showName() {
    name.hidden = target.value !== NEW_BIN;
    name.setCustomValidity("");
  }
  function listTargets() {
    const others = bins.filter((bin) => bin.contigs && isEditable(bin));
    target.replaceChildren(new Option("a new bin", NEW_BIN), ...others.map((bin) => new Option(bin.name, bin.id)));
    name.value = freeName();
    isTargetByHand = false;
  }
  function update() {
    const points = selected();
    $("edit-bar").hidden = !points.length && !steps.done.length && !steps.undone.length;
    $("move").hidden = !points.length;
    $("edit-status").textContent = points.length ? describeSelection(points) : `${plural(movedPoints().length, "contig")} moved or removed`;
    $("edit-outlook").replaceChildren(...(points.length && state.chosen && isEditable(state.chosen) ? foreseeChosen(points) : []));
    $("remove").disabled = points.every((point) => contigs.bin[point] === NO_BIN);
    $("undo").disabled = !steps.done.length;
    $("redo").disabled = !steps.undone.length;
  }
  /** Contigs from elsewhere are most likely meant for the chosen bin. */
  function suggestTarget() {
    const bin = state.chosen, isJoining = bin && isEditable(bin) && selection.size && selected().every((point) => contigs.bin[point] !== bin.id);
    if (!isTargetByHand) target.value = isJoining ? bin.id : NEW_BIN;
    showName();
  }
  function moveSelection(event) {
    event.preventDefault();
    name.setCustomValidity(target.value === NEW_BIN ? faultOfName(name.value.trim()) : "");
    if (!name.reportValidity()) return;
    move(selected(), target.value === NEW_BIN ? newBin(name.value.trim()).id : +target.value);
    $("undo").focus({ preventScroll: true });
  }

  name.oninput = target.onchange = () => {
    isTargetByHand = true;
    showName();
  };
  $("move").onsubmit = moveSelection;
  $("remove").onclick = removeSelection;
  $("deselect").onclick = () => selectOnly([]);
  $("undo").onclick = undo;
  $("redo").onclick = redo;
  addEventListener("keydown", shortcut, { capture: true });
  on("edit", listTargets);
  on("select choose edit", update);
  on("select choose edit", suggestTarget);
  listTargets();
}

function showChanges() {
  const change = (bin, cell) => [runBins[bin.id] ? element("span", { className: "before" }, cell(runBins[bin.id]), " → ") : "", bin.contigs ? cell(bin) : "–"];
  const columns = [
    { title: "Bin", text: true, cell: (bin) => [bin.contigs ? button(bin.name, () => (choose(bin), goToMap()), "link") : bin.name] },
    { title: "Contigs", cell: (bin) => [[bin.gained && `+${whole(bin.gained)}`, bin.lost && `−${whole(bin.lost)}`].filter(Boolean).join(" ")] },
    ...COLUMNS.slice(1, 6).map((column) => ({ ...column, cell: (bin) => change(bin, column.plain ?? column.cell) })),
  ];
  const row = (tag, content) => element("tr", {}, ...columns.map((column) => element(tag, { className: column.text ? "text" : "" }, ...content(column))));
  const edited = bins.filter((bin) => bin.gained || bin.lost);
  $("changes").hidden = !steps.done.length;
  $("changes-table").replaceChildren(row("th", ({ title }) => [title]), ...edited.map((bin) => row("td", ({ cell }) => cell(bin))));
}
