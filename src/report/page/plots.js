// Each plot is drawn at the width of its box, so that its text keeps its size.
const PLOT_HEIGHT = 340;

function linearScale(high, from, to, format) {
  const rough = high / Math.max(2, Math.min(8, Math.abs(to - from) / 80));
  const spacing = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((n) => n >= rough);
  const ticks = Array.from({ length: Math.floor(high / spacing) + 1 }, (_, i) => i * spacing);
  return { from, to, ticks, format: (value) => (value ? format(value) : "0"), at: (v) => from + (v / high) * (to - from) };
}

function logScale(values, from, to) {
  const low = Math.floor(-most(values, (v) => -Math.log10(v)) - 0.05);
  const high = most(values, Math.log10) + 0.25;
  const ticks = Array.from({ length: Math.floor(high) - low + 1 }, (_, i) => 10 ** (low + i));
  const at = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  return { from, to, ticks, format: figure, at, low: 10 ** low, high: 10 ** high };
}

const timeScale = (from, to) => linearScale(profile.step_seconds, from, to, seconds);

function axes(x, y, xTitle, yTitle) {
  const middle = { "text-anchor": "middle" };
  return [
    ...x.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: x.at(tick), x2: x.at(tick), y1: y.to, y2: y.from + 4 }),
      svg("text", { x: x.at(tick), y: y.from + 16, ...middle }, x.format(tick)),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: x.from - 4, x2: x.to, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: x.from - 7, y: y.at(tick) + 4, "text-anchor": "end" }, y.format(tick)),
    ]),
    svg("text", { x: (x.from + x.to) / 2, y: y.from + 34, ...middle }, xTitle),
    svg("text", { transform: `translate(11 ${(y.from + y.to) / 2}) rotate(-90)`, ...middle }, yTitle),
  ];
}

function block(left, right, top, bottom, attributes) {
  return svg("rect", { x: left, y: top, width: right - left, height: Math.max(bottom - top, 1), ...attributes });
}
const markOf = (step) => ({ class: "mark", fill: colourOf(step.operation) });

function strip(width) {
  const x = timeScale(4, width - 18);
  const marks = inOrder.map((step) =>
    linked(block(x.at(step.start), x.at(step.end), 1, 46, markOf(step)), step, () => describe(step)));
  return svg("svg", { height: 68 }, axes(x, { from: 47, to: 47, ticks: [] }, "", ""), marks);
}

function roofLines(x, y) {
  const peak = profile.roofs.flops / 1e9;
  const line = (name, rate) => {
    const start = Math.max(x.low, y.low / rate);
    const [x0, y0, x1, y1] = [x.at(start), y.at(start * rate), x.at(peak / rate), y.at(peak)];
    const turn = `translate(${x0} ${y0}) rotate(${(Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI})`;
    return [
      svg("polyline", { class: "roof", points: `${x0},${y0} ${x1},${y1} ${x.to},${y1}` }),
      svg("text", { x: 14, y: -5, transform: turn }, `${name} ${figure(rate)} GB/s`),
    ];
  };
  return [
    ...line("cache", profile.roofs.cache / 1e9),
    ...line("memory", profile.roofs.memory / 1e9),
    svg("text", { x: x.at(profile.roofs.flops / profile.roofs.cache), y: y.at(peak) - 6 }, `${figure(peak)} GFLOP/s`),
  ];
}

function roofline(width) {
  const steps = profile.steps.filter((step) => step.flops > 0 && step.bytes > 0 && step.mean > 0);
  if (steps.length === 0) return html("p", {}, "No step does arithmetic that can be counted.");
  const intensity = (step) => step.flops / step.bytes;
  const speed = (step) => giga(step.flops, step.mean);
  const { roofs } = profile;
  const ridges = roofs ? [roofs.flops / roofs.cache / 4, (roofs.flops / roofs.memory) * 2] : [];
  const x = logScale([...steps.map(intensity), ...ridges], 58, width - 18);
  const y = logScale([...steps.map(speed), ...(roofs ? [roofs.flops / 1e9] : [])], PLOT_HEIGHT - 40, 8);
  const scale = 14 / Math.sqrt(steps[0].share);
  const marks = steps.map((step) => {
    const place = { cx: x.at(intensity(step)), cy: y.at(speed(step)), r: Math.max(2.5, scale * Math.sqrt(step.share)) };
    return linked(svg("circle", { ...place, ...markOf(step) }), step, () => describe(step));
  });
  const frame = axes(x, y, "operations per byte", "GFLOP/s");
  return svg("svg", { height: PLOT_HEIGHT }, frame, roofs ? roofLines(x, y) : [], marks);
}

function memoryPlan(width) {
  const { buffers, arena_bytes: arena, tile_bytes: tile } = profile.memory;
  if (arena + tile === 0) return html("p", {}, "The plan needs no scratch memory.");
  const x = timeScale(72, width - 18);
  const y = linearScale(arena + tile, PLOT_HEIGHT - 40, 8, bytes);
  const marks = buffers.map((buffer) => {
    const [writer, reader] = [buffer.first_step, buffer.last_step].map(stepNear);
    const [left, right] = [groups.get(writer.group).start, groups.get(reader.group).end].map(x.at);
    const mark = block(left, right, y.at(buffer.offset + buffer.bytes), y.at(buffer.offset), markOf(writer));
    return linked(mark, writer, () => [`${bytes(buffer.bytes)}, until step ${reader.number}`, ...describe(writer)]);
  });
  const band = [block(x.from, x.to, y.to, y.at(arena), { class: "tile" })];
  if (y.at(arena) - y.to > 18) band.push(svg("text", { x: x.from + 6, y: y.to + 14 }, `tile, ${bytes(tile)}`));
  return svg("svg", { height: PLOT_HEIGHT }, axes(x, y, "time in one call", "offset"), tile ? band : [], marks);
}

function drawPlots() {
  if (profile.step_seconds === 0) return;
  for (const [id, plot] of Object.entries({ strip, roofline, memory: memoryPlan })) {
    byId(id).replaceChildren(plot(byId(id).clientWidth));
  }
}
