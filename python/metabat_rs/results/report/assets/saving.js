// The table of all binned contigs, for `metabat-rs refine --as-given`.

const TABLE_NAME = `${run.name}_curated.tsv`;
const holdsAllBinned = sumOf(heldContigs, Number) === run.counts.binned_contigs;

/** An apostrophe, which `refine` takes off again, keeps a name from being read as a formula or a remark. */
function asCell(name) {
  const guarded = name.replace(/^[=+\-@#>]/, "'$&");
  return guarded.includes('"') ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/** `others` are the [contig, bin] of the binned contigs that the page does not hold. */
function curatedTable(others = []) {
  const held = everyPoint.filter((point) => contigs.bin[point] !== NO_BIN).map((point) => [contigs.names[point], bins[contigs.bin[point]].name]);
  return [["contig", "bin"], ...held, ...others].map((row) => `${row.map(asCell).join("\t")}\n`).join("");
}

/** The rows that `curatedTable` lacks, from the text of the run's contig2bin.tsv. */
function rowsNotHeld(text) {
  const rows = text.split(/\r?\n/).filter(Boolean).map((line) => line.split("\t"));
  const binOf = new Map(rows), sizes = new Map();
  for (const bin of binOf.values()) sizes.set(bin, (sizes.get(bin) ?? 0) + 1);
  const held = everyPoint.filter((point) => runBinOf[point] !== NO_BIN || isMovable(point));
  const isOfThisRun = binOf.size === run.counts.binned_contigs
    && runBins.every((bin) => sizes.get(bin.name) === bin.contigs)
    && held.every((point) => binOf.get(contigs.names[point]) === runBins[runBinOf[point]]?.name);
  if (!isOfThisRun) throw new Error("this is not the contig2bin.tsv that was written with this report.");
  for (const point of held) binOf.delete(contigs.names[point]);
  const untouched = new Set(binOf.values()), clash = bins.slice(runBins.length).find((bin) => bin.contigs && untouched.has(bin.name));
  if (clash) throw new Error(`the run has a bin ${clash.name} too. Move your new bin's contigs to a bin of another name.`);
  return [...binOf];
}

function showSaving() {
  let savedStep;
  function report(text, isFault = false) {
    Object.assign($("save-status"), { textContent: text, className: isFault ? "fault" : "" });
  }
  function save(others) {
    const href = URL.createObjectURL(new Blob([curatedTable(others)], { type: "text/tab-separated-values" }));
    element("a", { href, download: TABLE_NAME }).click();
    savedStep = steps.done.at(-1);
    report(`Your browser saves ${TABLE_NAME} with its downloads.`);
  }
  $("run-table").onchange = async ({ target }) => {
    try {
      save(rowsNotHeld(await target.files[0].text()));
    } catch (error) {
      report(`Nothing was saved: ${error.message}`, true);
    }
    target.value = "";
  };
  $("save").onclick = () => (holdsAllBinned ? save() : $("run-table").click());
  $("save").textContent = holdsAllBinned ? "Save the table" : "Open contig2bin.tsv and save the table";
  $("save-large").hidden = holdsAllBinned;
  $("to-save").onclick = () => {
    $("changes").scrollIntoView({ block: "center" });
    $("save").focus();
  };
  $("save-command").textContent = `metabat-rs refine CONTIGS COVERAGE --bins ${TABLE_NAME} --as-given -o curated`;
  on("edit", () => {
    $("to-save").disabled = !steps.done.length;
    report("");
  });
  $("to-save").disabled = true;
  addEventListener("beforeunload", (event) => steps.done.length && steps.done.at(-1) !== savedStep && event.preventDefault());
}
