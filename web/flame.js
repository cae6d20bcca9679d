// Draws boxes on a canvas that is only as large as the window, whatever the depth of the stacks.
import { freshPen } from './dom.js';
import { doubts, splitName } from './words.js';

/** @import { Box } from './boxes.js' */
/** @import { Parts } from './data.js' */
/**
 * @typedef {object} Look
 * @property {string} colour A property of the style sheet.
 * @property {Parts} trust
 * @property {string} prefix Goes before the name, so that the colour is not the only sign.
 *
 * With no box, it stands for neighbours that are each too narrow to see. An empty space there would
 * read as their caller's own time.
 * @typedef {{box?: Box, x: number, width: number, look?: Look}} Placed
 */

const rowHeight = 20;
const leastWidth = 1;
const textPadding = 4;
const leastTextWidth = 24;
const fadedAlpha = 0.3;
/** Past this many boxes, the rows below the window wait until the reader scrolls to them. */
const boxesAtOnce = 5000;

/**
 * @param {Placed} parent
 * @param {number} scale Pixels for each unit of weight.
 */
function placeChildren({ box, x, width }, scale) {
  /** @type {Placed[]} */
  const placed = [];
  if (!box) return placed;
  const end = x + width - box.self * scale;
  for (const child of box.children) {
    if (child.total * scale < leastWidth) break;
    placed.push({ box: child, x, width: child.total * scale });
    x += child.total * scale;
  }
  if (end - x >= leastWidth) placed.push({ x, width: end - x });
  return placed;
}

/**
 * As much of a name as fits.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} prefix
 * @param {string} name
 * @param {number} width
 */
function fitted(pen, prefix, name, width) {
  if (pen.measureText(prefix + name).width <= width) return prefix + name;
  const short = prefix + splitName(name)[1];
  const needed = pen.measureText(short).width;
  if (needed <= width) return short;
  const length = Math.floor((short.length * width) / needed) - 2;
  if (length >= prefix.length + 3) return `${short.slice(0, length)}…`;
  return pen.measureText(prefix).width <= width ? prefix : '';
}

/**
 * The pattern for a level of trust. The style sheet's `mark-` classes look the same.
 * @param {string} trust
 * @param {string} ink
 */
function markTile(trust, ink) {
  const tile = document.createElement('canvas');
  [tile.width, tile.height] = [5, trust === 'repaired' ? rowHeight : 5];
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));
  pen.fillStyle = ink;
  if (trust === 'coarse') pen.fillRect(2, 2, 2, 2);
  if (trust === 'repaired') pen.fillRect(0, rowHeight - 4, 3, 3);
  if (trust === 'doubtful') for (let y = 0; y < 5; ++y) for (const x of [4 - y, 5 - y]) pen.fillRect(x % 5, y, 1, 1);
  return tile;
}

export class FlameGraph {
  /** @type {Placed[][]} */
  #rows = [];
  /** The row after the last of those. @type {Placed[]} */
  #nextRow = [];
  /** The box that fills the width. @type {Box | undefined} */
  focus;
  /** Under the pointer or the keyboard. @type {Box | undefined} */
  cursor;
  /** For each label, whether the search finds it. @type {boolean[] | undefined} */
  marked;

  /**
   * @param {HTMLCanvasElement} canvas In an element as high as the graph, in one that scrolls.
   * @param {(box: Box) => Look} lookOf
   */
  constructor(canvas, lookOf) {
    this.canvas = canvas;
    this.extent = /** @type {HTMLElement} */ (canvas.parentElement);
    this.scroller = /** @type {HTMLElement} */ (this.extent.parentElement);
    this.lookOf = lookOf;
    this.scroller.addEventListener('scroll', () => this.draw());
    new ResizeObserver(() => this.#arrange()).observe(this.scroller);
  }

  /** @param {Box} focus */
  zoomTo(focus) {
    if (focus === this.focus) return this.draw();
    this.focus = focus;
    const top = focus.depth * rowHeight;
    const { scrollTop, clientHeight } = this.scroller;
    const inSight = top >= scrollTop && top <= scrollTop + clientHeight / 2;
    this.#arrange(inSight ? scrollTop : Math.max(0, top - 3 * rowHeight));
  }

  /** @param {Box} box */
  reveal(box) {
    const top = box.depth * rowHeight;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.max(Math.min(scrollTop, top), top + 2 * rowHeight - clientHeight);
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.scroller.scrollTop) / rowHeight)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  /** @param {Box} box */
  shows(box) {
    return this.#rows[box.depth]?.some((placed) => placed.box === box) ?? false;
  }

