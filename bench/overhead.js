// The share of a process's CPU time that profiling takes.
//
// Throughput varies by more than that between identical runs, so the share is added up from its
// parts. Throughput is then compared at ten times the rate, where a cost that the sum misses shows.
import path from 'node:path';
import {
  buildFolder, estimate, interleave, isChosen, java, jdk, jdkOf, median, ourAgent, printTable,
  reportJson, run, succeed, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 6,
  seconds = 3;

const probe = await run([path.join(buildFolder, 'bench/signal_cost')]);
if (probe.status !== 0) {
  console.log(`\nOverhead skipped: ${probe.stderr}`);
  process.exit(0);
}
const signalSeconds = Number(probe.stdout) / 1e9;

/** @typedef {(options: string[]) => string[]} Program */

/** @param {string[]} command */
async function unitsOfWork(command) {
  return Number(/units=(\d+)/.exec((await succeed(command)).stdout)?.[1]);
}

/**
 * @param {Program} program
 * @param {string} interval
 */
async function profiled(program, interval) {
  const { file, option } = ourAgent(interval);
  const units = await unitsOfWork(program([option]));
  const { cost } = await reportJson(file);
  const spent = cost.signals * signalSeconds + cost.handler_seconds + cost.agent_cpu_seconds;
  return { units, percent: (100 * spent) / cost.process_cpu_seconds };
}

/** @param {Program} program */
async function measure(program) {
  /** @type {number[]} */
  const sums = [];
  const rounds = await interleave(count, {
    none: () => unitsOfWork(program([])),
    again: () => unitsOfWork(program([])),
    usual: async () => (await profiled(program, '10ms')).percent,
    fast: async () => {
      const { units, percent } = await profiled(program, '1ms');
      sums.push(percent);
      return units;
    },
  });
  const loss = estimate(rounds, (round) => 100 * (1 - round.fast / round.none));
  const noise = estimate(rounds, (round) => 100 * (1 - round.again / round.none));
  return {
    'sum at 10ms': withInterval(
      estimate(rounds, (round) => round.usual),
      2,
    ),
    'sum at 1ms': median(sums).toFixed(1),
    'throughput lost at 1ms': withInterval(loss, 1),
    'A/A': withInterval(noise, 1),
    'cross-check': loss.low > Math.max(noise.high, 0) ? 'above the noise' : 'unresolved',
  };
}

const rows = [];
for (const name of workloadNames) {
  rows.push({
    workload: name,
    ...(await measure((options) => workload(jdk, name, seconds, options))),
  });
}
if (isChosen('vthreads')) {
  const recent = jdk.version >= 21 ? jdk : (jdkOf(25) ?? jdkOf(21));
  const cells =
    recent && (await measure((options) => java(recent, ...options, 'Yielding', seconds)));
  rows.push({ workload: `vthreads (${recent?.name ?? 'skipped: needs JDK 21'})`, ...cells });
}
const signalCost = `${(1e6 * signalSeconds).toFixed(1)} µs for a signal`;
printTable(`Overhead in percent: ${jdk.name}, ${count} runs of ${seconds} s, ${signalCost}`, rows);
