// The share of a process's CPU time that the default `cpu` recording takes.
//
// Throughput varies by more than that between identical runs, so the share is added up from its
// parts. bench/throughput.js looks for what the sum misses.
import path from 'node:path';
import {
  besidePeer, binary, clocked, estimate, interleave, java, jdk, measureTicks, median, ourAgent,
  peerAgent, peerVariant, printTable, reportJson, scratch, secondsEach, verdict, withInterval,
  workload, workloadNames,
} from './support/index.js';

const count = 3,
  seconds = Number(process.env.JITSIGHT_BENCH_SECONDS ?? 30),
  interval = '10ms';
const targets = { sum: 0.5, threads: 0.1, ofPeer: 0.6 };
const longRun = { lifeMs: (seconds + 90) * 1000 };
const ticks = await measureTicks();
const signalSeconds = await secondsEach();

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
 * @param {Record<string, number>} spent In seconds.
 * @param {number} whole
 * @returns {Parts}
 */
const inPercent = (spent, whole) =>
  Object.fromEntries(Object.entries(spent).map(([part, time]) => [part, (100 * time) / whole]));

/** @param {Parts} parts */
const total = (parts) => Object.values(parts).reduce((sum, part) => sum + part);

/** @param {string} name */
async function ourParts(name) {
  const file = path.join(scratch(), 'bench.data');
  const command = await clocked([binary, 'record', '-o', file, '--', ...workload(jdk, name, seconds)], longRun);
  const { cost } = await reportJson(file);
  return inPercent({
    signals: ticks.of(cost),
    handler: cost.handler_seconds,
    threads: cost.agent_cpu_seconds,
    command: command.process_cpu_seconds,
    start: startSeconds('ours'),
  }, cost.process_cpu_seconds);
}

/** @param {string} name */
async function peerParts(name) {
  const cost = await clocked(workload(jdk, name, seconds, [peerAgent(interval)]), longRun);
  return inPercent(
    { signals: cost.signals * signalSeconds, handler: cost.handler_seconds, start: startSeconds('peer') },
    cost.process_cpu_seconds,
  );
}

/** @param {string} name */
async function measure(name) {
  /** @type {Parts[]} */
  const ours = [];
  const rounds = await interleave(count, {
    ours: async () => total(ours[ours.push(await ourParts(name)) - 1]),
    ...peerVariant(async () => total(await peerParts(name))),
  });
  const sum = estimate(rounds, (round) => round.ours);
  const { ratio, result, 'async-profiler': peer } = besidePeer(rounds, 'ours', targets.ofPeer);
  return {
    workload: name,
    ...Object.fromEntries(
      Object.keys(ours[0]).map((part) => [part, median(ours.map((run) => run[part])).toFixed(2)]),
    ),
    [`threads and command at most ${targets.threads}`]: verdict(estimate(ours, (run) => run.threads + run.command), targets.threads),
    'sum': withInterval(sum, 2),
    [`at most ${targets.sum}`]: verdict(sum, targets.sum),
    'async-profiler': peer,
    ratio,
    [`at most ${targets.ofPeer}`]: result,
  };
}

const rows = [];
for (const name of workloadNames) rows.push(await measure(name));
printTable(`Overhead in percent: ${jdk.name}, ${count} runs of ${seconds} s, ${ticks.text}`, rows);
