// Draws boxes on a canvas that is only as large as the window, whatever the depth of the stacks.

/** @import { Box } from './tree.js' */
/**
 * With no box, it stands for neighbours that are each too narrow to see. An empty space there would
 * read as their caller's own time.
 * @typedef {{box?: Box, x: number, width: number, kind: string}} Placed
 */

const rowHeight = 20;
const leastWidth = 0.75;
const textPadding = 4;
const fadedAlpha = 0.3;

/** @type {(box: Box, x: number, width: number) => Placed} */
const place = (box, x, width) => ({ box, x, width, kind: box.mix('kinds')[0][0] });

/**
 * @param {Placed} parent
 * @param {number} scale Pixels for each sample.
 */
function placeChildren({ box, x }, scale) {
  /** @type {Placed[]} */
  const placed = [];
  for (const child of box?.children ?? []) {
    const width = child.total * scale;
    const previous = placed.at(-1);
    if (width >= leastWidth) placed.push(place(child, x, width));
    else if (previous && !previous.box) previous.width += width;
    else placed.push({ x, width, kind: 'none' });
    x += width;
  }
  return placed.filter(({ width }) => width >= leastWidth);
}

/**
 * The rows of a graph that is zoomed to `focus`.
 * @param {Box} focus
 * @param {number} fullWidth
 */
function layOut(focus, fullWidth) {
  /** @type {Placed[][]} */
  const rows = [];
  for (let box = focus.parent; box; box = box.parent) rows.push([place(box, 0, fullWidth)]);
  rows.reverse();
  const scale = fullWidth / focus.total;
  for (let row = [place(focus, 0, fullWidth)]; row.length > 0; ) {
    rows.push(row);
    row = row.flatMap((parent) => placeChildren(parent, scale));
  }
  return rows;
}

/**
 * As much of a name as fits. The package goes first, as it says the least.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
function fitted(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const short = text.replace(/^(?:[a-z_][a-z0-9_]*\.)+(?=[A-Z])/, '');
  const needed = pen.measureText(short).width;
  if (needed <= width) return short;
  const length = Math.floor((short.length * width) / needed) - 2;
  return length < 3 ? '' : `${short.slice(0, length)}…`;
}

export class FlameGraph {
  /** @type {Placed[][]} */
  rows = [];
  /** @type {Box | undefined} */
  hovered;
  /** For each label, whether the search finds it. @type {boolean[] | undefined} */
  marked;

  /**
   * @param {HTMLElement} scroller Holds `extent`, which holds `canvas`.
   * @param {HTMLElement} extent
   * @param {HTMLCanvasElement} canvas
   * @param {Box} focus
   */
  constructor(scroller, extent, canvas, focus) {
    this.scroller = scroller;
    this.extent = extent;
    this.canvas = canvas;
    this.focus = focus;
    scroller.addEventListener('scroll', () => this.draw());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
    new ResizeObserver(() => this.arrange()).observe(scroller);
  }

  /** @param {Box} focus */
  zoomTo(focus) {
    this.focus = focus;
    this.arrange();
    const top = focus.depth * rowHeight;
    const { scrollTop, clientHeight } = this.scroller;
    if (top < scrollTop || top > scrollTop + clientHeight / 2) {
      this.scroller.scrollTop = top - 3 * rowHeight;
    }
  }

  arrange() {
    const { canvas, extent, scroller } = this;
    this.rows = this.focus.total > 0 ? layOut(this.focus, extent.clientWidth) : [];
    extent.style.height = `${Math.max(this.rows.length * rowHeight, scroller.clientHeight)}px`;
    canvas.style.height = `${scroller.clientHeight}px`;
    canvas.width = Math.round(extent.clientWidth * devicePixelRatio);
    canvas.height = Math.round(scroller.clientHeight * devicePixelRatio);
    this.draw();
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / rowHeight)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
  }

  draw() {
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    const { scrollTop, clientWidth, clientHeight } = this.scroller;
    const style = getComputedStyle(this.canvas);
    const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    const { kinds } = this.focus.tree.report;
    const fills = new Map(kinds.map((kind) => [kind, colour(`kind-${kind}`)]));
    const ink = colour('text');
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, clientWidth, clientHeight);
    pen.font = `12px ${style.fontFamily}`;
    pen.textBaseline = 'middle';

    const last = Math.min(this.rows.length, Math.ceil((scrollTop + clientHeight) / rowHeight));
    for (let depth = Math.max(0, Math.floor(scrollTop / rowHeight)); depth < last; ++depth) {
      for (const placed of this.rows[depth]) {
        const y = Math.round(depth * rowHeight - scrollTop);
        this.drawBox(pen, placed, y, fills.get(placed.kind) ?? ink, ink);
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Placed} placed
   * @param {number} y
   * @param {string} fill
   * @param {string} ink
   */
  drawBox(pen, { box, x, width }, y, fill, ink) {
    const faded = box && (this.marked ? !this.marked[box.label] : box.depth < this.focus.depth);
    const left = Math.round(x);
    const drawn = Math.max(1, Math.round(x + width) - left - 1);
    pen.globalAlpha = faded ? fadedAlpha : 1;
    pen.fillStyle = fill;
    pen.fillRect(left, y, drawn, rowHeight - 1);
    if (!box) return;

    pen.globalAlpha = faded ? 2 * fadedAlpha : 1;
    pen.fillStyle = pen.strokeStyle = ink;
    if (box === this.hovered || (this.marked?.[box.label] && drawn > textPadding)) {
      pen.strokeRect(left + 0.5, y + 0.5, drawn - 1, rowHeight - 2);
    }
    const room = drawn - 2 * textPadding;
    if (room <= 0) return;
    pen.fillText(fitted(pen, box.text, room), left + textPadding, y + rowHeight / 2, room);
  }
}