  #arrange(scrollTop = this.scroller.scrollTop) {
    const width = this.extent.clientWidth;
    if (!this.focus || width === 0) return;
    this.#rows = [];
    for (let box = this.focus.parent; box; box = box.parent) this.#rows.push([{ box, x: 0, width }]);
    this.#rows.reverse();
    this.#nextRow = this.focus.total > 0 ? [{ box: this.focus, x: 0, width }] : [];
    this.#extend(scrollTop);
    this.scroller.scrollTop = scrollTop;
    this.draw();
  }

  /** @param {number} scrollTop */
  #extend(scrollTop) {
    const { clientHeight } = this.scroller;
    const needed = (scrollTop + clientHeight) / rowHeight + 4;
    const scale = this.extent.clientWidth / (this.focus?.total ?? 1);
    for (let left = boxesAtOnce; this.#nextRow.length > 0 && (left > 0 || this.#rows.length < needed); ) {
      this.#rows.push(this.#nextRow);
      this.#nextRow = this.#nextRow.flatMap((parent) => placeChildren(parent, scale));
      // A plain chain of calls is cheap, and may be too long to scroll through in steps.
      left -= this.#nextRow.length - 1;
    }
    this.extent.style.height = `${Math.max(this.#rows.length * rowHeight, clientHeight)}px`;
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const last = Math.ceil((scrollTop + clientHeight) / rowHeight);
    if (last + 2 > this.#rows.length) this.#extend(scrollTop);
    const { pen, colour } = freshPen(this.canvas, this.extent.clientWidth, clientHeight);
    const marks = new Map(doubts.map((trust) => {
      const tile = markTile(trust, colour(trust === 'repaired' ? 'text' : 'mark'));
      return [trust, /** @type {CanvasPattern} */ (pen.createPattern(tile, 'repeat'))];
    }));
    pen.translate(0, -Math.round(scrollTop));
    for (let depth = Math.max(0, Math.floor(scrollTop / rowHeight)); depth < last; ++depth) {
      for (const placed of this.#rows[depth] ?? []) this.#drawBox(pen, placed, depth * rowHeight, colour, marks);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Placed} placed
   * @param {number} y
   * @param {(name: string) => string} colour
   * @param {Map<string, CanvasPattern>} marks
   */
  #drawBox(pen, placed, y, colour, marks) {
    const { box, x, width } = placed;
    const look = box && (placed.look ??= this.lookOf(box));
    const faded = box && (this.marked ? !this.marked[box.label] : box.depth < (this.focus?.depth ?? 0));
    const left = Math.round(x);
    const drawn = Math.max(1, Math.round(x + width) - left - 1);
    pen.globalAlpha = faded ? fadedAlpha : 1;
    pen.fillStyle = colour(look?.colour ?? 'kind-none');
    pen.fillRect(left, y, drawn, rowHeight - 1);
    if (!box || !look) return;

    // From the right, where a mark is least in the way of the name.
    let right = left + drawn;
    for (const [trust, weight] of look.trust) {
      const mark = marks.get(trust);
      if (!mark) continue;
      const length = (drawn * weight) / box.total;
      pen.fillStyle = mark;
      pen.fillRect((right -= length), y, length, rowHeight - 1);
    }

    pen.globalAlpha = faded && box !== this.cursor ? 2 * fadedAlpha : 1;
    pen.fillStyle = pen.strokeStyle = colour('text');
    if (box === this.cursor || (this.marked?.[box.label] && drawn > textPadding)) {
      const line = (pen.lineWidth = box === this.cursor ? 2 : 1);
      pen.strokeRect(left + line / 2, y + line / 2, drawn - line, rowHeight - 1 - line);
    }
    const room = drawn - 2 * textPadding;
    if (room < leastTextWidth) return;
    pen.fillText(fitted(pen, look.prefix, box.text, room), left + textPadding, y + rowHeight / 2, room);
  }
}
