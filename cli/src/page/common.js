// What the charts share. Users' text only ever enters the page as text nodes.

const { isTimed, metrics, encodes } = JSON.parse(document.getElementById('data').textContent);
const INK = '#1c2430', QUIET = '#5b6675', GRID = '#e6e9ee';
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];

const colourOf = (encode, opacity = 1) => `rgb(${encode.colour.join(' ')} / ${opacity})`;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const short = value => String(+value.toFixed(Math.abs(value) < 10 ? 4 : 2));
const directionOf = metric => metric.better ? `${metric.better} is better` : '';

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
const chipOf = encode => element('span', { class: 'chip', style: `--colour:${colourOf(encode)}` }, encodes.indexOf(encode) + 1);

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 5, 10].find(factor => factor * decade >= least * 0.999999);
}

function ticks(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, count) => (first + count) * step);
}

// A range with some room at both ends.
function padded(low, high) {
  const room = 0.07 * Math.max(high - low, Math.abs(high) / 100, 0.01);
  return [low - room, high + room];
}

// Charts are drawn for the width that they have, on screen and on paper.
function keepDrawn(box, draw) {
  let width;
  const update = () => width !== (width = box.clientWidth) && draw();
  update();
  new ResizeObserver(update).observe(box);
  matchMedia('print').addEventListener('change', update);
}
