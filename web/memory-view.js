// The process's resident memory over time, by part.
import { page } from './data.js';
import { byId, element, fill, link, swatch, withAttributes } from './dom.js';
import { tableCard } from './findings-view.js';
import { amount, duration } from './words.js';

/** @import { MemoryData } from './data.js' */

const size = (/** @type {number} */ bytes) => amount(bytes, 'bytes');
const sum = (/** @type {number[]} */ numbers) => numbers.reduce((all, one) => all + one, 0);

/** Each part is a shape that reaches down to the axis, behind those that lie below it. @param {MemoryData} memory */
function chart({ limit, parts, points }) {
  const peak = Math.max(1, ...points.map(([, bytes]) => sum(bytes)));
  const showsLimit = limit > 0 && limit < 2 * peak;
  const top = showsLimit ? Math.max(limit, peak) : peak;
  const [start, end] = [points[0][0], points[points.length - 1][0]];
  const across = end > start ? points.map(([time, bytes]) => ({ x: (time - start) / (end - start), bytes })) : [0, 1].map((x) => ({ x, bytes: points[0][1] }));
  const layers = parts.map((name, part) => {
    const edge = across.map(({ x, bytes }) => `${100 * x}% ${100 - (100 * sum(bytes.slice(0, part + 1))) / top}%`);
    const title = `${name}: from ${size(across[0].bytes[part])} to ${size(across[across.length - 1].bytes[part])}`;
    return withAttributes(element(`div.layer.memory-${part}`), { title, style: `clip-path: polygon(0 100%, ${edge}, 100% 100%)` });
  });
  const line = showsLimit && withAttributes(element('div.limit', `the cgroup's limit, ${size(limit)}`), { style: `top: ${100 - (100 * limit) / top}%` });
  return element(
    'section.card',
    element('h3', 'Resident memory over time'),
    element('p.axis.muted', size(top)),
    withAttributes(element('div.chart', layers.reverse(), line), { role: 'img', 'aria-label': 'The parts of the table below, over time' }),
    element('p.axis.muted', element('span', duration(start)), element('span', duration(end))),
    element('p.tags', parts.map((name, part) => element('span.tag', swatch(`memory-${part}`), name)).reverse()),
  );
}

export function memoryView() {
  const memory = /** @type {MemoryData} */ (page.memory);
  const graphs = page.events.filter(({ name }) => name.startsWith('native-'))
    .map(({ name }) => link({ view: 'flame', event: name, zoom: '' }, `The flame graph of ${name}`));
  fill(byId('memory'), element('div.column', chart(memory), tableCard(memory.table), element('p.tags', graphs)));
  return () => {};
}
