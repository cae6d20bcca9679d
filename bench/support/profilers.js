// The JDK, the workloads and the profilers that a run compares.
import path from 'node:path';
import { agent, defaultJdk, jdkOf, scratch, workloads } from '../../tests/e2e/support/index.js';
import { estimate } from './statistics.js';
import { verdict, withInterval } from './table.js';

const { ASYNC_PROFILER, JITSIGHT_BENCH_JDK, JITSIGHT_BENCH_WORKLOADS } = process.env;

function chooseJdk() {
  const chosen = JITSIGHT_BENCH_JDK ? jdkOf(Number(JITSIGHT_BENCH_JDK)) : defaultJdk;
  if (!chosen)
    throw new Error(`JITSIGHT_BENCH_JDK asks for JDK ${JITSIGHT_BENCH_JDK}, which is absent`);
  return chosen;
}

export const jdk = chooseJdk();

/** Whether JITSIGHT_BENCH_WORKLOADS, if it is set, names it. @param {string} name */
export function isChosen(name) {
  return (
    !JITSIGHT_BENCH_WORKLOADS ||
    JITSIGHT_BENCH_WORKLOADS.toLowerCase().split(/[ ,]+/).includes(name)
  );
}

export const workloadNames = Object.keys(workloads).filter(
  (name) => workloads[name].since <= jdk.version && isChosen(name),
);

/** Samples CPU time from the JVM's start. @param {string} interval */
export function ourAgent(interval) {
  const file = path.join(scratch(), 'bench.data');
  return { file, option: `-agentpath:${agent}=event=cpu@${interval},file=${file}` };
}

/**
 * The same with async-profiler.
 * @param {string} interval
 * @param {string[]} more
 */
export function peerAgent(interval, ...more) {
  const file = path.join(scratch(), 'bench.collapsed');
  const options = ['start', 'event=cpu', `interval=${interval}`, `file=${file}`, ...more];
  return `-agentpath:${ASYNC_PROFILER}=${options.join(',')}`;
}

/**
 * The variant "peer" for `interleave`, if async-profiler is there.
 * @param {() => Promise<number>} measure
 * @returns {Record<string, () => Promise<number>>}
 */
export function peerVariant(measure) {
  return ASYNC_PROFILER ? { peer: measure } : {};
}

/**
 * The cells that set a variant beside the peer. What the variant "none" measured is taken off both.
 * @param {Record<string, number>[]} rounds
 * @param {string} variant
 * @param {number} atMost The target for their ratio.
 * @returns {Record<string, string>}
 */
export function besidePeer(rounds, variant, atMost) {
  const added = (/** @type {string} */ name) => (/** @type {Record<string, number>} */ round) =>
    round[name] - (round.none ?? 0);
  const ours = withInterval(estimate(rounds, added(variant)), 1);
  if (!ASYNC_PROFILER) return { jitsight: ours, result: 'skipped: ASYNC_PROFILER is not set' };
  const ratio = estimate(rounds, added(variant), added('peer'));
  return {
    jitsight: ours,
    'async-profiler': withInterval(estimate(rounds, added('peer')), 1),
    ratio: withInterval(ratio, 2),
    target: `${atMost}`,
    result: verdict(ratio, atMost),
  };
}
