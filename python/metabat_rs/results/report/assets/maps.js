// The two maps of the contigs.

const BIN_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc6677", "#332288", "#56b4e9", "#d55e00", "#999933", "#882255", "#44aa99", "#aa4499", "#117733"];
const UNBINNED = "#b4bec9", FADED = "#c3cbd5";

const contigs = {
  bin: unpack(run.contigs.bin, Int16Array),
  reason: unpack(run.contigs.reason, Uint8Array),
  length: unpack(run.contigs.length, Uint32Array),
  gc: Float32Array.from(unpack(run.contigs.gc, Uint16Array), (value) => value / 100),
  depth: unpackFloats(run.contigs.depth),
  names: unpackNames(run.contigs.names),
};
const pointCount = contigs.bin.length;

const markers = run.markers && {
  families: run.markers.families,
  copies: unpack(run.markers.copies, Uint8Array),
  family: unpack(run.markers.family, Uint8Array),
  firstHit: [0],
};
if (markers) unpack(run.markers.hits, Uint16Array).forEach((hits, point) => markers.firstHit.push(markers.firstHit[point] + hits));
const familiesOn = (point) => (markers ? markers.family.subarray(markers.firstHit[point], markers.firstHit[point + 1]) : []);

function describeContig(point) {
  const reason = run.reasons[contigs.reason[point]], lost = run.bases.find((part) => part.key === reason);
  const home = bins[contigs.bin[point]]?.name ?? (lost ? `Not binned: ${lost.what}` : "In one of the smallest bins");
  const facts = [basePairs(contigs.length[point]), `GC ${percent(contigs.gc[point])}`];
  if (sampleNames.length) facts.push(fold(contigs.depth[point]));
  const found = Array.from(familiesOn(point), (family) => markers.families[family][0]);
  const listed = found.slice(0, 8).join(", ") + (found.length > 8 ? ` and ${found.length - 8} more` : "");
  return [contigs.names[point], home, facts.join(" · "), ...(found.length ? [`Markers: ${listed}`] : [])];
}

/** The range of the binned contigs and of all but the farthest unbinned ones, with a margin. */
function span(values, least) {
  const sorted = values.slice().sort(), cut = Math.floor(values.length / 500);
  let low = sorted[cut], high = sorted[sorted.length - 1 - cut];
  values.forEach((value, point) => {
    if (contigs.bin[point] >= 0) [low, high] = [Math.min(low, value), Math.max(high, value)];
  });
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

function paintChosen(pen, frame, xs, ys, radiusOf) {
  const own = upTo(pointCount).filter((point) => contigs.bin[point] === state.chosen.id);
  pen.beginPath();
  pen.rect(frame.left, frame.top, frame.right - frame.left, frame.bottom - frame.top);
  pen.clip();
  pen.lineWidth = 0.7;
  for (const point of own) drawMark(pen, "circle", xs[point], ys[point], radiusOf(point) + 1.3, `${CHOSEN}cc`, "#fff9");
  for (const point of own) if (familiesOn(point).length) drawMark(pen, "diamond", xs[point], ys[point], 3.4, MARKER, INK);
}

/** Each axis is {values, title, least (the narrowest range shown), ticks(low, high)}. */
function showMap(host, across, up) {
  const everything = [span(across.values, across.least), span(up.values, up.least)];
  const xs = new Float32Array(pointCount), ys = new Float32Array(pointCount);
  const dot = Math.min(2.4, Math.max(0.55, 16 / pointCount ** 0.29));
  const radii = Float32Array.from(contigs.length, (length) => Math.min(7, dot * Math.max(0.8, (length / 4000) ** 0.27)));
  let view = everything, frame;
  const redraw = canvasIn(host, `Contigs: ${up.title} against ${across.title}`, (pen, width, height) => {
    const [xAxis, yAxis] = [across, up].map((axis, at) => ({ ...view[at], title: axis.title, ticks: axis.ticks(view[at].low, view[at].high) }));
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, width, height);
    frame = drawAxes(pen, width, height, xAxis, yAxis);
    for (let point = 0; point < pointCount; point++) [xs[point], ys[point]] = [frame.x(across.values[point]), frame.y(up.values[point])];
    const radiusOf = (point) => radii[point] + (view === everything ? 0 : 0.8);
    paintDots(pen, frame, xs, ys, radiusOf);
    if (state.chosen) paintChosen(pen, frame, xs, ys, radiusOf);
  });
  withTip(host, (x, y) => {
    const point = nearest(xs, ys, x, y, 8);
    return point >= 0 && describeContig(point);
  });
  function zoom([x1, y1], [x2, y2]) {
    const part = ({ low, high }, ...shares) => ({ low: low + Math.min(...shares) * (high - low), high: low + Math.max(...shares) * (high - low) });
    const { left, right, top, bottom } = frame;
    const next = [part(view[0], ...[x1, x2].map((x) => (x - left) / (right - left))), part(view[1], ...[y1, y2].map((y) => (bottom - y) / (bottom - top)))];
    if (next.every(({ low, high }, at) => high - low > (everything[at].high - everything[at].low) / 500)) view = next;
    redraw();
  }
  onDragOrClick(host, zoom, (x, y) => choose(bins[contigs.bin[nearest(xs, ys, x, y, 8)]] ?? state.chosen));
  host.ondblclick = () => {
    view = everything;
    redraw();
  };
  on("choose", redraw);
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
    if (start && event.type === "pointerup") brush.hidden ? clicked(...start) : dragged(start, pointerIn(host, event));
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
  $("map-note").textContent = `${which} that could be binned; larger dots are longer. Drag to zoom, double-click to zoom out.`;
  showMapLegend();
  on("choose", showMapLegend);
}

function showMapLegend() {
  const key = (label, ...swatches) => element("span", {}, ...swatches, label);
  const keys = state.chosen
    ? [key(state.chosen.name, swatch(CHOSEN, "circle")), markers && key("with a marker gene", swatch(MARKER, "diamond")), key("other contigs", swatch(FADED, "circle"))]
    : [bins.length && key(bins.length > BIN_COLOURS.length ? "bins (colours repeat)" : "bins", ...BIN_COLOURS.slice(0, 3).map((colour) => swatch(colour, "circle"))), key("not binned", swatch(UNBINNED, "circle"))];
  $("map-legend").replaceChildren(...keys.filter(Boolean));
}
