// What an event's analysis found: tables, and pairs of stacks side by side with their source lines.
import { annotationIn } from './code-view.js';
import { frames, page } from './data.js';
import {
  byId, element, fill, frameName, kindTag, link, methodName, placeOf, table, trustTag, withAttributes,
} from './dom.js';
import { currentEvent } from './selection.js';
import { state } from './state.js';
import { counted } from './words.js';

/** @import { Excerpt, Pair, Side, StackLine, Table } from './data.js' */
/** @import { Changes } from './state.js' */

/** Callers past this many beyond the blamed frame are folded away. */
const openCallers = 4;

/**
 * @param {Excerpt} excerpt
 * @param {number} line
 */
function sourceLines({ first, lines }, line) {
  const indent = Math.min(...lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  return element('pre.excerpt', lines.map((text, i) =>
    element(first + i === line ? 'mark' : 'span', element('span.number', String(first + i)), text.slice(indent)),
  ));
}

/** @param {StackLine | number} entry */
function stackLine(entry) {
  if (typeof entry === 'number') return element('li.muted', `… ${counted(entry, 'frame')}`);
  const { label, kind, trust, line } = frames[entry.frame];
  const method = page.labels[label];
  const tags = kind !== 'none' && [
    kindTag(kind),
    trust !== 'exact' && trustTag(trust),
    trust === 'exact' && entry.coarse && trustTag('coarse', 'line'),
  ];
  return element(
    entry.blamed ? 'li.blamed' : 'li',
    element(
      'div.frame',
      element('span', link({ view: 'methods', method }, methodName(method)), ' ', element('span.muted', placeOf(entry.frame))),
      element('span.tags', tags),
    ),
    entry.excerpt ? sourceLines(entry.excerpt, line) : false,
  );
}

/** @param {Side} side */
function stack({ role, lines }) {
  const open = lines.findIndex((entry) => typeof entry !== 'number' && entry.blamed) + 1 + openCallers;
  const rest = lines.slice(open);
  return element(
    'div.side',
    element('h4', role),
    lines.length === 0 && element('p.muted', 'There is no stack for this.'),
    element('ol', lines.slice(0, open).map(stackLine)),
    rest.length > 0 && element('details', element('summary', 'Further callers'), element('ol', rest.map(stackLine))),
  );
}

/**
 * @param {Pair} pair
 * @param {number} index
 */
export function pairCard({ title, frame, figures, meaning, note, sides }, index) {
  const rank = String(index + 1);
  const card = element(
    state.finding === rank ? 'article.card.pair.chosen' : 'article.card.pair',
    element('h3', element('span.rank', link({ finding: rank }, rank)), title, frame !== null && frameName(frame)),
    element('p.figures', figures.map((figure) => element('span', figure))),
    meaning && element('p', meaning),
    element('div.sides', sides.map(stack)),
    note && element('p.muted', note),
  );
  return withAttributes(card, { id: `finding-${rank}` });
}

/**
 * A rule's finding: its own line, why, what to try, and the way to its place in the other views.
 * @param {Pair} finding
 * @param {number} index
 * @param {Changes} unfiltered
 */
export function causeCard({ title, frame, figures, meaning, fix, rule, event, sides }, index, unfiltered) {
  const heading = [
    element('h3', element('span.rank', element('span', String(index + 1))), title, frame !== null && frameName(frame)),
    element('p.figures', [...figures, rule].map((figure) => element('span', figure))),
  ];
  const advice = [element('p', meaning), element('p', element('b', 'Try: '), fix)];
  if (frame === null) return element('article.card.pair.cause', heading, advice);
  const { label, line } = frames[frame];
  const method = page.labels[label];
  const excerpt = sides[0].lines.flatMap((entry) => (typeof entry !== 'number' && entry.blamed && entry.excerpt) || []).at(0);
  const hasCode = page.events.some(({ name, annotations }) => name === event && annotationIn(annotations, method));
  return element(
    'article.card.pair.cause',
    heading,
    excerpt && sourceLines(excerpt, line),
    advice,
    element(
      'p.tags',
      link({ ...unfiltered, event, view: 'flame', search: method }, 'In the flame graph'),
      hasCode && link({ ...unfiltered, event, view: 'code', method, line: String(line) }, 'In the code'),
    ),
    element('details', element('summary', 'Stacks'), element('div.sides', sides.map(stack))),
  );
}

/** @param {Table} data */
export function tableCard({ title, columns, figures, rows }) {
  const row = (/** @type {string[]} */ cells) =>
    element('tr', cells.map((cell, i) => (i < figures ? element('td.figure', cell) : element('td.words', methodName(cell)))));
  return element('section.card', element('h3', title), table(columns, figures, rows.map(row)));
}

export function findingsView() {
  return () => {
    const { name, lead, tables, pairs } = currentEvent();
    const others = page.events.filter((event) => event.lead).map((event) => link({ event: event.name }, event.name));
    const none = element('p.lead.tags', `${name} has graphs only. There are findings for`, others);
    fill(byId('findings'), element('div.column', lead ? element('p.lead', lead) : none, element('div.tables', tables.map(tableCard)), pairs.map(pairCard)));
    document.getElementById(`finding-${state.finding}`)?.scrollIntoView({ block: 'nearest' });
  };
}
