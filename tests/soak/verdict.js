// Adds up outcomes, and holds them against the bounds.

/** @import { Counts, Outcome } from './attempt.js' */

const bounds = /** @type {const} */ ([['broken', 0.005], ['partial', 0.01]]);

/**
 * @param {Outcome[]} outcomes
 * @param {string} [event] By default, all.
 * @returns {Counts}
 */
export function total(outcomes, event) {
  const chosen = outcomes.flatMap(({ counts }) => (event ? (counts[event] ?? []) : Object.values(counts)));
  /** @param {keyof Counts} key */
  const sum = (key) => chosen.reduce((sum, counts) => sum + counts[key], 0);
  return { samples: sum('samples'), walks: sum('walks'), broken: sum('broken'), partial: sum('partial') };
}

/**
 * cpu is also judged alone, since the wall samples of idle threads would water down its share.
 * @param {Outcome[]} outcomes
 */
export function shares(outcomes) {
  return bounds.flatMap(([flaw, bound]) =>
    [undefined, 'cpu'].map((event) => {
      const counts = total(outcomes, event);
      const share = counts[flaw] / Math.max(counts.samples, 1);
      return { name: event ? `${flaw} in ${event}` : flaw, share, isMiss: share >= bound };
    }),
  );
}

/**
 * One row for each scenario, and one for all.
 * @param {Outcome[]} outcomes
 */
export function judge(outcomes) {
  const names = [...new Set(outcomes.map(({ run }) => run.scenario))].sort();
  return [...names, 'all'].map((scenario) => {
    const own = outcomes.filter(({ run }) => scenario === 'all' || run.scenario === scenario);
    const failed = own.filter(({ failure }) => failure).length;
    const flaws = shares(own);
    const missed = failed > 0 || total(own, 'cpu').samples === 0 || flaws.some(({ isMiss }) => isMiss);
    return {
      scenario,
      runs: `${own.length}`,
      failed: `${failed}`,
      samples: total(own).samples.toLocaleString('en'),
      walks: total(own).walks.toLocaleString('en'),
      ...Object.fromEntries(flaws.map(({ name, share }) => [name, `${(100 * share).toFixed(3)}%`])),
      verdict: missed ? 'missed' : 'met',
    };
  });
}
