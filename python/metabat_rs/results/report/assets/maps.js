// The two maps of the contigs.

const BIN_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc6677", "#332288", "#56b4e9", "#d55e00", "#999933", "#882255", "#44aa99", "#aa4499", "#117733"];
const UNBINNED = "#b4bec9", FADED = "#c3cbd5";

const isSelecting = () => $("tool-select").checked;

/** The range of the binned contigs and of all but the farthest unbinned ones, with a margin. */
function span(values, least) {
  const sorted = values.slice().sort(), cut = Math.floor(values.length / 500);
  return spanOf([sorted[cut], sorted[sorted.length - 1 - cut], ...values.filter((_, point) => contigs.bin[point] >= 0)], least);
}

function spanOf(values, least) {
  const low = extreme(values, Math.min, Infinity), high = extreme(values, Math.max, -Infinity);
  const margin = Math.max(0.04 * (high - low), (least - high + low) / 2);
  return { low: low - margin, high: high + margin };
}

/** Paints every contig straight into pixels, which is far quicker than 100,000 canvas paths. */
function paintDots(pen, frame, xs, ys, radiusOf) {
  const scale = devicePixelRatio, left = Math.ceil((frame.left + 1) * scale), top = Math.ceil((frame.top + 1) * scale);
  const width = Math.floor(frame.right * scale) - left, height = Math.floor(frame.bottom * scale) - top;
  const image = pen.getImageData(left, top, width, height), pixels = image.data;
  const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const palette = (state.chosen ? [FADED] : BIN_COLOURS).map(channels), grey = channels(state.chosen ? FADED : UNBINNED);
  const opacity = state.chosen ? 0.45 : pointCount > 5000 ? 0.6 : 0.75;
  for (const binned of [false, true]) {
    for (let point = pointCount - 1; point >= 0; point--) {
      if (contigs.bin[point] >= 0 !== binned) continue;
      const colour = binned ? palette[contigs.bin[point] % palette.length] : grey;
      const x = xs[point] * scale - left, y = ys[point] * scale - top, reach = radiusOf(point) * scale + 0.5;
      for (let row = Math.max(0, Math.ceil(y - reach)); row < y + reach && row < height; row++) {
        for (let column = Math.max(0, Math.ceil(x - reach)); column < x + reach && column < width; column++) {
          const cover = opacity * Math.min(1, reach - Math.sqrt((column - x) ** 2 + (row - y) ** 2));
          const at = 4 * (row * width + column);
          for (let channel = 0; cover > 0 && channel < 3; channel++) pixels[at + channel] += cover * (colour[channel] - pixels[at + channel]);
        }
      }
    }
  }
  pen.putImageData(image, left, top);
}

/** The chosen bin and the selection, above the other dots. */
function paintMarks(pen, frame, xs, ys, radiusOf) {
  const own = state.chosen ? pointsOf(state.chosen) : [], marked = [...new Set([...own, ...selection])];
  pen.beginPath();
  pen.rect(frame.left, frame.top, frame.right - frame.left, frame.bottom - frame.top);
  pen.clip();
  pen.lineWidth = 0.7;
  const dot = (point, colour) => drawMark(pen, "circle", xs[point], ys[point], radiusOf(point) + 1.3, colour, "#fff9");
  for (const point of own) dot(point, `${CHOSEN}cc`);
  for (const point of selection) dot(point, SELECTED);
  for (const point of marked) if (genesOn(point).length) drawMark(pen, "diamond", xs[point], ys[point], 3.4, selection.has(point) ? SELECTED : MARKER, INK);
}

/** Each axis is {values, title, least (the narrowest range shown), ticks(low, high)}. */
function showMap(host, across, up) {
  const everything = [span(across.values, across.least), span(up.values, up.least)];
  const xs = new Float32Array(pointCount), ys = new Float32Array(pointCount);
  const dot = Math.min(2.4, Math.max(0.55, 16 / pointCount ** 0.29));
  const radii = Float32Array.from(contigs.length, (length) => Math.min(7, dot * Math.max(0.8, (length / 4000) ** 0.27)));
  let view = everything, followsBin = false, frame;
  const redraw = canvasIn(host, `Contigs: ${up.title} against ${across.title}`, (pen, width, height) => {
    const [xAxis, yAxis] = [across, up].map((axis, at) => ({ ...view[at], title: axis.title, ticks: axis.ticks(view[at].low, view[at].high) }));
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, width, height);
    frame = drawAxes(pen, width, height, xAxis, yAxis);
    for (let point = 0; point < pointCount; point++) [xs[point], ys[point]] = [frame.x(across.values[point]), frame.y(up.values[point])];
    const radiusOf = (point) => radii[point] + (view === everything ? 0 : 0.8);
    paintDots(pen, frame, xs, ys, radiusOf);
    paintMarks(pen, frame, xs, ys, radiusOf);
  });
  withTip(host, (x, y) => {
    const point = pointAt(x, y);
    return point >= 0 && describeContig(point);
  });
  const pointAt = (x, y) => nearest(isSelecting() ? xs.map((place, point) => (isInScope(point) ? place : Infinity)) : xs, ys, x, y, 8);
  function selectRegion([x1, y1], [x2, y2], { altKey }) {
    const isWithin = (place, low, high, ...ends) => place >= Math.max(low, Math.min(...ends)) && place <= Math.min(high, Math.max(...ends));
    const isInside = (point) => isWithin(xs[point], frame.left, frame.right, x1, x2) && isWithin(ys[point], frame.top, frame.bottom, y1, y2);
    select(everyPoint.filter((point) => isInScope(point) && isInside(point)), !altKey);
  }
  function click(x, y) {
    const point = pointAt(x, y);
    if (!isSelecting()) choose(bins[contigs.bin[point]] ?? state.chosen);
    else if (point >= 0) select([point], !selection.has(point));
  }
  function look(next, isOnBin = false) {
    [view, followsBin] = [next, isOnBin];
    redraw();
  }
  function lookAtBin() {
    const spans = state.chosen && [across, up].map((axis) => spanOf(pointsOf(state.chosen).map((point) => axis.values[point]), axis.least / 2));
    look(spans ?? everything, Boolean(spans));
  }
  function zoom([x1, y1], [x2, y2]) {
    const part = ({ low, high }, ...shares) => ({ low: low + Math.min(...shares) * (high - low), high: low + Math.max(...shares) * (high - low) });
    const { left, right, top, bottom } = frame;
    const next = [part(view[0], ...[x1, x2].map((x) => (x - left) / (right - left))), part(view[1], ...[y1, y2].map((y) => (bottom - y) / (bottom - top)))];
    if (next.every(({ low, high }, at) => high - low > (everything[at].high - everything[at].low) / 500)) look(next);
  }
  onDragOrClick(host, (...drag) => (isSelecting() ? selectRegion : zoom)(...drag), click);
  host.ondblclick = () => look(everything);
  $("zoom-out").addEventListener("click", host.ondblclick);
  $("zoom-bin").addEventListener("click", lookAtBin);
  on("choose", () => (followsBin ? lookAtBin() : redraw()));
  on("select", redraw);
}

