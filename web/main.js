import { element, legendItems, samples, tooltipContent } from './details.js';
import { FlameGraph } from './flame.js';
import { Tree } from './tree.js';

/** @import { Box, EventData, ReportData } from './tree.js' */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {ReportData} */
const report = JSON.parse(byId('data').textContent ?? '');
/** @type {EventData} */
const noEvent = {
  name: '',
  sampling: 'nothing',
  quality: '',
  split: '',
  findings: '',
  nodes: 1,
  stacks: [],
};
const events = report.events.length > 0 ? report.events : [noEvent];
const trees = events.map((event) => new Tree(report, event));
const lowerLabels = report.labels.map((label) => label.toLowerCase());

const canvas = /** @type {HTMLCanvasElement} */ (byId('graph'));
const searchField = /** @type {HTMLInputElement} */ (byId('search'));
const tooltip = byId('tooltip');
const graph = new FlameGraph(byId('scroller'), byId('extent'), canvas, trees[0].root);

/** @param {Box} box */
function zoom(box) {
  hover(undefined);
  graph.zoomTo(box);
  byId('reset').toggleAttribute('disabled', !box.parent);
  byId('zoomed').textContent = `${box.text}: ${samples(box.total, box.tree.root.total)}`;
}

function search() {
  const { tree } = graph.focus;
  const wanted = searchField.value.trim().toLowerCase();
  graph.marked = wanted ? lowerLabels.map((label) => label.includes(wanted)) : undefined;
  const weight = graph.marked ? tree.weightHolding(graph.marked) : 0;
  const found = weight > 0 ? `In ${samples(weight, tree.root.total)}` : 'No match';
  byId('matches').textContent = wanted ? found : '';
  graph.draw();
}

/** @param {number} index */
function showEvent(index) {
  for (const part of /** @type {const} */ (['sampling', 'quality', 'split', 'findings'])) {
    byId(part).textContent = events[index][part];
  }
  byId('waste').hidden = !events[index].findings;
  [...byId('events').children].forEach((button, i) => {
    button.setAttribute('aria-pressed', String(i === index));
  });
  zoom(trees[index].root);
  search();
}

/** @param {Box | undefined} box */
function hover(box) {
  if (box === graph.hovered) return;
  graph.hovered = box;
  tooltip.hidden = !box;
  canvas.style.cursor = box ? 'pointer' : '';
  if (box) tooltip.replaceChildren(...tooltipContent(box));
  graph.draw();
}

/** @param {MouseEvent} event */
function moveTooltip({ clientX, clientY }) {
  const gap = 14;
  // Measured at the left edge, where the window does not squeeze it.
  tooltip.style.left = '0';
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsBelow = clientY + gap + height < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(clientX + gap, innerWidth - width - gap))}px`;
  tooltip.style.top = `${Math.max(0, fitsBelow ? clientY + gap : clientY - gap - height)}px`;
}

/**
 * @param {Box} box
 * @param {string} key
 */
function neighbour(box, key) {
  const siblings = box.parent?.children ?? [];
  if (key === 'ArrowUp') return box.parent;
  if (key === 'ArrowDown') return [...box.children].sort((a, b) => b.total - a.total).at(0);
  if (key === 'ArrowLeft') return siblings[siblings.indexOf(box) - 1];
  if (key === 'ArrowRight') return siblings[siblings.indexOf(box) + 1];
  return undefined;
}

function showHeader() {
  document.title = `${report.title} · jitsight`;
  byId('title').textContent = report.title;
  for (const line of report.run) byId('run').append(element('p', line));
  for (const [code, message] of report.warnings) {
    byId('warnings').append(element('li', element('b', code), message));
  }
  report.events.forEach(({ name }, index) => {
    const button = byId('events').appendChild(element('button', name));
    button.addEventListener('click', () => showEvent(index));
  });
  byId('legend').append(...legendItems());
}

canvas.addEventListener('mousemove', (event) => {
  hover(graph.boxAt(event));
  moveTooltip(event);
});
canvas.addEventListener('mouseleave', () => hover(undefined));
byId('scroller').addEventListener('scroll', () => hover(undefined));
canvas.addEventListener('click', (event) => zoom(graph.boxAt(event) ?? graph.focus));
canvas.addEventListener('keydown', (event) => {
  const box = neighbour(graph.focus, event.key);
  if (!box) return;
  event.preventDefault();
  zoom(box);
});
searchField.addEventListener('input', search);
byId('reset').addEventListener('click', () => zoom(graph.focus.tree.root));
document.addEventListener('keydown', (event) => {
  if (event.target === searchField) return;
  if (event.key === 'Escape') zoom(graph.focus.tree.root);
  // The browser's own search cannot see into a canvas.
  if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    searchField.focus();
    searchField.select();
  }
});

showHeader();
showEvent(0);
