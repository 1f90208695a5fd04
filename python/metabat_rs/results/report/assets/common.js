// The decoded payload, the chosen bin, and what the charts share. Text enters the page only as text nodes.

const $ = (id) => document.getElementById(id);
const run = JSON.parse($("payload").textContent);

function unpack(text, Type) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Type(bytes.buffer);
}
const unpackNames = (text, end = "\0") => new TextDecoder("utf-8", { ignoreBOM: true }).decode(unpack(text, Uint8Array)).split(end).slice(0, -1);
const unpackFloats = (text) =>
  new Float32Array(Uint32Array.from(unpack(text, Uint16Array), (bits) => bits && (bits + (100 << 10)) << 13).buffer);
const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const extreme = (values, pick, start) => values.reduce((best, value) => pick(best, value), start);

// Okabe and Ito's and Paul Tol's colours, which stay apart under colour blindness; shapes back them up.
const GRADES = {
  near_complete: { label: "Near-complete", colour: "#0b5cad", shape: "circle", rule: "≥\xa090% complete, ≤\xa05% contaminated, ≤\xa03% duplicated" },
  medium: { label: "Medium", colour: "#56b4e9", shape: "circle", rule: "≥\xa050% complete, ≤\xa010% contaminated, ≤\xa05% duplicated" },
  partial: { label: "Partial", colour: "#ddb840", shape: "square", rule: "under 50% complete" },
  mixed: { label: "Mixed", colour: "#c4480a", shape: "triangle", rule: "over 10% contaminated or over 5% duplicated" },
  no_markers: { label: "No markers", colour: "#cc79a7", shape: "diamond", rule: "cannot be judged" },
  eukaryote: { label: "Eukaryote", colour: "#009e73", shape: "diamond", rule: "not judged by prokaryotic markers" },
};
const INK = "#17232f", SOFT = "#5a6978", GRID = "#edf0f4", CHOSEN = "#0b5cad", MARKER = "#f2a200", SELECTED = "#d81b7a";
const FONT = getComputedStyle(document.body).fontFamily;

const sampleNames = unpackNames(run.samples.names);
const bins = run.bins.size.map((_, id) => ({
  id,
  ...Object.fromEntries(Object.entries(run.bins).map(([key, column]) => [key, column[id]])),
}));

const state = Object.assign(new EventTarget(), { chosen: null, order: bins });
const on = (events, listener) => events.split(" ").forEach((event) => state.addEventListener(event, listener));
const announce = (event) => state.dispatchEvent(new Event(event));
function choose(bin) {
  state.chosen = bin ?? null;
  announce("choose");
}

const wholeFormat = new Intl.NumberFormat("en"), roughFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = wholeFormat.format, rough = roughFormat.format;
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (value) => (value === null ? "–" : `${value.toFixed(1)}%`);
const share = (part, total) => (total ? (100 * part) / total : null);
const fold = (depth) => (depth === null ? "–" : `${rough(depth)}×`);
function basePairs(count) {
  const [unit, size] = [["Gb", 1e9], ["Mb", 1e6], ["kb", 1e3]].find(([, size]) => count >= size * 0.9995) ?? ["bp", 1];
  return `${rough(count / size)} ${unit}`;
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
const swatch = (colour, shape = "") => element("i", { className: `swatch ${shape}`, style: `background:${colour}` });
const gradeLabel = (key) => element("span", {}, swatch(GRADES[key].colour, GRADES[key].shape), GRADES[key].label);
function meter(perCent, colour) {
  const style = `background:linear-gradient(90deg,${colour} ${perCent ?? 0}%,#e2e7ed 0)`;
  return element("span", {}, percent(perCent), element("i", { className: "meter", style }));
}

/** Shows `describe(x, y)`, a list of lines or nothing, beside the pointer. */
function withTip(node, describe) {
  const tip = $("tip");
  node.addEventListener("pointerleave", () => (tip.hidden = true));
  node.addEventListener("pointermove", (event) => {
    const lines = describe(...pointerIn(node, event));
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(...lines.map((line) => element("div", {}, line)));
    tip.style.left = "0";
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
  });
  return node;
}
function pointerIn(node, event) {
  const box = node.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** A canvas that fills `host`. Calls `draw(pen, width, height)` now, on a resize and through the result. */
function canvasIn(host, label, draw) {
  const canvas = host.appendChild(element("canvas", { role: "img", ariaLabel: label }));
  let drawnWidth;
  function redraw() {
    const { clientWidth: width, clientHeight: height } = host;
    if (!width) return;
    drawnWidth = width;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `12px ${FONT}`, textBaseline: "middle" });
    draw(pen, width, height);
  }
  new ResizeObserver(() => host.clientWidth !== drawnWidth && redraw()).observe(host);
  redraw();
  return redraw;
}

