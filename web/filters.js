// The controls that narrow the flame graph, the methods and the timeline.
import { page, pauses } from './data.js';
import { byId, element, fill, swatch, withAttributes } from './dom.js';
import { currentFilter, currentSamples, selection, threadKey } from './selection.js';
import { everything, remembered, stateBits } from './stacks.js';
import { go, state } from './state.js';
import { Timeline } from './timeline.js';
import { amount, percent, portion } from './words.js';

/** @import { Samples } from './stacks.js' */

export const hasTimes = page.period[1] > page.period[0];

const threadsOf = remembered((/** @type {Samples} */ samples) => {
  const all = samples.rankThreads({ ...everything, states: stateBits.all }, page.threads.length);
  const busy = samples.hasIdle ? samples.rankThreads(everything, page.threads.length) : all;
  const sum = all.reduce((rest, { weight }) => rest + weight, 0);
  const weights = new Map(busy.map(({ thread, weight }) => [thread, weight]));
  const options = [...busy, ...all.filter(({ thread }) => !weights.has(thread))].map(({ thread }) => {
    const weight = weights.get(thread);
    return new Option(`${page.threads[thread]} (${weight ? percent(weight, sum) : 'idle'})`, threadKey(thread));
  });
  return { sum, options: [new Option(`All threads (${all.length})`, ''), ...options] };
});

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

export function filterBar() {
  const timeline = new Timeline(byId('overview'));
  for (const key of ['thread', 'state', 'from', 'to']) {
    field(key).addEventListener('change', () => go({ [key]: field(key).value }));
  }
  byId('clear').addEventListener('click', () => go({ thread: '', state: '', from: '', to: '' }));
  byId('period').hidden = !hasTimes;
  withAttributes(field('from'), { placeholder: +(page.period[0] / 1e6).toFixed(3) });
  withAttributes(field('to'), { placeholder: +(page.period[1] / 1e6).toFixed(3) });

  /** @type {Samples | undefined} */
  let listed;

  return () => {
    const [samples, filter] = [currentSamples(), currentFilter()];
    const { sum, options } = threadsOf(samples);
    if (listed !== samples) fill(byId('thread'), options);
    listed = samples;
    const thread = filter.thread === undefined ? '' : state.thread;
    // A thread that was chosen under another event may have no samples in this one.
    if (!options.some(({ value }) => value === thread)) {
      options.push(byId('thread').appendChild(new Option(`${thread.slice(1, -1)} (0.0%)`, thread)));
    }
    field('thread').value = thread;
    field('state').value = filter.states === everything.states ? '' : state.state;
    field('state').hidden = !samples.hasWaits;
    const ranged = filter.from > 0 || filter.to < Infinity;
    field('from').value = filter.from > 0 ? String(filter.from / 1e6) : '';
    field('to').value = filter.to < Infinity ? String(filter.to / 1e6) : '';

    const narrowed = ranged || filter.thread !== undefined || filter.states !== everything.states;
    byId('clear').hidden = !narrowed;
    const { unit } = samples.event;
    fill(byId('selected'), narrowed || samples.hasIdle ? portion(selection().sum, sum, unit) : amount(sum, unit));
    if (!hasTimes) return;
    fill(
      byId('time-legend'),
      pauses.length > 0 && element('span.tag', swatch('pause'), 'GC pause'),
      samples.hasWaits && ['running', 'waiting'].map((name) => element('span.tag', swatch(name), name)),
    );
    const [from, to] = page.period;
    timeline.show({ samples, filter: { ...filter, from, to }, laneHeight: 30 }, ranged ? filter : undefined);
  };
}
