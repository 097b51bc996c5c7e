// Names come from a model file. They reach the page only as text nodes, never as markup.
const profile = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const most = (items, value) => items.reduce((best, item) => Math.max(best, value(item)), -Infinity);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const figure = (value) => (value >= 999.5 ? value.toFixed(0) : String(Number(value.toPrecision(3))));
function withUnit(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; ++unit) value /= 1000;
  return `${figure(value)} ${units[unit]}`;
}
const seconds = (value) => withUnit(value * 1e9, ["ns", "µs", "ms", "s"]);
const bytes = (value) => withUnit(value, ["B", "kB", "MB", "GB"]);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const giga = (amount, time) => (amount > 0 && time > 0 ? amount / time / 1e9 : 0);
const orDash = (format) => (value) => (value > 0 ? format(value) : "–");
const nameOf = (node) => node.name || node.output;

// The steps end to end in the plan's order, each as long as its part of one call.
const inOrder = [...profile.steps].sort((a, b) => a.number - b.number);
const groups = new Map();
inOrder.reduce((start, step) => {
  Object.assign(step, { start, end: start + step.share * profile.step_seconds });
  groups.set(step.group, { start: groups.get(step.group)?.start ?? start, end: step.end });
  return step.end;
}, 0);
// A GPU reports a fused group as one of its steps, and an If or a Loop not at all. The nearest then stands in.
const numbered = new Map(inOrder.map((step) => [step.number, step]));
const stepNear = (number) =>
  numbered.get(number) ?? inOrder.findLast((step) => step.group <= number) ?? inOrder[0];

// The operations that take most time get colours of their own.
const PALETTE = ["#3b7dd8", "#ee8a2e", "#36a580", "#d4577f", "#8b6bd1", "#c9ab1e", "#3fb0cf"];
const OTHER = "#97a0ac";
const shares = new Map();
for (const step of inOrder) shares.set(step.operation, (shares.get(step.operation) ?? 0) + step.share);
const operations = [...shares.keys()].sort((a, b) => shares.get(b) - shares.get(a));
const colourOf = (operation) => PALETTE[operations.indexOf(operation)] ?? OTHER;
const swatch = (operation) => html("span", { class: "swatch", style: `background:${colourOf(operation)}` });

function describe(step) {
  const SHOWN = 8;
  const rates = [[step.flops, "GFLOP/s"], [step.bytes, "GB/s"]]
    .filter(([amount]) => amount > 0)
    .map(([amount, unit]) => `${figure(giga(amount, step.mean))} ${unit}`);
  return [
    `Step ${step.number}: ${step.operation}`,
    [seconds(step.mean), percent(step.share), ...rates].join(" · "),
    ...step.nodes.slice(0, SHOWN).map((node) => `${node.op_type} ${nameOf(node)}`),
    ...(step.nodes.length > SHOWN ? [`and ${step.nodes.length - SHOWN} more`] : []),
  ];
}

// Pointing at anything that stands for a step lights all else that does.
function linked(element, step, lines) {
  const tip = byId("tip");
  const light = (on) =>
    document.querySelectorAll(`[data-step="${step.number}"]`).forEach((other) => other.classList.toggle("lit", on));
  element.dataset.step = step.number;
  element.onpointerenter = () => {
    light(true);
    tip.hidden = !lines;
    if (lines) tip.replaceChildren(...lines().map((line) => html("div", {}, line)));
  };
  element.onpointermove = ({ clientX, clientY }) => {
    tip.style.left = `${Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(0, Math.min(clientY + 14, innerHeight - tip.offsetHeight - 4))}px`;
  };
  element.onpointerleave = () => {
    light(false);
    tip.hidden = true;
  };
  return element;
}
