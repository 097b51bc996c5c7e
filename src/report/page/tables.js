// A column has a title, a value to sort by, and a way to show that value.
function table(id, entries, columns, decorate = (row) => row) {
  const rows = new Map(entries.map((entry) => {
    const cells = columns.map(({ value, show = String, kind = "" }) => html("td", { class: kind }, show(value(entry), entry)));
    return [entry, decorate(html("tr", {}, cells), entry)];
  }));
  const body = html("tbody", {}, [...rows.values()]);
  const headings = columns.map(({ title, value, kind = "", rising = kind !== "" }) => {
    const heading = html("th", { class: kind }, html("button", {}, title));
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const up = before ? before === "descending" : rising;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", up ? "ascending" : "descending");
      const order = (a, b) => ((value(a) > value(b)) - (value(a) < value(b))) * (up ? 1 : -1);
      for (const entry of [...entries].sort(order)) body.append(rows.get(entry));
    };
    return heading;
  });
  headings[0].setAttribute("aria-sort", "descending");
  byId(id).append(html("thead", {}, html("tr", {}, headings)), body);
  return rows;
}

function shareColumn(entries, colour) {
  const bar = (share, entry) => html("i", { style: `width:${(100 * share) / entries[0].share}%;background:${colour(entry)}` });
  const show = (share, entry) => [html("span", { class: "share" }, bar(share, entry)), html("span", {}, percent(share))];
  return { title: "share", value: (entry) => entry.share, show };
}

const rate = orDash((value) => (value < 0.01 ? "<0.01" : figure(value)));
const rateColumns = (time) => [
  { title: "GFLOP/s", value: (entry) => giga(entry.flops, time(entry)), show: rate },
  { title: "GB/s", value: (entry) => giga(entry.bytes, time(entry)), show: rate },
];

function drawTables() {
  const nodes = (_, step) => step.nodes.flatMap((node, i) => [`${i ? ", " : ""}${node.op_type} `, html("span", {}, nameOf(node))]);
  const rows = table("steps", profile.steps, [
    shareColumn(profile.steps, (step) => colourOf(step.operation)),
    { title: "mean", value: (step) => step.mean, show: seconds },
    { title: "±", value: (step) => step.error, show: orDash(seconds) },
    { title: "calls", value: (step) => step.calls },
    ...rateColumns((step) => step.mean),
    { title: "step", value: (step) => step.number, rising: true },
    { title: "operation", kind: "word", value: (step) => step.operation },
    { title: "from", kind: "names", value: (step) => step.nodes[0]?.position ?? -1, show: nodes },
  ], (row, step) => linked(row, step));
  byId("filter").oninput = ({ target }) => {
    for (const row of rows.values()) row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase());
  };
  table("operators", profile.operators, [
    shareColumn(profile.operators, () => OTHER),
    { title: "per call", value: (total) => total.seconds, show: seconds },
    { title: "steps", value: (total) => total.steps },
    ...rateColumns((total) => total.seconds),
    { title: "operators", kind: "names", value: (total) => total.op_types },
  ]);
}

function drawSummary() {
  const { call, memory } = profile;
  const flops = sum(profile.operators, (total) => total.flops);
  document.title = `${profile.title} · Kaon profile`;
  byId("title").append(profile.title);
  byId("setting").append(`Kaon profile · ${profile.device} · ${profile.isa} · ${call.calls} call${call.calls === 1 ? "" : "s"}`);
  const figures = [
    ["a call", seconds(call.mean), call.error > 0 ? `± ${seconds(call.error)}` : ""],
    ["its steps", seconds(profile.step_seconds), `in ${profile.steps.length}`],
    ["operations", withUnit(flops, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"]), `at ${figure(giga(flops, call.mean))} GFLOP/s`],
    ["planned scratch", bytes(memory.arena_bytes + memory.tile_bytes), ""],
  ];
  for (const [name, value, aside] of figures) {
    byId("figures").append(html("div", {}, html("dt", {}, name), html("dd", {}, `${value} `, html("small", {}, aside))));
  }
  for (const operation of operations) {
    byId("legend").append(html("li", {}, swatch(operation), `${operation} `, html("small", {}, percent(shares.get(operation)))));
  }
}

drawSummary();
drawTables();
drawPlots();
addEventListener("resize", drawPlots);
