// What a traced method's slow calls did that its typical ones did not, and its slowest calls one by one.
import { page, traces } from './data.js';
import { byId, element, fill, frameName, link, methodName, swatch, table, withAttributes } from './dom.js';
import { pairCard } from './findings-view.js';
import { currentTrace } from './selection.js';
import { lengthOfTime } from './words.js';

/** @import { SlowCall, Stretch, Trace } from './data.js' */

/** Only the wall event has the waits. */
const inFlameGraph = { view: 'flame', event: page.events.some(({ name }) => name === 'wall') ? 'wall' : '', thread: '', state: '', from: '', to: '', zoom: '' };

/** @param {Trace} trace */
export function traceSummary({ name, lead, pairs }) {
  return element(
    'article.card.trace',
    element('h3', link({ view: 'slow-calls', trace: name }, methodName(name))),
    element('p', lead),
    element('ul', pairs.map(({ figures, title, frame }) => element('li', element('b', figures[0]), ': ', title, frame !== null && frameName(frame)))),
  );
}

/**
 * @param {SlowCall} call
 * @param {number} longest
 */
function callRow({ start, length: nanos, open, thread, id, stretches }, longest) {
  const piece = (/** @type {Stretch} */ [end, part, reason, title, frame]) => {
    const where = element('span', frameName(frame)).textContent;
    const left = Math.max(0, Math.min(end - part, nanos - part));
    return withAttributes(swatch(`reason-${reason}`), {
      title: `${title} at ${where}, about ${lengthOfTime(part)}`,
      style: `left: ${(100 * left) / nanos}%; width: ${(100 * part) / nanos}%`,
    });
  };
  const heaviest = stretches.reduce((most, one) => (one[1] > most[1] ? one : most));
  return element(
    'tr',
    element('td.figure', link({ ...inFlameGraph, least: String(nanos), most: String(nanos) }, `${open ? '>' : ''}${lengthOfTime(nanos)}`)),
    element('td.figure', `${start.toFixed(3)} s`),
    element(
      'td.wide',
      withAttributes(element('div.call', stretches.map(piece)), { style: `width: ${(100 * nanos) / longest}%` }),
      element('span.muted', `[${thread}] ${id && `${id} `}longest: ${heaviest[3]} at `), frameName(heaviest[4]),
    ),
  );
}

/** @param {SlowCall[]} calls */
function slowestCard(calls) {
  const reasons = new Map(calls.flatMap(({ stretches }) => stretches.map(([, , reason, title]) => [reason, title])));
  return element(
    'section.card',
    element('h3', 'The slowest calls that have samples'),
    element('p.tags', [...reasons].map(([reason, title]) => element('span.tag', swatch(`reason-${reason}`), title))),
    table(['Length', 'Start', 'Its samples over time'], 2, calls.map((call) => callRow(call, calls[0].length))),
  );
}

export function callsView() {
  return () => {
    const { lead, pairs, slowFrom, slowest } = traces[currentTrace()];
    fill(byId('slow-calls'), element(
      'div.column',
      element('p.lead', lead),
      element('p.lead', link({ ...inFlameGraph, least: String(slowFrom), most: '' }, 'The slow calls in the flame graph')),
      slowest.length > 0 && slowestCard(slowest),
      pairs.map(pairCard),
    ));
  };
}
