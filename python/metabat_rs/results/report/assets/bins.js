// The table of bins, and the panel and controls of the chosen one.

const ROWS_AT_ONCE = 100;
const OVERSIZED = "Implausibly large, so eukaryotic or mixed";
const GRADE_ORDER = Object.keys(GRADES);
const COLUMNS = [
  { title: "Bin", text: true, key: (bin) => bin.id, cell: (bin) => bin.name },
  { title: "Grade", text: true, key: (bin) => GRADE_ORDER.indexOf(bin.grade), cell: (bin) => gradeLabel(bin.grade) },
  { title: "Completeness", key: (bin) => bin.completeness, cell: (bin) => estimate(bin, meter(bin.completeness, GRADES[bin.grade].colour)) },
  { title: "Contamination", key: (bin) => bin.contamination, cell: (bin) => estimate(bin, percent(bin.contamination)) },
  { title: "Duplication", key: (bin) => bin.duplication, cell: (bin) => percent(bin.duplication) },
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

function showBins(columns, note) {
  const table = $("bins-table"), body = table.tBodies[0], scroller = table.parentElement;
  const cell = (tag, column, content) => element(tag, { className: column.text ? "text" : "" }, content);
  const heads = columns.map((column) => cell("th", column, element("button", { onclick: () => sortBy(column) }, column.title)));
  let sorted = columns[0], sign = 1;

  function sortBy(column) {
    sign = column === sorted ? -sign : column.text ? 1 : -1;
    sorted = column;
    refill();
  }
  function refill() {
    const wanted = $("bins-filter").value.trim().toLowerCase(), { key } = sorted;
    state.order = bins
      .filter((bin) => `${bin.name} ${GRADES[bin.grade].label} ${bin.domain} ${bin.classification ?? ""}`.toLowerCase().includes(wanted))
      .sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    heads.forEach((head, at) => (head.ariaSort = columns[at] !== sorted ? null : sign > 0 ? "ascending" : "descending"));
    body.replaceChildren();
    scroller.scrollTop = 0;
    extendTo(ROWS_AT_ONCE);
    state.dispatchEvent(new Event("order"));
  }
  // Rows are made as they are scrolled to, so thousands of bins cost nothing on opening.
  function extendTo(count) {
    for (const bin of state.order.slice(body.rows.length, count)) {
      const row = element("tr", { tabIndex: 0 }, ...columns.map((column) => cell("td", column, column.cell(bin))));
      row.classList.toggle("chosen", bin === state.chosen);
      row.onclick = () => choose(bin === state.chosen ? null : bin);
      row.onkeydown = (event) => event.key === "Enter" && row.click();
      body.append(row);
    }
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

  table.tHead.append(element("tr", {}, ...heads));
  $("bins-filter").oninput = refill;
  scroller.onscroll = () => scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight && extendTo(body.rows.length + ROWS_AT_ONCE);
  addEventListener("beforeprint", () => extendTo(bins.length));
  $("bins-note").textContent = note;
  on("choose", revealChosen);
  refill();
}

function showChosen() {
  const bin = state.chosen;
  if (!bin) {
    const hint = "Choose a bin, on a chart or in the table, to light up its contigs and their marker genes.";
    return $("chosen").replaceChildren(element("p", { className: "hint" }, hint));
  }
  const facts = [gradeLabel(bin.grade), `${basePairs(bin.size)} in ${plural(bin.contigs, "contig")}`];
  if (bin.oversized) facts.push(`⚠ ${OVERSIZED}`);
  if (bin.completeness) facts.push(`${percent(bin.completeness)} complete`, `${percent(bin.contamination)} contaminated`);
  if (bin.duplication !== null) facts.push(`${percent(bin.duplication)} duplicated`);
  const line = element("div", { className: "facts" }, element("h3", {}, bin.name), ...facts.map((fact) => element("span", {}, fact)), stepButtons());
  $("chosen").replaceChildren(line, ...whyMixed(bin), ...(markers && bin.grade !== "eukaryote" ? markerStrip(bin) : []));
}

function whyMixed(bin) {
  if (bin.grade !== "mixed") return [];
  const signs = [];
  if (bin.contamination > run.mixedOver.contamination) signs.push("it has extra copies of genes that a genome has once");
  if (bin.duplication > run.mixedOver.duplication) signs.push(`${percent(bin.duplication)} of its bases are in long stretches that another of its contigs has too`);
  return [element("p", { className: "note" }, `This bin probably holds more than one genome: ${signs.join(", and ")}.`)];
}

/** One cell for each marker family that the bin's domain should have. */
function markerStrip(bin) {
  const kinds = [["missing", "#fff"], ["found once", CHOSEN], ["found more than once", MARKER]].map(([label, colour]) => ({ label, colour, count: 0 }));
  const strip = element("div", { className: "families" });
  markers.families.forEach(([name, ...expected], family) => {
    if (!expected[bin.domain === "Archaea" ? 1 : 0]) return;
    const copies = markers.copies[bin.id * markers.families.length + family], kind = kinds[Math.min(copies, 2)];
    kind.count++;
    const cell = element("i", { className: copies ? "" : "missing", style: `background:${kind.colour}` });
    strip.append(withTip(cell, () => [name, copies > 1 ? `${copies} copies` : kind.label]));
  });
  const keys = [1, 2, 0].map((at) => element("span", {}, swatch(kinds[at].colour, at ? "" : "missing"), `${kinds[at].count} ${kinds[at].label}`));
  const title = `${bin.domain === "Archaea" ? "Archaeal" : "Bacterial"} marker genes:`;
  return [strip, element("p", { className: "legend" }, element("span", {}, title), ...keys)];
}

const button = (label, onclick) => element("button", { onclick }, label);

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
  $("pill").append(name, stepButtons(button("Go to the map", () => $("map").scrollIntoView({ behavior: "smooth" }))));
  new IntersectionObserver((changes) => {
    panelSeen = changes.at(-1).isIntersecting;
    update();
  }).observe($("map"));
  addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
  on("choose", update);
}
