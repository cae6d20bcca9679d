// Builds elements. Names from the profiled program only ever become text nodes and attribute values.
import { frames, page } from './data.js';
import { addressOf, go } from './state.js';
import { doubts, kindMeanings, percent, splitName, trustMeanings } from './words.js';

/** @import { Parts } from './data.js' */
/** @import { Changes } from './state.js' */
/** @typedef {string | Node | false | undefined} Content */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {(Content | Content[])[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren();
  for (const item of content.flat()) if (item) parent.append(item);
}

/**
 * @param {string} selector A tag and its classes, such as `td.figure`.
 * @param {(Content | Content[])[]} content
 */
export function element(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  fill(made, ...content);
  return made;
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, string | number | boolean>} attributes
 */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/**
 * Its key lets the keyboard's focus survive when the view is built again.
 * @param {Changes} changes
 * @param {(Content | Content[])[]} content
 */
export function link(changes, ...content) {
  const made = element('a', ...content);
  made.addEventListener('click', (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  });
  return withAttributes(made, { href: addressOf(changes), 'data-key': JSON.stringify(changes) });
}

/**
 * @param {[title: string, changes: Changes, current: boolean][]} options
 */
export function choices(options) {
  return options.map(([title, changes, current]) =>
    withAttributes(link(changes, title), { 'aria-current': current }),
  );
}

/** @param {string} name */
export function methodName(name) {
  const [prefix, rest] = splitName(name);
  return element('span.name', prefix && element('span.package', prefix, element('wbr')), rest);
}

/** @param {number} frame */
export function placeOf(frame) {
  const { file, line } = frames[frame];
  return file && line > 0 ? `${file}:${line}` : file;
}

/** @param {number} frame */
export function frameName(frame) {
  const [, name] = splitName(page.labels[frames[frame].label]);
  const place = placeOf(frame);
  return [element('span.name', name), place && element('span.muted', ` (${place})`)];
}

/** @param {string} look A class of the style sheet, such as `kind-c2`. */
export function swatch(look) {
  return element(`i.swatch.${look}`);
}

/** @param {string} kind */
export function kindTag(kind, share = '') {
  const tag = element('span.tag', swatch(`kind-${kind}`), `${kind} ${share}`.trim());
  return kind in kindMeanings && withAttributes(tag, { title: kindMeanings[kind] });
}

/** @param {string} trust */
export function trustTag(trust, share = '') {
  const marked = doubts.includes(trust);
  const tag = element(marked ? 'span.tag.doubt' : 'span.tag', marked && swatch(`mark-${trust}`), `${trust} ${share}`.trim());
  return withAttributes(tag, { title: trustMeanings[trust] });
}

/**
 * @param {Parts} parts
 * @param {(name: string, share: string) => Content} tag
 */
export function mixTags(parts, tag) {
  const whole = parts.reduce((sum, [, weight]) => sum + weight, 0);
  return parts.map(([name, weight]) => tag(name, weight === whole ? '' : percent(weight, whole)));
}

/**
 * A share as a figure over a bar. None leaves the cell blank, so that the others stand out.
 * @param {number} part
 * @param {number} whole
 */
export function shareCell(part, whole) {
  const cell = element('td.figure.share', part > 0 && percent(part, whole));
  cell.style.setProperty('--share', `${part > 0 ? (100 * part) / whole : 0}%`);
  return cell;
}

/**
 * @param {(Content | Content[])[]} columns
 * @param {number} figures How many of the first columns hold numbers.
 * @param {HTMLElement[]} rows
 */
export function table(columns, figures, rows) {
  const heads = columns.map((column, i) => element(i < figures ? 'th.figure' : 'th', column));
  return element('table', element('thead', element('tr', heads)), element('tbody', rows));
}

/**
 * Sizes a canvas for the screen's density, which also clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshPen(canvas, width, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  pen.textBaseline = 'middle';
  /** @type {Record<string, string>} */
  const known = {};
  return { pen, colour: (/** @type {string} */ name) => (known[name] ??= style.getPropertyValue(`--${name}`)) };
}

/**
 * @param {MouseEvent} [pointer] Without it, the tooltip goes away.
 * @param {(Content | Content[])[]} content
 */
export function showTooltip(pointer, ...content) {
  const tooltip = byId('tooltip');
  tooltip.hidden = !pointer;
  if (!pointer) return;
  fill(tooltip, ...content);
  const gap = 14;
  // Measured at the left edge, where the window does not squeeze it.
  tooltip.style.left = '0';
  const [{ offsetWidth: width, offsetHeight: height }, { clientX: x, clientY: y }] = [tooltip, pointer];
  tooltip.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - width - gap))}px`;
  tooltip.style.top = `${Math.max(0, y + gap + height < innerHeight ? y + gap : y - gap - height)}px`;
}
