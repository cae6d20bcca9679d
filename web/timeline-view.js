// The selected range close up: a lane for each thread, the longest pauses and the hottest methods.
import { page, pauses } from './data.js';
import { byId, element, fill, link, methodName, shareCell, table, withAttributes } from './dom.js';
import { tableCard } from './findings-view.js';
import { hottestMethods } from './methods.js';
import { currentFilter, currentSamples, selection, threadKey } from './selection.js';
import { Timeline } from './timeline.js';
import { counted, duration, percent } from './words.js';

const maxLanes = 16;
const listed = 8;
const laneHeight = 24;

/** @param {{from: number, to: number}} range */
function pauseSection({ from, to }) {
  const within = pauses.filter(({ start }) => start >= from && start < to);
  if (within.length === 0) return [element('h2', 'GC pauses'), element('p.muted', 'None in this range.')];
  const sum = within.reduce((all, { length }) => all + length, 0);
  const rows = within.sort((a, b) => b.length - a.length).slice(0, listed).map(({ start, length }) => {
    const range = { from: String(start / 1e6), to: String((start + length + 1) / 1e6) };
    return element('tr', element('td.figure', duration(length)), element('td', link(range, `${(start / 1e6).toFixed(3)} s`)));
  });
  const title = `${counted(within.length, 'GC pause')}, ${duration(sum)} in all`;
  return [element('h2', title), table(['Longest', 'Start'], 1, rows)];
}

function methodSection() {
  const weights = selection();
  const rows = hottestMethods(weights, listed).map(({ label, self }) => {
    const method = page.labels[label];
    return element('tr', shareCell(self, weights.sum), element('td', link({ view: 'methods', method }, methodName(method))));
  });
  const body = rows.length > 0 ? table(['Self', 'Method'], 1, rows) : element('p.muted', 'No samples pass the filters.');
  return [element('h2', 'Hottest methods in this range'), body];
}

export function timelineView() {
  const timeline = new Timeline(byId('lanes'));
  fill(byId('safepoints'), page.safepoints ? tableCard(page.safepoints) : false);
  return () => {
    const [samples, filter] = [currentSamples(), currentFilter()];
    const [start, end] = page.period;
    const from = Math.min(end, Math.max(start, filter.from));
    const range = { from, to: Math.max(from, Math.min(end, filter.to)) };
    const shares = samples.threadShares(filter, page.threads.length);
    const ranked = shares.ranked.filter(({ thread }) => filter.thread === undefined || thread === filter.thread);
    const shown = ranked.slice(0, maxLanes);
    fill(byId('lane-names'), element('span.muted', 'GC pauses'), shown.map(({ thread, weight }) => {
      const name = page.threads[thread];
      const content = [element('span', name), element('span.muted', percent(weight, shares.sum))];
      return withAttributes(link({ thread: threadKey(thread) }, content), { title: name });
    }));
    const more = ranked.length - shown.length;
    fill(byId('more-lanes'), more > 0 && `And ${counted(more, 'more thread')}, which the list of threads above has.`);
    timeline.show({ samples, filter: { ...filter, ...range }, threads: shown.map(({ thread }) => thread), laneHeight });
    fill(byId('range-methods'), methodSection());
    fill(byId('range-pauses'), pauseSection(range));
  };
}
