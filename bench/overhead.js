// The share of a process's CPU time that the default `cpu` recording takes.
//
// Throughput varies by more than that between identical runs, so the share is added up from its
// parts. bench/throughput.js looks for what the sum misses.
import {
  besidePeer, clocked, estimate, interleave, java, jdk, median, ourAgent, peerAgent, peerVariant,
  printTable, reportJson, secondsEach, succeed, verdict, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 3,
  seconds = Number(process.env.JITSIGHT_BENCH_SECONDS ?? 30),
  interval = '10ms';
const longRun = { lifeMs: (seconds + 90) * 1000 };
const signalSeconds = await secondsEach('signal_cost');

/** @param {string[]} options */
const shortRun = async (...options) =>
  (await clocked(java(jdk, ...options, 'Echo', 0))).process_cpu_seconds;

// Starting and ending take place on the JVM's threads, outside any handler.
const starts = await interleave(9, {
  none: () => shortRun(),
  ours: () => shortRun(ourAgent(interval).option),
  ...peerVariant(() => shortRun(peerAgent(interval))),
});
/** @param {string} variant */
const startSeconds = (variant) => estimate(starts, (round) => round[variant] - round.none).value;

/** @typedef {Record<string, number>} Parts In percent. */

/**
 * @param {import('./support/clock.js').Clock & {agent_cpu_seconds?: number}} cost
 * @param {string} variant
 * @returns {Parts}
 */
function partsOf(cost, variant) {
  const percent = 100 / cost.process_cpu_seconds;
  return {
    signals: percent * cost.signals * signalSeconds,
    handler: percent * cost.handler_seconds,
    threads: percent * (cost.agent_cpu_seconds ?? 0),
    start: percent * startSeconds(variant),
  };
}

/** @param {Parts} parts */
const total = (parts) => Object.values(parts).reduce((sum, part) => sum + part);

/** @param {string} name */
async function measure(name) {
  /** @type {Parts[]} */
  const ours = [];
  const rounds = await interleave(count, {
    ours: async () => {
      const { file, option } = ourAgent(interval);
      await succeed(workload(jdk, name, seconds, [option]), longRun);
      const parts = partsOf((await reportJson(file)).cost, 'ours');
      ours.push(parts);
      return total(parts);
    },
    ...peerVariant(async () =>
      total(partsOf(await clocked(workload(jdk, name, seconds, [peerAgent(interval)]), longRun), 'peer')),
    ),
  });
  const sum = estimate(rounds, (round) => round.ours);
  const { ratio, result, 'async-profiler': peer } = besidePeer(rounds, 'ours', 1);
  return {
    workload: name,
    ...Object.fromEntries(
      Object.keys(ours[0]).map((part) => [part, median(ours.map((run) => run[part])).toFixed(2)]),
    ),
    'sum': withInterval(sum, 2),
    'at most 0.5': verdict(sum, 0.5),
    'async-profiler': peer,
    ratio,
    'less than it': result,
  };
}

const rows = [];
for (const name of workloadNames) rows.push(await measure(name));
const signal = `${(1e6 * signalSeconds).toFixed(1)} µs for a signal`;
printTable(`Overhead in percent: ${jdk.name}, ${count} runs of ${seconds} s, ${signal}`, rows);
