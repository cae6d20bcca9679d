// The differential flame graph, and the methods that changed. The command has judged what is noise.
import { Box } from './boxes.js';
import { Unpacker, page } from './data.js';
import { byId, choices, element, fill, swatch } from './dom.js';
import { tableCard } from './findings-view.js';
import { flamePane } from './flame-pane.js';
import { currentDiff } from './selection.js';
import { Tree, Weights, remembered } from './stacks.js';
import { state } from './state.js';
import { warningList } from './summary-view.js';
import { amount, percent } from './words.js';

/** @import { DiffData } from './data.js' */
/** @import { Style } from './flame-pane.js' */

/** From this change of a share on, the colour is the strong one. */
const largeChange = 0.05;

const changesOf = remembered((/** @type {DiffData} */ diff) => {
  const tree = new Tree(diff);
  const columns = Array.from({ length: 4 }, () => new Float64Array(tree.size));
  const numbers = new Unpacker(diff.changes);
  for (let node = 0; node < tree.size; ++node) for (const column of columns) column[node] = numbers.next();
  const [before, after, noise, significant] = columns;
  return { roots: [before, after].map((self) => new Box(new Weights(tree, self), false)), noise, significant };
});

/** The tree is by label, so a box is one node. @param {Box} box */
function changeOf({ nodes: [node] }) {
  const { wholes } = currentDiff();
  const { roots, noise, significant } = changesOf(currentDiff());
  const weights = roots.map((root) => root.weights.total[node]);
  const [before, after] = weights.map((weight, side) => (wholes[side] > 0 ? weight / wholes[side] : 0));
  const size = after - before;
  const points = Math.abs(size) < 0.0005 ? '0.0' : `${size > 0 ? '+' : '-'}${Math.abs(100 * size).toFixed(1)}`;
  return { weights, before, after, size, points, noise: noise[node] / 1e6, significant: significant[node] === 1 };
}

/** @type {Style} */
const style = {
  lookOf(box) {
    const { size, points, significant } = changeOf(box);
    if (!significant) return { colour: 'noise', trust: [], prefix: box.parent ? '≈ ' : '' };
    const colour = `${size > 0 ? 'grew' : 'shrank'}${Math.abs(size) >= largeChange ? '-much' : ''}`;
    return { colour, trust: [], prefix: `${points} ` };
  },
  figuresOf(box) {
    const { before, after, points, noise, significant } = changeOf(box);
    const verdict = `${significant ? 'beyond' : 'within'} the noise of ${(100 * noise).toFixed(1)}`;
    return `${percent(before, 1)} before, ${percent(after, 1)} after: ${points} points, ${verdict}`;
  },
  notesOf(box) {
    const [before, after] = changeOf(box).weights.map((weight) => amount(weight, currentDiff().unit));
    return [element('div.muted', `${before} before, ${after} after`)];
  },
  tagsOf: () => [],
  describeMatch: (weight) => {
    const side = state.widths === 'before' ? 'before' : 'after';
    return `In ${percent(weight, currentDiff().wholes[Number(side === 'after')])} ${side}`;
  },
};

export function diffFlameView() {
  const show = flamePane(style);
  const legend = { grew: '+ grew', shrank: '- shrank', noise: '≈ within noise' };
  fill(byId('legend'), Object.entries(legend).map(([look, title]) => element('span.tag', swatch(look), title)));
  return () => {
    const before = state.widths === 'before';
    fill(byId('direction'), choices([
      ['Widths before', { widths: 'before' }, before],
      ['Widths after', { widths: '' }, !before],
    ]));
    const hidden = before ? 'New code shows under "Widths after".' : 'Code that is gone shows under "Widths before".';
    fill(byId('outcome'), element('b', currentDiff().outcome), element('span.muted', ` Changes are in percentage points. ${hidden}`));
    show(changesOf(currentDiff()).roots[before ? 0 : 1]);
  };
}

export function diffSummaryView() {
  return () => {
    const { outcome, notes, tables } = currentDiff();
    const lines = [...page.run, ...notes].map((line) => element('p.muted', line));
    fill(byId('summary'), element('div.column', element('section.card', element('h2', outcome), page.changedFindings.map((line) => element('p', line)), lines, warningList()), tables.map(tableCard)));
  };
}
