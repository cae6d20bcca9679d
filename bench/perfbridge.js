// What keeping a perf map or a jitdump current adds to the CPU time of the clojure workload, which
// compiles and unloads code all the time.
//
// All of the work is on one thread of the agent, whose CPU time is set against the process's.
// Throughput is compared too, where a cost that this misses would show.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  agent, estimate, interleave, jdk, printTable, Running, scratch, verdict, withInterval, workload,
} from './support/index.js';

const count = Number(process.env.JITSIGHT_BENCH_ROUNDS ?? 5),
  seconds = 10;

/** @type {Record<string, () => string>} */
const files = {
  perfmap: () => 'perfmap',
  jitdump: () => `jitdump,directory=${scratch()}`,
  'perfmap,unfoldall': () => 'perfmap,unfoldall',
};

/** In nanoseconds, for the threads that live now. @param {number} pid */
function cpuTimes(pid) {
  const times = { agent: 0, all: 0 };
  for (const tid of fs.readdirSync(`/proc/${pid}/task`)) {
    const read = (/** @type {string} */ name) =>
      fs.readFileSync(`/proc/${pid}/task/${tid}/${name}`, 'utf8');
    try {
      const time = parseInt(read('schedstat'));
      times.all += time;
      if (read('comm').startsWith('jitsight')) times.agent += time;
    } catch {
      // It has just ended.
    }
  }
  return times;
}

/** @param {string[]} options */
async function measure(options) {
  const jvm = new Running(workload(jdk, 'clojure', seconds, options), {});
  await sleep(1000 * seconds);
  const { agent, all } = cpuTimes(jvm.pid);
  const { stdout } = await jvm.finish();
  fs.rmSync(`/tmp/perf-${jvm.pid}.map`, { force: true });
  return { percent: (100 * agent) / (all - agent), units: Number(/units=(\d+)/.exec(stdout)?.[1]) };
}

/** @type {Record<string, number[]>} */
const shares = {};
/** @type {Record<string, () => Promise<number>>} */
const variants = {};
for (const name of ['none', 'again']) variants[name] = async () => (await measure([])).units;
for (const [name, options] of Object.entries(files)) {
  variants[name] = async () => {
    const { percent, units } = await measure([`-agentpath:${agent}=${options()}`]);
    (shares[name] ??= []).push(percent);
    return units;
  };
}
const rounds = await interleave(count, variants);

/** @param {string} name */
function throughputLost(name) {
  const loss = estimate(rounds, (round) => 100 * (1 - round[name] / round.none));
  return { 'throughput lost': withInterval(loss, 1) };
}

const rows = Object.keys(files).map((name) => {
  const added = estimate(shares[name], (percent) => percent);
  const cells = { 'CPU time added': withInterval(added, 2), target: '1', result: verdict(added, 1) };
  return { options: name, ...cells, ...throughputLost(name) };
});
printTable(`Percent, on clojure: ${jdk.name}, ${count} runs of ${seconds} s`, [
  ...rows,
  { options: 'none (A/A)', ...throughputLost('again') },
]);
