// What `-e objects` costs at its default rate. The overhead is added up and cross-checked as in
// overhead.js, with traps counted as well as ticks.
import path from 'node:path';
import {
  agent, crossCheck, estimate, jdk, median, printTable, reportJson, scratch, succeed,
  verdict, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 3,
  seconds = 4,
  checkSeconds = 2,
  targetPercent = 5;

/**
 * @param {string} name
 * @param {number} length In seconds.
 * @param {string[]} options
 */
async function unitsOfWork(name, length, ...options) {
  return Number(/units=(\d+)/.exec((await succeed(workload(jdk, name, length, options))).stdout)?.[1]);
}

/**
 * The time in handlers includes that in the allocation sampler's callback.
 * @param {string} name
 * @param {string} events
 * @param {number} length
 */
async function profiled(name, events, length) {
  const file = path.join(scratch(), 'bench.data');
  const units = await unitsOfWork(name, length, `-agentpath:${agent}=event=${events},file=${file}`);
  const { cost, events: { objects } } = await reportJson(file);
  const spent = cost.watchpoint_seconds + cost.handler_seconds + cost.agent_cpu_seconds;
  return {
    units,
    percent: (100 * spent) / cost.process_cpu_seconds,
    samples: objects.samples / cost.process_cpu_seconds,
    interval: objects.interval_seconds,
  };
}

const rows = [];
let interval = 0;
for (const name of workloadNames) {
  const runs = [];
  for (let i = 0; i < count; i++) runs.push(await profiled(name, 'objects', seconds));
  const percent = estimate(runs, (one) => one.percent);
  interval = runs[0].interval;
  rows.push({
    workload: name,
    'overhead %': `${withInterval(percent, 2)} ${verdict(percent, targetPercent)}`,
    'samples/CPU s': median(runs.map((one) => one.samples)).toFixed(0),
  });
}

const tenfold = `objects@${Math.round(1e5 * interval)}us,event=alloc@51k`;
const checks = [];
for (const name of ['clojure', 'compress']) {
  const unprofiled = () => unitsOfWork(name, checkSeconds);
  checks.push(await crossCheck(name, count, unprofiled, () => profiled(name, tenfold, checkSeconds)));
}
printTable(`-e objects at the default rate: ${jdk.name}, ${count} runs of ${seconds} s`, rows);
printTable('Overhead in percent at ten times both rates', checks);
