// Sets a sum of costs beside the throughput that is really lost, at a rate high enough to show it.
import { estimate, interleave, median } from './statistics.js';
import { withInterval } from './table.js';

/**
 * One row of a table.
 * @param {string} workload
 * @param {number} count
 * @param {() => Promise<number>} unprofiled Gives the units of work that were done.
 * @param {() => Promise<{units: number, percent: number}>} profiled Also gives the sum.
 */
export async function crossCheck(workload, count, unprofiled, profiled) {
  /** @type {number[]} */
  const sums = [];
  const rounds = await interleave(count, {
    none: unprofiled,
    again: unprofiled,
    fast: async () => {
      const { units, percent } = await profiled();
      sums.push(percent);
      return units;
    },
  });
  const loss = estimate(rounds, (round) => 100 * (1 - round.fast / round.none));
  const noise = estimate(rounds, (round) => 100 * (1 - round.again / round.none));
  return {
    workload,
    'sum': median(sums).toFixed(1),
    'throughput lost': withInterval(loss, 1),
    'A/A': withInterval(noise, 1),
    'cross-check': loss.low > Math.max(noise.high, 0) ? 'above the noise' : 'unresolved',
  };
}
