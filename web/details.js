// The words beside the graph. Names from the profiled program only ever become text nodes.

/** @import { Box } from './tree.js' */

/** @type {Record<string, string>} */
const kindMeanings = {
  interpreted: 'Java code in the interpreter',
  c1: 'Java code from the quick compiler',
  c2: 'Java code from the optimising compiler',
  compiled: 'Java code from either compiler, as Linux perf saw it',
  inlined: 'Java code compiled into its caller',
  stub: "The JVM's generated helper code",
  native: 'Native methods and libraries',
  vm: 'The JVM itself',
  kernel: 'The Linux kernel',
};

/** @type {Record<string, string>} */
const trustMeanings = {
  reported: "as the compiler's debug records report it",
  coarse: 'from debug records at safepoints only, and may be wrong',
  repaired: 'moved here from an inlined method that cannot make this access',
  doubtful: 'on a line that cannot make this access, so a nearby line made it',
};

/**
 * @param {string} tag
 * @param {(string | Node)[]} content
 */
export function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

/**
 * Never rounds to none or to all.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const text = `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
  if (text === '0.0%' && part > 0) return '<0.1%';
  return text === '100.0%' && part < whole ? '>99.9%' : text;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function samples(part, whole) {
  return `${part.toLocaleString('en')} sample${part === 1 ? '' : 's'} (${percent(part, whole)})`;
}

/** @param {string} kind */
function swatch(kind) {
  const made = element('i');
  made.className = 'swatch';
  made.style.background = `var(--kind-${kind})`;
  return made;
}

export function legendItems() {
  return Object.entries(kindMeanings).map(([kind, title]) =>
    Object.assign(element('li', swatch(kind), kind), { title }),
  );
}

/** @param {Box} box */
export function tooltipContent(box) {
  const all = box.tree.root.total;
  const kinds = box.mix('kinds').filter(([kind]) => kind in kindMeanings);
  const doubts = box.mix('trusts').filter(([trust]) => trust in trustMeanings);
  const kindParts = kinds.flatMap(([kind, weight]) => [
    swatch(kind),
    element('span', weight === box.total ? kind : `${kind} ${percent(weight, box.total)}`),
  ]);
  const notes = doubts.map(([trust, weight]) => {
    const note = `${percent(weight, box.total)} of it is ${trustMeanings[trust]}.`;
    return Object.assign(element('div', note), { className: 'note' });
  });
  return [
    element('b', box.text),
    element('div', `${samples(box.total, all)}, self ${percent(box.self, all)}`),
    element('div', ...kindParts),
    ...notes,
  ];
}
