// The list of the contigs that can be selected.

/** The contigs that the list shows and that a region of the map takes. */
function isInScope(point) {
  const scope = $("scope").value;
  if (scope === "unbinned") return contigs.bin[point] === NO_BIN && isMovable(point);
  return scope === "bin" && state.chosen ? contigs.bin[point] === state.chosen.id : isMovable(point);
}

function showContigList() {
  let shared = new Map(), order = [], anchor = 0;
  const columns = [
    { title: "Contig", text: true, key: (point) => point, cell: (point) => element("label", {}, checkbox(point), clipped(contigs.names[point])) },
    { title: "Length", key: (point) => contigs.length[point], cell: (point) => basePairs(contigs.length[point]) },
    { title: "GC", key: (point) => contigs.gc[point], cell: (point) => percent(contigs.gc[point]) },
    sampleNames.length && { title: "Depth", key: (point) => contigs.depth[point], cell: (point) => fold(contigs.depth[point]) },
    markers && { title: "Markers", key: (point) => genesOn(point).length, cell: (point) => element("span", { title: markerNamesOn(point).join(", ") }, genesOn(point).length || "") },
    markers && { title: "Duplicated", key: (point) => shared.get(point) ?? 0, cell: (point) => (shared.has(point) ? basePairs(shared.get(point)) : "") },
    { title: "Bin", text: true, key: (point) => contigs.bin[point], cell: (point) => clipped(bins[contigs.bin[point]]?.name ?? "none") },
  ].filter(Boolean);
  const table = sortedTable($("contigs-table"), columns, listed, { sortedBy: columns[1], onSort: (sorted) => ([order, anchor] = [sorted, 0]) });
  const boxes = () => [...table.body.querySelectorAll("input")];

  function listed() {
    const wanted = $("contigs-filter").value.trim().toLowerCase();
    const points = $("contigs-selected").checked ? selected() : everyPoint.filter(isInScope);
    return wanted ? points.filter((point) => contigs.names[point].toLowerCase().includes(wanted)) : points;
  }
  function checkbox(point) {
    const box = element("input", { type: "checkbox", tabIndex: -1, checked: selection.has(point), disabled: !isMovable(point) });
    box.onclick = (event) => {
      const at = order.indexOf(point), from = event.shiftKey ? anchor : at;
      anchor = at;
      select(order.slice(Math.min(from, at), Math.max(from, at) + 1), box.checked);
    };
    return box;
  }
  /** The list is one stop for the Tab key. */
  function makeStop(box) {
    boxes().forEach((other) => (other.tabIndex = other === box ? 0 : -1));
  }
  function step(event) {
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key], from = boxes().indexOf(event.target);
    if (!by) return;
    event.preventDefault();
    const to = Math.min(Math.max(from + by, 0), order.length - 1);
    table.extendTo(to + 1);
    boxes()[to].focus();
    if (event.shiftKey) select(order.slice(Math.min(from, to), Math.max(from, to) + 1));
  }
  function showSelection() {
    boxes().forEach((box, at) => (box.checked = selection.has(order[at])));
    $("contig-list").hidden = state.chosen ? !isEditable(state.chosen) : !isSelecting() && !selection.size;
  }
  function update() {
    const hadFocus = table.body.contains(document.activeElement);
    shared = new Map();
    for (const { points, bases } of pairs.filter(({ points: [one, other] }) => contigs.bin[one] === contigs.bin[other] && contigs.bin[one] !== NO_BIN)) {
      for (const point of points) shared.set(point, Math.min((shared.get(point) ?? 0) + bases, contigs.length[point]));
    }
    table.refill();
    makeStop(boxes()[0]);
    if (hadFocus) boxes()[0]?.focus({ preventScroll: true });
    $("contigs-title").textContent = plural(order.length, "contig");
    $("contigs-table").classList.toggle("one-bin", order.every((point) => contigs.bin[point] === state.chosen?.id));
    showSelection();
  }

  table.body.onkeydown = step;
  table.body.addEventListener("focusin", (event) => makeStop(event.target));
  $("contigs-table").tHead.addEventListener("click", () => makeStop(boxes()[0]));
  $("contigs-all").onclick = () => select(order);
  $("contigs-filter").oninput = $("contigs-selected").onchange = update;
  on("choose edit tool", update);
  on("select", () => ($("contigs-selected").checked && !table.body.contains(document.activeElement) ? update() : showSelection()));
  update();
}
