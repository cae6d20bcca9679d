// Totals by method. A sample counts once for a method, however often that is on its stack.
import { frames, page } from './data.js';
import { remembered } from './stacks.js';

/** @import { Weights } from './stacks.js' */
/**
 * @typedef {object} Method
 * @property {number} label
 * @property {number} self
 * @property {number} total
 * @property {number[]} frames Those that have samples.
 *
 * @typedef {{label: number, weight: number}} Neighbour
 */

/** For each frame, the weight at the leaf. */
const selfOfFrames = remembered((/** @type {Weights} */ { tree: { size, frame }, self }) => {
  const weights = new Float64Array(frames.length);
  for (let node = 1; node < size; ++node) if (self[node] > 0) weights[frame[node]] += self[node];
  return weights;
});

/** For each frame, the weight of the samples in which it is the innermost one of its label. */
const totalOfFrames = remembered((/** @type {Weights} */ { tree, total }) => {
  const { size, frame, label, end, parent } = tree;
  const weights = new Float64Array(frames.length);
  // Each label's latest node, and for each node the next one outwards that has its label.
  const latest = new Int32Array(page.labels.length);
  const outwards = new Int32Array(size);
  const { threadRoots } = page;
  for (let node = 1; node < size; node = total[node] > 0 ? node + 1 : end[node]) {
    if (total[node] === 0 || (threadRoots && parent[node] === 0)) continue;
    let outer = latest[label[node]];
    while (outer > 0 && end[outer] <= node) outer = outwards[outer];
    latest[label[node]] = node;
    weights[frame[node]] += total[node];
    if (outer === 0) continue;
    outwards[node] = outer;
    weights[frame[outer]] -= total[node];
  }
  return weights;
});

/** @type {(self: Float64Array, total: Float64Array) => Map<number, Method>} From the frames' weights. */
function byLabel(self, total) {
  const methods = new Map();
  frames.forEach(({ label }, frame) => {
    if (total[frame] === 0) return;
    let method = methods.get(label);
    if (!method) methods.set(label, (method = { label, self: 0, total: 0, frames: [] }));
    method.self += self[frame];
    method.total += total[frame];
    method.frames.push(frame);
  });
  return methods;
}

export const methodsOf = remembered((/** @type {Weights} */ weights) => byLabel(selfOfFrames(weights), totalOfFrames(weights)));

/**
 * By self. Their totals leave out the callees, which would take most of the time to work out.
 * @param {Weights} weights
 * @param {number} count
 */
export function hottestMethods(weights, count) {
  const self = selfOfFrames(weights);
  return [...byLabel(self, self).values()].sort(methodOrders.self).slice(0, count);
}

/** @type {Record<string, (a: Method, b: Method) => number>} */
export const methodOrders = {
  self: (a, b) => b.self - a.self || b.total - a.total || a.label - b.label,
  total: (a, b) => b.total - a.total || b.self - a.self || a.label - b.label,
  name: (a, b) => a.label - b.label,
};

/**
 * Divides a method by a property of its frames. Heaviest first.
 * @template {'kind' | 'trust' | 'line'} Property
 * @param {Weights} weights
 * @param {Method} method
 * @param {Property} property
 * @param {'self' | 'total'} measure
 */
export function divide(weights, method, property, measure = 'total') {
  const ofFrame = (measure === 'self' ? selfOfFrames : totalOfFrames)(weights);
  /** @type {Map<(typeof frames)[0][Property], number>} */
  const parts = new Map();
  for (const frame of method.frames) {
    const value = frames[frame][property];
    if (ofFrame[frame] > 0) parts.set(value, (parts.get(value) ?? 0) + ofFrame[frame]);
  }
  return [...parts].sort((a, b) => b[1] - a[1]);
}

/**
 * A sample counts for the caller of the method's outermost frame, as under `--callers`, and for the
 * callee of its innermost. So the callers add up to its total, and so do the callees with its self.
 * @param {Weights} weights
 * @param {number} method A label.
 */
export function neighboursOf({ tree, total }, method) {
  const { size, label, parent, end } = tree;
  /** @type {Map<number, number>[]} */
  const [callers, callees] = [new Map(), new Map()];
  /** @type {(tally: Map<number, number>, node: number, weight: number) => void} */
  const count = (tally, node, weight) => void tally.set(label[node], (tally.get(label[node]) ?? 0) + weight);
  /** The method's frames on the present path, each with the callee that the path goes on to. @type {{node: number, callee: number}[]} */
  const path = [];
  for (let node = 1; node < size; node = total[node] > 0 ? node + 1 : end[node]) {
    if (total[node] === 0) continue;
    while (path.length > 0 && end[path[path.length - 1].node] <= node) path.pop();
    const outer = path.at(-1);
    if (outer?.node === parent[node]) count(callees, (outer.callee = node), total[node]);
    if (label[node] !== method) continue;
    if (outer) count(callees, outer.callee, -total[node]);
    else if (parent[node] > 0) count(callers, parent[node], total[node]);
    path.push({ node, callee: 0 });
  }
  /** @type {(tally: Map<number, number>) => Neighbour[]} */
  const ranked = (tally) => Array.from(tally, ([label, weight]) => ({ label, weight }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight || a.label - b.label);
  return { callers: ranked(callers), callees: ranked(callees) };
}
