// The lengths of a traced method's calls. A range of them narrows the other views to those calls' samples.
import { traces } from './data.js';
import { byId, choices, element, fill, link, withAttributes } from './dom.js';
import { currentCallRange, currentTrace } from './selection.js';
import { remembered } from './stacks.js';
import { go } from './state.js';
import { counted, lengthOfTime } from './words.js';

/** @import { Trace } from './data.js' */

const mostBars = 48;
const barsPerLabel = 8;

/** On a logarithmic scale, so that the slow calls and the typical ones both have room. */
const barsOf = remembered((/** @type {Trace} */ { buckets }) => {
  if (buckets.length === 0) return [];
  const [low, high] = [Math.max(1, buckets[0][0]), Math.max(2, buckets[buckets.length - 1][1])];
  const step = Math.max(Math.log(high / low) / mostBars, 1 / 32);
  const bars = Array.from({ length: Math.ceil(Math.log(high / low) / step) || 1 }, (_, i) =>
    ({ start: low * Math.exp(i * step), least: Infinity, most: 0, calls: 0 }));
  for (const [from, to, calls] of buckets) {
    const bar = bars[Math.min(bars.length - 1, Math.floor(Math.log(Math.max(from, low) / low) / step))];
    Object.assign(bar, { least: Math.min(bar.least, from), most: to - 1, calls: bar.calls + calls });
  }
  return bars;
});

/**
 * @param {number} first
 * @param {number} last
 */
function rangeOfBars(first, last) {
  const bars = barsOf(traces[currentTrace()]).slice(Math.min(first, last), Math.max(first, last) + 1).filter(({ calls }) => calls > 0);
  return { least: String(bars[0]?.least ?? ''), most: String(bars.at(-1)?.most ?? '') };
}

/** @param {HTMLElement} host */
function followDrags(host) {
  const barAt = (/** @type {PointerEvent} */ { clientX }) => {
    const { left, width } = host.getBoundingClientRect();
    return Math.max(0, Math.min(host.children.length - 1, Math.floor(((clientX - left) / width) * host.children.length)));
  };
  /** @type {number | undefined} */
  let first;
  host.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    host.setPointerCapture(event.pointerId);
    first = barAt(event);
  });
  host.addEventListener('pointermove', (event) => {
    if (first === undefined) return;
    const ends = [first, barAt(event)];
    [...host.children].forEach((bar, i) => bar.classList.toggle('outside', i < Math.min(...ends) || i > Math.max(...ends)));
  });
  host.addEventListener('pointerup', (event) => {
    if (first !== undefined) go({ ...rangeOfBars(first, barAt(event)), zoom: '' });
    first = undefined;
  });
}

export function callHistogram() {
  if (traces.length === 0) return () => {};
  const chooser = /** @type {HTMLSelectElement} */ (byId('traced'));
  fill(chooser, traces.map(({ name }) => new Option(name)));
  chooser.addEventListener('change', () => go({ trace: traces[chooser.selectedIndex].name, least: '', most: '', zoom: '' }));
  followDrags(byId('histogram'));

  return () => {
    const [trace, range] = [traces[currentTrace()], currentCallRange()];
    const bars = barsOf(trace);
    chooser.selectedIndex = currentTrace();
    fill(byId('call-choices'), choices([
      ['All samples', { least: '', most: '', zoom: '' }, !range],
      ['Faster half', { least: '', most: String(trace.median), zoom: '' }, range?.least === 0 && range.most === trace.median],
      ['Slow calls', { least: String(trace.slowFrom), most: '', zoom: '' }, range?.least === trace.slowFrom],
    ]));
    const upTo = range && range.most < Number.MAX_SAFE_INTEGER ? `to ${lengthOfTime(range.most)}` : 'up';
    fill(byId('chosen-calls'), range ? `Only the calls from ${lengthOfTime(range.least)} ${upTo}` : 'Calls by length, both on logarithmic scales');

    const tallest = Math.log(1 + Math.max(...bars.map(({ calls }) => calls)));
    fill(byId('histogram'), bars.map(({ start, least, most, calls }, i) => {
      const title = `${counted(calls, 'call')} from ${lengthOfTime(least)} to ${lengthOfTime(most)}`;
      const bar = calls > 0 && withAttributes(link(rangeOfBars(i, i)), {
        title, 'aria-label': title, draggable: false, style: `height: ${(100 * Math.log(1 + calls)) / tallest}%`,
      });
      const isOutside = range && (most < range.least || least > range.most);
      const label = i % barsPerLabel === 0 && i + barsPerLabel / 2 < bars.length + 1 && element('span.muted', lengthOfTime(start));
      return element(isOutside ? 'div.outside' : 'div', bar, label);
    }));
  };
}
