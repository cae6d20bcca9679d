// The opening view: what was found, what was sampled, and how far it can be trusted.
import { Box } from './boxes.js';
import { traceSummary } from './calls-view.js';
import { frames, page, pauses, traces } from './data.js';
import { byId, element, fill, frameName, link, swatch, trustTag, withAttributes } from './dom.js';
import { causeCard } from './findings-view.js';
import { divide, hottestMethods, neighboursOf } from './methods.js';
import { everything, samplesOf } from './stacks.js';
import { doubts, percent, splitName, trustMeanings } from './words.js';

/** @import { EventData, Parts } from './data.js' */
/** @import { Content } from './dom.js' */
/** @import { Method } from './methods.js' */
/** @import { Weights } from './stacks.js' */
/** @import { Changes } from './state.js' */

const hotMethods = 3;
const shownTraces = 3;
/** Less than this is no headline, unless nothing is larger. */
const notableShare = 0.05;
/** With fewer, the order of the methods would be chance. */
const leastSamples = 30;

/** A headline is about all samples, so its link must leave the filters behind. */
const unfiltered = { thread: '', state: '', from: '', to: '', least: '', most: '', search: '', zoom: '', inverse: '' };

/**
 * @param {string} figure
 * @param {(Content | Content[])[]} sentence
 */
function headline(figure, ...sentence) {
  return element('li', element('b.big', figure), ' ', element('span', ...sentence));
}

/** @param {EventData} event */
function nounOf(event) {
  return samplesOf(event).hasIdle ? 'samples that are not idle' : 'samples';
}

/** @param {number} label */
function shortName(label) {
  return withAttributes(element('span.name', splitName(page.labels[label])[1]), { title: page.labels[label] });
}

/**
 * @param {EventData} event
 * @param {Changes} changes
 * @param {Content | Content[]} content
 */
function eventLink(event, changes, content) {
  return link({ ...unfiltered, event: event.name, ...changes }, content);
}

/**
 * @param {EventData} event
 * @param {Weights} weights
 * @param {Method} method
 */
function hotMethod(event, weights, method) {
  const [[line, onLine]] = divide(weights, method, 'line', 'self');
  const [caller, ...others] = neighboursOf(weights, method.label).callers;
  const [[trust, trusted]] = divide(weights, method, 'trust', 'self');
  const { file } = frames[method.frames[0]];
  return headline(
    percent(method.self, weights.sum),
    `of the ${nounOf(event)} are in `,
    eventLink(event, { view: 'methods', method: page.labels[method.label] }, shortName(method.label)),
    ' itself',
    line > 0 && `, ${onLine === method.self ? 'all' : percent(onLine, method.self)} of them on line ${line}${file && ` of ${file}`}`,
    '. ',
    caller && caller.weight > others.reduce((sum, { weight }) => sum + weight, 0) && ['Its main caller is ', shortName(caller.label), '. '],
    doubts.includes(trust) && trustTag(trust, percent(trusted, method.self)),
  );
}

/**
 * Follows the heaviest calls to the first place where the work divides.
 * @param {EventData} event
 * @param {Weights} weights
 */
function firstFork(event, weights) {
  const least = notableShare * weights.sum;
  for (let box = new Box(weights, false).children.at(0); box && box.total >= least; box = box.children.at(0)) {
    const [first, second] = box.children;
    if (!second || second.total < least || (page.threadRoots && box.depth === 1)) continue;
    return headline(
      percent(first.total, weights.sum),
      `of the ${nounOf(event)} are under `,
      eventLink(event, { view: 'flame', zoom: first.address }, shortName(first.label)),
      ', the largest part where the work divides in ', shortName(box.label), '. The next is ',
      eventLink(event, { view: 'flame', zoom: second.address }, shortName(second.label)),
      ` with ${percent(second.total, weights.sum)}.`,
    );
  }
  return false;
}

