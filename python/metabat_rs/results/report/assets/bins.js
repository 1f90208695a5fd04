// Sortable tables, the one of the bins, and the controls of the chosen bin.

const ROWS_AT_ONCE = 100;
const OVERSIZED = "Implausibly large, so eukaryotic or mixed";
const GRADE_ORDER = Object.keys(GRADES);
const COLUMNS = [
  { title: "Bin", text: true, key: (bin) => bin.id, cell: (bin) => bin.name },
  { title: "Grade", text: true, key: (bin) => GRADE_ORDER.indexOf(bin.grade), cell: gradeCell },
  { title: "Completeness", key: (bin) => bin.completeness, cell: (bin) => estimate(bin, meter(bin.completeness, GRADES[bin.grade].colour)), plain: (bin) => estimate(bin, percent(bin.completeness)) },
  { title: "Contamination", key: (bin) => bin.contamination, cell: (bin) => estimate(bin, percent(bin.contamination)) },
  { title: "Duplication", key: (bin) => bin.duplication, cell: duplicationCell },
  { title: "Size", key: (bin) => bin.size, cell: sizeCell },
  { title: "Contigs", key: (bin) => bin.contigs, cell: (bin) => whole(bin.contigs) },
  { title: "N50", key: (bin) => bin.n50, cell: (bin) => basePairs(bin.n50) },
  { title: "GC", key: (bin) => bin.gc, cell: (bin) => percent(bin.gc) },
  { title: "Depth", key: (bin) => bin.depth, cell: (bin) => fold(bin.depth) },
  { title: "Domain", text: true, key: (bin) => bin.domain, cell: (bin) => bin.domain },
];

const estimate = (bin, cell) => (bin.grade === "eukaryote" ? "–" : cell);

function sizeCell(bin) {
  return bin.oversized ? element("abbr", { title: OVERSIZED }, `⚠ ${basePairs(bin.size)}`) : basePairs(bin.size);
}

/** Measuring duplication needs the bases, which the page does not have. */
function whyEstimated(bin) {
  if (!bin.isEdited || bin.duplication === null) return "";
  return bin.isJoined
    ? "The page cannot see stretches that are shared by the contigs you brought together. Duplication may be higher, and the grade worse, when refine measures them."
    : "After an edit, duplication is an estimate, and the grade depends on it. refine will measure it.";
}
const estimated = (bin, ...content) => element("abbr", { title: whyEstimated(bin) }, ...content);

function gradeCell(bin) {
  return whyEstimated(bin) ? estimated(bin, gradeLabel(bin.grade), "?") : gradeLabel(bin.grade);
}

function duplicationCell(bin) {
  return whyEstimated(bin) ? estimated(bin, `${bin.isJoined ? "≥" : "≈"}\xa0${percent(bin.duplication)}`) : percent(bin.duplication);
}

/** Shows `items()` on each `refill`. Rows are made as they are scrolled to, so thousands cost nothing. */
function sortedTable(table, columns, items, { sortedBy = columns[0], onSort, onRow }) {
  const body = table.tBodies[0], scroller = table.parentElement;
  const cell = (tag, column, content) => element(tag, { className: column.text ? "text" : "" }, content);
  const heads = columns.map((column) => cell("th", column, button(column.title, () => sortBy(column))));
  let order = [], sign = sortedBy.text ? 1 : -1;

  function sortBy(column) {
    sign = column === sortedBy ? -sign : column.text ? 1 : -1;
    sortedBy = column;
    refill();
  }
  function refill() {
    const { key } = sortedBy;
    order = items().sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    heads.forEach((head, at) => (head.ariaSort = columns[at] !== sortedBy ? null : sign > 0 ? "ascending" : "descending"));
    body.replaceChildren();
    scroller.scrollTop = 0;
    extendTo(ROWS_AT_ONCE);
    onSort(order);
  }
  function extendTo(count) {
    for (const item of order.slice(body.rows.length, count)) {
      const row = body.appendChild(element("tr", {}, ...columns.map((column) => cell("td", column, column.cell(item)))));
      onRow?.(row, item);
    }
  }
  table.tHead.append(element("tr", {}, ...heads));
  scroller.onscroll = () => scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight && extendTo(body.rows.length + ROWS_AT_ONCE);
  return { body, scroller, refill, extendTo };
}

function showBins(columns, note) {
  const { body, scroller, refill, extendTo } = sortedTable($("bins-table"), columns, listed, { onSort, onRow });

  function listed() {
    const wanted = $("bins-filter").value.trim().toLowerCase();
    return bins.filter((bin) => bin.contigs !== 0 && `${bin.name} ${GRADES[bin.grade].label} ${bin.domain} ${bin.classification ?? ""}`.toLowerCase().includes(wanted));
  }
  function onSort(order) {
    state.order = order;
    announce("order");
  }
  function onRow(row, bin) {
    row.tabIndex = 0;
    row.classList.toggle("chosen", bin === state.chosen);
    row.onclick = () => choose(bin === state.chosen ? null : bin);
    row.onkeydown = (event) => event.key === "Enter" && row.click();
  }
  function revealChosen() {
    const at = state.order.indexOf(state.chosen);
    body.querySelector(".chosen")?.classList.remove("chosen");
    if (at < 0) return;
    extendTo(at + 10);
    const row = body.rows[at], below = row.offsetTop - scroller.scrollTop;
    row.classList.add("chosen");
    if (below < row.offsetHeight || below + row.offsetHeight > scroller.clientHeight) scroller.scrollTop = row.offsetTop - scroller.clientHeight / 2;
  }

  $("bins-filter").oninput = refill;
  addEventListener("beforeprint", () => extendTo(bins.length));
  $("bins-note").textContent = note;
  on("edit", refill);
  on("choose edit", revealChosen);
  refill();
}

const button = (label, onclick, className = "") => element("button", { onclick, className }, label);

const goToMap = () => $("map").scrollIntoView({ behavior: "smooth" });

function stepButtons(...others) {
  const step = (by) => choose(state.order.at((state.order.indexOf(state.chosen) + by) % state.order.length));
  const buttons = [button("Previous", () => step(-1)), button("Next", () => step(1)), ...others, button("Clear", () => choose(null))];
  return element("span", { className: "steps" }, ...buttons);
}

/** A floating bar stands in for the chosen bin's panel while the map is out of sight. */
function showControls() {
  const name = element("b", {});
  let panelSeen = true;
  function update() {
    $("pill").hidden = !state.chosen || panelSeen;
    name.textContent = state.chosen?.name ?? "";
  }
  $("pill").append(name, stepButtons(button("Go to the map", goToMap)));
  new IntersectionObserver((changes) => {
    panelSeen = changes.at(-1).isIntersecting;
    update();
  }).observe($("map"));
  addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
  on("choose", update);
}
