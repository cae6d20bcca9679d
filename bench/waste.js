// What `-e waste` costs and yields at its default rate. The overhead is the one that the report
// prints, cross-checked against the throughput that is lost.
import path from 'node:path';
import {
  agent, crossCheck, estimate, interleave, jdk, median, printTable, reportJson, residentMebibytes,
  scratch, succeed, verdict, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 3,
  seconds = 3,
  yieldSeconds = 10;
const targets = { percent: 3, verdicts: 200, mebibytes: 8 };

/** @param {string} event */
function agentFor(event) {
  const file = path.join(scratch(), 'bench.data');
  return { file, option: `-agentpath:${agent}=event=${event},file=${file}` };
}

/**
 * @param {string} name
 * @param {number} length In seconds.
 * @param {string[]} options
 */
async function unitsOfWork(name, length, ...options) {
  return Number(/units=(\d+)/.exec((await succeed(workload(jdk, name, length, options))).stdout)?.[1]);
}

/**
 * @param {string} name
 * @param {string} event
 */
async function profiled(name, event, length = seconds) {
  const { file, option } = agentFor(event);
  const units = await unitsOfWork(name, length, option);
  const { cost, events } = await reportJson(file);
  const { counts } = events['dead-store'];
  const spent = cost.watchpoint_seconds + cost.handler_seconds + cost.agent_cpu_seconds;
  const verdicts = Object.values(events).reduce((sum, { verdicts }) => sum + verdicts, 0);
  return {
    units,
    percent: (100 * spent) / cost.process_cpu_seconds,
    verdicts: verdicts / cost.process_cpu_seconds,
    armed: (100 * counts['java-ticks-armed']) / counts['java-ticks'],
    interval: events['dead-store'].interval_seconds,
  };
}

/**
 * @param {string} name
 * @param {string} event
 */
function mebibytes(name, event) {
  return residentMebibytes(workload(jdk, name, 10 * seconds, [agentFor(event).option]), seconds);
}

/** @param {string} name */
async function measureYield(name) {
  const runs = [];
  for (let i = 0; i < count; i++) runs.push(await profiled(name, 'waste', yieldSeconds));
  const percent = estimate(runs, (one) => one.percent);
  const verdicts = estimate(runs, (one) => one.verdicts);
  const secondsPerVerdict = estimate(runs, (one) => 1 / one.verdicts);
  const memory = await interleave(count, {
    cpu: () => mebibytes(name, 'cpu'),
    waste: () => mebibytes(name, 'waste'),
  });
  const added = estimate(memory, (round) => round.waste - round.cpu);
  const row = {
    workload: name,
    'overhead %': `${withInterval(percent, 2)} ${verdict(percent, targets.percent)}`,
    'verdicts/CPU s': `${withInterval(verdicts, 0)} ${verdict(secondsPerVerdict, 1 / targets.verdicts)}`,
    'MiB over cpu': `${withInterval(added, 1)} ${verdict(added, targets.mebibytes)}`,
    'armed %': median(runs.map((one) => one.armed)).toFixed(1),
  };
  return { row, interval: runs[0].interval };
}

const yields = [],
  checks = [];
for (const name of workloadNames) {
  const { row, interval } = await measureYield(name);
  yields.push(row);
  const tenfold = `waste@${Math.round(1e5 * interval)}us`;
  checks.push(await crossCheck(name, count, () => unitsOfWork(name, seconds), () => profiled(name, tenfold)));
}
printTable(`-e waste at the default rate: ${jdk.name}, ${count} runs of ${yieldSeconds} s`, yields);
printTable('Overhead in percent at ten times the rate', checks);