function onDragOrClick(host, dragged, clicked) {
  const brush = host.appendChild(element("div", { className: "brush", hidden: true }));
  let start = null;
  host.onpointerdown = (event) => {
    if (event.button) return;
    start = pointerIn(host, event);
    host.setPointerCapture(event.pointerId);
  };
  host.onpointermove = (event) => {
    if (!start) return;
    const [x, y] = pointerIn(host, event), width = Math.abs(x - start[0]), height = Math.abs(y - start[1]);
    brush.hidden = Math.min(width, height) < 6;
    brush.style = `left:${Math.min(x, start[0])}px;top:${Math.min(y, start[1])}px;width:${width}px;height:${height}px`;
  };
  host.onpointerup = host.onpointercancel = (event) => {
    if (start && event.type === "pointerup") brush.hidden ? clicked(...start) : dragged(start, pointerIn(host, event), event);
    [start, brush.hidden] = [null, true];
  };
}

function showMaps() {
  const logAxis = (values, title, format) => ({
    values: Float32Array.from(values, Math.log10),
    title,
    least: 1,
    ticks: (low, high) => logTicks(low, high).map((value) => [Math.log10(value), format(value)]),
  });
  const gc = { values: contigs.gc, title: "GC content", least: 10, ticks: (...range) => linearTicks(...range).map((value) => [value, `${+value.toFixed(2)}%`]) };
  const shallowest = extreme(contigs.depth.filter((depth) => depth >= 0.01), Math.min, 1e9) % 1e9 || 0.01;
  const depthTitle = sampleNames.length > 1 ? "Depth, summed over the samples" : "Depth";
  const up = sampleNames.length
    ? logAxis(contigs.depth.map((depth) => Math.max(depth, shallowest)), depthTitle, fold)
    : logAxis(contigs.length, "Length", basePairs);
  $("map-composition").hidden = !run.contigs.plane;
  showMap($("map-depth"), gc, up);
  if (run.contigs.plane) {
    const plane = unpack(run.contigs.plane, Uint16Array);
    const axis = (at) => ({ values: plane.subarray(at * pointCount, (at + 1) * pointCount), title: `Composition, axis ${at + 1}`, least: 100, ticks: () => [] });
    showMap($("map-composition"), axis(0), axis(1));
  }
  const { usable } = run.contigs;
  const which = pointCount < usable ? `A sample of ${whole(pointCount)} of the ${whole(usable)} contigs` : `The ${plural(usable, "contig")}`;
  const editable = bins.filter(isEditable).length, cut = editable < run.counts.bins ? ` The page holds ${whole(editable)} of the ${plural(run.counts.bins, "bin")} whole, and can edit only those.` : "";
  $("map-note").textContent = `${which} that could be binned; larger dots are longer.${cut}`;
  $("map-tools").onchange = () => announce("tool");
  showMapTools();
  showMapLegend();
  on("choose tool", showMapTools);
  on("choose select", showMapLegend);
}

function showMapTools() {
  $("map").classList.toggle("selecting", isSelecting());
  $("zoom-bin").disabled = !state.chosen;
  $("scope").options[0].text = state.chosen ? "the chosen bin" : "all contigs";
  $("scope").options[2].hidden = !state.chosen;
  if (!state.chosen && $("scope").value === "all") $("scope").value = "bin";
  $("map-hint").textContent = isSelecting() ? "Click a dot to select it. Hold Alt and drag to deselect." : "Click a dot to choose its bin.";
}

function showMapLegend() {
  const key = (label, ...swatches) => element("span", {}, ...swatches, label);
  const keys = state.chosen
    ? [key(state.chosen.name, swatch(CHOSEN, "circle")), markers && key("with a marker gene", swatch(MARKER, "diamond")), key("other contigs", swatch(FADED, "circle"))]
    : [bins.length && key(bins.length > BIN_COLOURS.length ? "bins (colours repeat)" : "bins", ...BIN_COLOURS.slice(0, 3).map((colour) => swatch(colour, "circle"))), key("not binned", swatch(UNBINNED, "circle"))];
  keys.push(selection.size && key("selected", swatch(SELECTED, "circle")));
  $("map-legend").replaceChildren(...keys.filter(Boolean));
}
