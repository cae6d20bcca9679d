// Figures with their uncertainty, from rounds in which every variant ran once.

/** @typedef {{value: number, low: number, high: number}} Estimate */

const resamples = 2000;

/** @param {number[]} values */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * The median of `figure` over the rounds, with a 95% bootstrap interval. With `divisor`, the ratio
 * of two medians.
 * @template Round
 * @param {Round[]} rounds
 * @param {(round: Round) => number} figure
 * @param {(round: Round) => number} divisor
 * @returns {Estimate}
 */
export function estimate(rounds, figure, divisor = () => 1) {
  const of = (/** @type {Round[]} */ some) => median(some.map(figure)) / median(some.map(divisor));
  const draw = () => rounds[Math.floor(Math.random() * rounds.length)];
  const values = Array.from({ length: resamples }, () => of(rounds.map(draw))).sort(
    (a, b) => a - b,
  );
  return { value: of(rounds), low: values[0.025 * resamples], high: values[0.975 * resamples - 1] };
}

/**
 * Measures every variant once in each round. The order rotates, so that a drift of the machine's
 * speed favours none.
 * @param {number} count
 * @param {Record<string, () => Promise<number>>} variants
 */
export async function interleave(count, variants) {
  const names = Object.keys(variants);
  const rounds = [];
  for (let i = 0; i < count; i++) {
    /** @type {Record<string, number>} */
    const round = {};
    for (let k = 0; k < names.length; k++) {
      const name = names[(i + k) % names.length];
      round[name] = await variants[name]();
    }
    rounds.push(round);
  }
  return rounds;
}