function write(pen, text, x, y, align, colour = SOFT, angle = 0) {
  pen.save();
  Object.assign(pen, { textAlign: align, fillStyle: colour });
  pen.translate(x, y);
  pen.rotate(angle);
  pen.fillText(text, 0, 0);
  pen.restore();
}

function linearTicks(low, high) {
  const least = (high - low) / 7, power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const first = Math.ceil(low / step);
  return upTo(Math.floor(high / step) - first + 1).map((at) => (first + at) * step);
}

/** Round values between 10^low and 10^high. */
function logTicks(low, high) {
  if (high - low < 0.8) return linearTicks(10 ** low, 10 ** high);
  const factors = high - low > 4 ? [1] : high - low > 2 ? [1, 3] : [1, 2, 5];
  return upTo(Math.ceil(high) - Math.floor(low) + 1)
    .flatMap((at) => factors.map((factor) => factor * 10 ** (Math.floor(low) + at)))
    .filter((value) => value >= 10 ** low && value <= 10 ** high);
}

/** Draws the grid and labels of two axes, each {low, high, title, ticks: [[position, text]]}. */
function drawAxes(pen, width, height, across, up) {
  const left = up.ticks.length ? 76 : 28, right = width - 14, top = 6, bottom = height - 42;
  const x = (value) => left + ((value - across.low) / (across.high - across.low)) * (right - left);
  const y = (value) => bottom - ((value - up.low) / (up.high - up.low)) * (bottom - top);
  pen.fillStyle = GRID;
  for (const [value, text] of across.ticks) {
    pen.fillRect(Math.round(x(value)), top, 1, bottom - top);
    write(pen, text, x(value), bottom + 13, "center");
  }
  for (const [value, text] of up.ticks) {
    pen.fillRect(left, Math.round(y(value)), right - left, 1);
    write(pen, text, left - 7, y(value), "right");
  }
  pen.strokeStyle = "#cbd4de";
  pen.strokeRect(left + 0.5, top + 0.5, right - left, bottom - top);
  write(pen, across.title, (left + right) / 2, height - 9, "center", INK);
  write(pen, up.title, 9, (top + bottom) / 2, "center", INK, -Math.PI / 2);
  return { x, y, left, right, top, bottom };
}

function drawMark(pen, shape, x, y, radius, fill, edge) {
  const corners = { square: [4, Math.PI / 4, 1.2], diamond: [4, 0, 1.3], triangle: [3, -Math.PI / 2, 1.35] }[shape];
  pen.beginPath();
  if (!corners) pen.arc(x, y, radius, 0, 2 * Math.PI);
  for (let corner = 0; corners && corner < corners[0]; corner++) {
    const angle = corners[1] + (2 * Math.PI * corner) / corners[0];
    pen.lineTo(x + corners[2] * radius * Math.cos(angle), y + corners[2] * radius * Math.sin(angle));
  }
  pen.closePath();
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge });
  pen.fill();
  pen.stroke();
}

/** The index of the point nearest to (x, y), or -1 if none is within `reach`. */
function nearest(xs, ys, x, y, reach) {
  let best = -1, least = reach * reach;
  for (let at = 0; at < xs.length; at++) {
    const distance = (xs[at] - x) ** 2 + (ys[at] - y) ** 2;
    if (distance < least) [best, least] = [at, distance];
  }
  return best;
}
