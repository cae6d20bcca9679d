// Chooses few runs that between them hold every pair of scenario, JDK, collector and event.

/** @typedef {{scenario: string, jdk: string, collector: string, events: string[]}} Run */

/** @param {Run} run */
export function pairsIn({ scenario, jdk, collector, events }) {
  const others = [scenario, jdk, collector];
  const pairs = [`${scenario} + ${jdk}`, `${scenario} + ${collector}`, `${jdk} + ${collector}`];
  return [...pairs, ...events.flatMap((event) => others.map((other) => `${other} + ${event}`))];
}

/**
 * Takes the run that adds most pairs, until none is left. The same arguments give the same plan.
 * @param {Run[]} possible
 * @param {number} round Decides between equals, so that a later round meets other triples.
 */
export function coverPairs(possible, round) {
  let random = round + 1;
  const candidates = possible
    .map((run) => ({ run, pairs: pairsIn(run), rank: (random = (random * 48271) % 0x7fffffff) }))
    .sort((a, b) => a.rank - b.rank);
  const missing = new Set(candidates.flatMap(({ pairs }) => pairs));
  /** @type {Run[]} */
  const plan = [];
  while (missing.size > 0) {
    const gains = candidates.map(({ pairs }) => pairs.filter((pair) => missing.has(pair)).length);
    const { run, pairs } = candidates[gains.indexOf(Math.max(...gains))];
    for (const pair of pairs) missing.delete(pair);
    plan.push(run);
  }
  return plan;
}
