// Whether `verify` agrees with the ten largest repairs of the workloads.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  binary, jdk, ourAgent, printTable, reportJson, Running, scratch, succeed, workload, workloadNames,
} from './support/index.js';

const warmUpSeconds = 15,
  seconds = process.env.JITSIGHT_BENCH_SECONDS ?? '5',
  interval = '100us',
  largest = 10,
  target = 8;

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} pid */
function cpuSeconds(pid) {
  const [user, system] = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/**
 * Each repair comes with the method whose share it changes. A repair towards a caller changes only
 * the callee's.
 * @param {string} name
 */
async function findRepairs(name) {
  // The agent is there from the start, so no code has to be compiled again before the experiment.
  const jvm = new Running(workload(jdk, name, 3600, [`${ourAgent('1s').option},duration=1ms`]), { lifeMs: 900_000 });
  while (cpuSeconds(jvm.pid) < warmUpSeconds) await sleep(200);
  const file = path.join(scratch(), 'bench.data');
  await succeed([binary, 'record', '-p', `${jvm.pid}`, '-i', interval, '-d', '2', '-o', file]);
  jvm.signalGroup('SIGSTOP');
  const [repaired, unrepaired] = await Promise.all([[], ['--no-repair']].map(
    async (flags) => (await reportJson(file, '--thread', 'main', ...flags)).events.cpu));
  /** @type {(event: {methods: {method: string, total: number}[]}, of: string) => number} */
  const total = (event, of) => event.methods.find(({ method }) => method === of)?.total ?? 0;
  /** @type {{from: string, to: string, share: number}[]} */
  const repairs = repaired.repairs;
  return repairs.map(({ from, to, share }) => {
    const [gained, lost] = [total(repaired, to) - total(unrepaired, to), total(unrepaired, from) - total(repaired, from)];
    return { name, jvm, from, to, share, tested: gained >= Math.min(lost, share / 2) ? to : from };
  });
}

const repairs = [];
for (const name of workloadNames) repairs.push(...(await findRepairs(name)));
repairs.sort((a, b) => b.share - a.share);

/** @param {string} method */
const short = (method) => method.split('.').slice(-2).join('.');
const chosen = repairs.slice(0, largest);

// One experiment for each JVM, because the code that follows one has other repairs.
const results = new Map();
for (const jvm of new Set(chosen.map((repair) => repair.jvm))) {
  const methods = chosen.filter((repair) => repair.jvm === jvm).map(({ tested }) => tested);
  jvm.signalGroup('SIGCONT');
  const { stdout } = await succeed([binary, 'verify', '-p', `${jvm.pid}`, '-i', interval, '-d', seconds, '-f', 'json', ...methods]);
  jvm.signalGroup('SIGKILL');
  for (const result of JSON.parse(stdout).methods) results.set(`${jvm.pid} ${result.method}`, result);
}

const rows = [];
for (const { name, jvm, from, to, share, tested } of chosen) {
  const { unrepaired, before, after, verdict } = results.get(`${jvm.pid} ${tested}`);
  const isNearer = Math.abs(after.share - before.share) < Math.abs(after.share - unrepaired.share);
  rows.push({
    workload: name,
    repair: `${short(from)} → ${short(to)}`,
    size: percent(share),
    tested: short(tested),
    "JVM's account": percent(unrepaired.share),
    repaired: percent(before.share),
    'not inlined': `${percent(after.share)} ± ${(100 * after.margin).toFixed(1)}`,
    verdict,
    nearer: isNearer ? 'repaired' : "JVM's",
  });
}
printTable(`The largest repairs: ${jdk.name}, cpu@${interval}, ${seconds} s`, rows);

const confirmed = rows.filter(({ verdict }) => verdict === 'confirmed').length;
const nearer = rows.filter((row) => row.nearer === 'repaired').length;
console.log(`\nConfirmed: ${confirmed} of ${rows.length}. Target ${target}: ${confirmed >= target ? 'met' : 'missed'}`);
console.log(`The repaired share is nearer than the JVM's account: ${nearer} of ${rows.length}`);
// The stopped JVMs would keep this process waiting.
process.exit(confirmed >= target ? 0 : 1);
