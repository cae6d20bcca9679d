// The stacks of one event, as src/export/html.cpp writes them, and the boxes that they fold into.

/**
 * @typedef {object} EventData
 * @property {string} name
 * @property {string} sampling
 * @property {string} quality
 * @property {string} split
 * @property {string} findings Of a waste event, as the text report has them. Otherwise empty.
 * @property {number} nodes How many the tree has, with its root.
 * @property {number[]} stacks For each: the number of frames that it shares with the one before,
 *   the number of further frames, those frames, and its weight.
 *
 * @typedef {object} ReportData
 * @property {string} title
 * @property {string[]} run
 * @property {[code: string, message: string][]} warnings
 * @property {string[]} kinds
 * @property {string[]} trusts
 * @property {string[]} labels
 * @property {[label: number, kind: number, trust: number][]} frames
 * @property {EventData[]} events
 */

/** Nodes in depth-first order. They keep frames of different kinds apart. */
export class Tree {
  /**
   * @param {ReportData} report
   * @param {EventData} event
   */
  constructor(report, { nodes, stacks }) {
    this.report = report;
    this.frame = new Int32Array(nodes);
    /** The first node after each node's descendants. */
    this.end = new Int32Array(nodes);
    this.total = new Float64Array(nodes);

    const path = [0];
    let count = 1;
    const returnTo = (/** @type {number} */ depth) => {
      while (path.length > depth + 1) {
        const node = /** @type {number} */ (path.pop());
        this.end[node] = count;
        this.total[path[path.length - 1]] += this.total[node];
      }
    };
    for (let at = 0; at < stacks.length; ) {
      returnTo(stacks[at++]);
      for (let further = stacks[at++]; further > 0; --further) {
        this.frame[count] = stacks[at++];
        path.push(count++);
      }
      this.total[count - 1] = stacks[at++];
    }
    returnTo(0);
    this.end[0] = count;
    this.root = new Box(this, undefined, -1, [0]);
  }

  /** @param {number} node */
  frameOf(node) {
    return this.report.frames[this.frame[node]];
  }

  /**
   * The weight of the stacks that hold a marked label, each counted once.
   * @param {boolean[]} marked
   */
  weightHolding(marked) {
    let weight = 0;
    for (let node = 1; node < this.end[0]; ) {
      const holds = marked[this.frameOf(node)[0]];
      if (holds) weight += this.total[node];
      node = holds ? this.end[node] : node + 1;
    }
    return weight;
  }
}

/** The nodes that have the same labels from the root down. Children are made when first drawn. */
export class Box {
  /** @type {Box[] | undefined} */
  #children;

  /**
   * @param {Tree} tree
   * @param {Box | undefined} parent
   * @param {number} label
   * @param {number[]} nodes
   */
  constructor(tree, parent, label, nodes) {
    this.tree = tree;
    this.parent = parent;
    this.label = label;
    this.nodes = nodes;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = nodes.reduce((sum, node) => sum + tree.total[node], 0);
  }

  get text() {
    return this.parent ? this.tree.report.labels[this.label] : 'all';
  }

  get self() {
    return this.children.reduce((rest, child) => rest - child.total, this.total);
  }

  /** In the order of their names. */
  get children() {
    if (this.#children) return this.#children;
    const { tree } = this;
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const node of this.nodes) {
      for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
        const [label] = tree.frameOf(child);
        if (!groups.get(label)?.push(child)) groups.set(label, [child]);
      }
    }
    const sorted = [...groups].sort(([a], [b]) => a - b);
    return (this.#children = sorted.map(([label, nodes]) => new Box(tree, this, label, nodes)));
  }

  /**
   * Its weight by kind or by trust, heaviest first.
   * @param {'kinds' | 'trusts'} property
   * @returns {[name: string, weight: number][]}
   */
  mix(property) {
    if (!this.parent) return [[property === 'kinds' ? 'none' : 'exact', this.total]];
    const weights = new Map();
    for (const node of this.nodes) {
      const [, kind, trust] = this.tree.frameOf(node);
      const name = this.tree.report[property][property === 'kinds' ? kind : trust];
      weights.set(name, (weights.get(name) ?? 0) + this.tree.total[node]);
    }
    return [...weights].sort(([, a], [, b]) => b - a);
  }
}