/** @param {EventData} event */
function analysedHeadlines(event) {
  return element('ul', event.headlines.map(({ figure, before, frame, after, rank }) => {
    const changes = { view: 'findings', finding: String(rank) };
    if (frame !== null) return headline(figure, before, eventLink(event, changes, frameName(frame)), after);
    return headline(figure, before, after, ' ', eventLink(event, changes, 'Details'));
  }));
}

/** @param {EventData} event */
function headlinesOf(event) {
  if (event.headlines.length > 0 || event.unit !== 'samples') return analysedHeadlines(event);
  const weights = samplesOf(event).select(everything);
  if (weights.sum < leastSamples) return element('p.muted', 'Too few samples to rank the methods. Record for longer.');
  const hottest = hottestMethods(weights, hotMethods);
  const notable = hottest.filter(({ self }, i) => i === 0 || self >= notableShare * weights.sum);
  return element('ul', firstFork(event, weights), notable.map((method) => hotMethod(event, weights, method)));
}

/**
 * @param {Parts} parts
 * @param {(name: string, index: number) => string} lookOf
 * @param {Record<string, string>} meanings
 */
function partsBar(parts, lookOf, meanings = {}) {
  const whole = parts.reduce((sum, [, weight]) => sum + weight, 0);
  const present = parts.map(([name, weight], i) => ({ name, weight, look: lookOf(name, i) })).filter(({ weight }) => weight > 0);
  const pieces = present.map(({ weight, look }) => withAttributes(swatch(look), { style: `flex-grow: ${weight}` }));
  const tags = present.map(({ name, weight, look }) =>
    withAttributes(element('span.tag', swatch(look), `${name} ${percent(weight, whole)}`), { title: meanings[name] ?? '' }),
  );
  return whole > 0 && [element('div.bar', pieces), element('p.tags', tags)];
}

/**
 * @param {string} title
 * @param {(event: EventData) => (Content | Content[])[]} describe
 * @param {Content | Content[]} [opening]
 */
function card(title, describe, opening) {
  const parts = page.events.map((event) => element('div.event', element('h3', event.name), ...describe(event)));
  return element('section.card', element('h2', title), opening, parts);
}

export function warningList() {
  const items = page.warnings.map(([code, message]) => element('li', element('b', code), ' ', message));
  return element('ul.warnings', items);
}

function pauseHeadline() {
  const paused = pauses.reduce((sum, { length }) => sum + length, 0);
  const period = page.period[1] - page.period[0];
  if (page.recordings > 1 || period === 0 || paused < notableShare * period) return false;
  const where = link({ ...unfiltered, view: 'timeline' }, 'GC pauses');
  return element('ul', headline(percent(Math.min(paused, period), period), 'of the run, the application stood still in ', where, '.'));
}

export function summaryView() {
  const found = card('Where it goes', (event) => [element('p.muted', event.lead), headlinesOf(event)], page.events.length > 0 && pauseHeadline());
  const sampled = card(
    'What was sampled',
    ({ sampling, split }) => [element('p', sampling), partsBar(split, (_, i) => `part-${i}`)],
    page.run.map((line) => element('p.muted', line)),
  );
  const trusted = card(
    'How far it can be trusted',
    ({ quality, trust }) => [partsBar(trust, (name) => `trust-${name}`, trustMeanings), quality.map((line) => element('p.muted', line))],
  );
  const causes = element(
    'div.column',
    traces.slice(0, shownTraces).map(traceSummary),
    page.findings.length === 0 && element('h2', page.noFindings),
    page.findings.map((finding, i) => causeCard(finding, i, unfiltered)),
    element('p.muted', page.own),
  );
  fill(byId('summary'), page.events.length > 0 && withAttributes(causes, { id: 'causes' }), element(
    'div.column.halves',
    warningList(),
    page.events.length > 0 && withAttributes(found, { id: 'found' }),
    element('div', withAttributes(sampled, { id: 'sampled' }), page.events.length > 0 && withAttributes(trusted, { id: 'trusted' })),
  ));
  return () => {};
}
