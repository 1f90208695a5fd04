// Bins by samples.

// Lightness falls steadily along the ramp, so it reads the same without colour.
const RAMP = [[250, 251, 238], [203, 233, 196], [112, 197, 192], [40, 143, 188], [30, 78, 156], [12, 30, 82]];

function rampColour(level) {
  const place = Math.min(Math.max(level, 0), 1) * (RAMP.length - 1), at = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[at].map((value, channel) => value + (place - at) * (RAMP[at + 1][channel] - value));
}

/** `subject` has the words for what is drawn, and its `abundance(bin, sample, depth)`. */
function showHeatMap(subject) {
  const { noun } = subject;
  const host = $("heat-plot"), samples = sampleNames.length, depths = unpackFloats(run.samples.depth);
  const drawn = bins.slice(0, depths.length / samples);
  const depth = (bin, sample) => depths[bin.id * samples + sample];
  const abundance = (bin, sample) => subject.abundance(bin, sample, depth(bin, sample));
  const everySample = upTo(samples);
  const peaks = drawn.map((bin) => everySample.reduce((best, sample) => (abundance(bin, sample) > abundance(bin, best) ? sample : best)));
  const peak = (bin) => abundance(bin, peaks[bin.id]);
  const byPattern = drawn.slice().sort((a, b) => !peak(a) - !peak(b) || peaks[a.id] - peaks[b.id] || peak(b) - peak(a));
  const measures = {
    abundance: { value: abundance, format: (value) => `${rough(value)}%`, note: subject.note },
    depth: { value: depth, format: fold, note: `Each ${noun}'s mean depth in each sample.` },
    peak: { value: (bin, sample) => share(abundance(bin, sample), peak(bin)) ?? 0, format: (value) => `${rough(value)}%`, linear: true, note: `Relative abundance, as a share of that in the ${noun}'s best sample.` },
  };
  const rowHeight = Math.min(34, Math.max(440 / samples, 1)), top = 44, gridHeight = rowHeight * samples;
  host.style.height = `${top + gridHeight + 48}px`;
  let order, left, cellWidth;

  const redraw = canvasIn(host, `Heat map of the ${noun}s by the samples`, (pen, width) => {
    const measure = measures[$("heat-measure").value];
    const cut = drawn.length < run.counts.bins || samples < run.counts.samples;
    $("heat-note").textContent = measure.note + (cut ? ` Shown: the ${subject.first} ${plural(drawn.length, noun)} in ${plural(samples, "sample")}; abundance.tsv has all.` : "");
    order = $("heat-order").value === "pattern" ? byPattern : state.order.filter((bin) => bin.id < drawn.length);
    const labels = sampleNames.map((name) => (name.length > 28 ? `${name.slice(0, 12)}…${name.slice(-14)}` : name));
    left = 12 + extreme(labels.map((label) => pen.measureText(label).width), Math.max, 20);
    cellWidth = Math.min(120, (width - left) / order.length);
    if (!order.length) return;

    const scale = colourScale(measure, extreme(drawn.map((bin) => extreme(everySample.map((sample) => measure.value(bin, sample)), Math.max, 0)), Math.max, 1e-6));
    const image = new ImageData(order.length, samples);
    image.data.fill(255);
    order.forEach((bin, column) => everySample.forEach((row) => image.data.set(rampColour(scale.level(measure.value(bin, row))), 4 * (row * order.length + column))));
    const tile = element("canvas", { width: order.length, height: samples }), gridWidth = cellWidth * order.length;
    tile.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = cellWidth < 1;
    pen.drawImage(tile, left, top, gridWidth, gridHeight);

    pen.fillStyle = "#fff";
    if (cellWidth >= 7) order.forEach((_, column) => pen.fillRect(Math.round(left + column * cellWidth), top, 1, gridHeight));
    if (rowHeight >= 7) everySample.forEach((row) => pen.fillRect(left, Math.round(top + row * rowHeight), gridWidth, 1));
    labels.forEach((label, row) => row % Math.ceil(15 / rowHeight) || write(pen, label, left - 8, top + (row + 0.5) * rowHeight, "right", INK));
    const centre = (column) => left + (column + 0.5) * cellWidth;
    if (cellWidth >= 11) {
      pen.font = `${Math.min(12, cellWidth - 2)}px ${FONT}`;
      order.forEach((bin, column) => write(pen, bin.id + 1, centre(column), top + gridHeight + (cellWidth > 24 ? 13 : 6), cellWidth > 24 ? "center" : "right", SOFT, cellWidth > 24 ? 0 : -Math.PI / 2));
      pen.font = `12px ${FONT}`;
    }
    if (cellWidth >= 56 && rowHeight >= 18) {
      order.forEach((bin, column) => everySample.forEach((row) => {
        const value = measure.value(bin, row);
        write(pen, measure.format(+value.toFixed(2)), centre(column), top + (row + 0.5) * rowHeight + 1, "center", scale.level(value) > 0.56 ? "#fff" : INK);
      }));
    }
    write(pen, cellWidth >= 11 ? `${noun[0].toUpperCase()}${noun.slice(1)} number` : `${plural(order.length, noun)}; point at one for its name`, left + gridWidth / 2, top + gridHeight + (cellWidth >= 11 ? 38 : 18), "center", INK);
    drawColourKey(pen, left, scale, measure.format);
    const column = order.indexOf(state.chosen), half = Math.max(cellWidth, 4) / 2;
    Object.assign(pen, { strokeStyle: MARKER, lineWidth: 2.5 });
    if (column >= 0) pen.strokeRect(centre(column) - half, top - 1, 2 * half, gridHeight + 2);
  });

  const binAt = (x, y) => (y >= top && y < top + gridHeight ? order[Math.floor((x - left) / cellWidth)] : undefined);
  withTip(host, (x, y) => {
    const bin = binAt(x, y), sample = Math.floor((y - top) / rowHeight);
    return bin && [bin.name, sampleNames[sample], `depth ${fold(depth(bin, sample))}, ${rough(abundance(bin, sample))}% of ${subject.whole}`];
  });
  host.onclick = (event) => choose(binAt(...pointerIn(host, event)));
  $("heat-measure").onchange = $("heat-order").onchange = redraw;
  on("choose", redraw);
  on("order", () => $("heat-order").value === "table" && redraw());
}

/** Maps values to 0..1: evenly up to 100, or over the three decades below the highest. */
function colourScale(measure, highest) {
  if (measure.linear) return { level: (value) => value / 100, ticks: [0, 25, 50, 75, 100] };
  const high = Math.log10(highest), low = high - 3;
  const ticks = upTo(3).map((at) => 10 ** (Math.ceil(low) + at));
  return { level: (value) => (Math.log10(value) - low) / 3, ticks };
}

function drawColourKey(pen, left, scale, format) {
  const width = 240, gradient = pen.createLinearGradient(left, 0, left + width, 0);
  RAMP.forEach((colour, at) => gradient.addColorStop(at / (RAMP.length - 1), `rgb(${colour})`));
  pen.fillStyle = gradient;
  pen.fillRect(left, 4, width, 10);
  pen.fillStyle = SOFT;
  for (const value of scale.ticks) {
    const x = Math.round(left + scale.level(value) * width);
    pen.fillRect(x, 14, 1, 4);
    write(pen, format(value), x, 27, "center");
  }
}
