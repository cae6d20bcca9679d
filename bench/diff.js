// Whether `diff` tells a regression from chance, beside a program that keeps the other core busy.
import path from 'node:path';
import {
  Running, binary, classPathOf, java, jdk, jitsight, printTable, projectFolder, record, succeed,
} from './support/index.js';

const seconds = 4, trials = 20, runsOnASide = 3;
const targets = { mostAlarms: 1, leastFound: 18 };
const classPath = classPathOf([path.join(projectFolder, 'bench/workloads/Reports.java')], []);

/** @param {number} extraPercent */
async function recorded(extraPercent) {
  const { file, status, stderr } = await record(['-i', '1ms'], [jdk.java, '-cp', classPath, 'Reports', `${seconds}`, `${extraPercent}`]);
  if (status !== 0) throw new Error(stderr);
  return file;
}

const neighbour = new Running(java(jdk, 'Split', 3600), { lifeMs: 3_600_000 });
/** @type {string[]} */
const same = [], slower = [];
for (let i = 0; i < trials; ++i) {
  same.push(await recorded(0), await recorded(0));
  slower.push(await recorded(30));
}
neighbour.signalGroup('SIGKILL');

/** The trials share their runs, which keeps this short. @param {string[]} files @param {number} first */
const sideOf = (files, first) => Array.from({ length: runsOnASide }, (_, i) => files[(first + i) % files.length]);
/** @param {string[]} words */
const fails = async (...words) => Number((await jitsight(['diff', ...words, '--fail-over', '2'])).status !== 0);

let [pairAlarms, sideAlarms, found] = [0, 0, 0];
for (let i = 0; i < trials; ++i) {
  pairAlarms += await fails(same[2 * i], same[2 * i + 1]);
  const before = ['--before', ...sideOf(same, 2 * i), '--after'];
  sideAlarms += await fails(...before, ...sideOf(same, 2 * i + runsOnASide));
  /** @type {{method: string, significant: boolean, change: number}[]} */
  const methods = JSON.parse((await succeed([binary, 'diff', ...before, ...sideOf(slower, i), '-f', 'json'])).stdout).events.cpu.methods;
  found += Number(methods.some(({ method, significant, change }) => method === 'Reports.sort' && significant && change > 0));
}

const rows = [
  { case: 'identical, one run a side: fails --fail-over 2', count: pairAlarms, isMet: pairAlarms <= targets.mostAlarms },
  { case: `identical, ${runsOnASide} runs a side: fails --fail-over 2`, count: sideAlarms, isMet: sideAlarms <= targets.mostAlarms },
  { case: `a method is 30% slower, ${runsOnASide} runs a side: found`, count: found, isMet: found >= targets.leastFound },
];
if (!rows.every(({ isMet }) => isMet)) process.exitCode = 1;
printTable(`Runs of ${seconds} s from the JVM's start, sampled every 1 ms, on ${jdk.name}`,
  rows.map((row) => ({ case: row.case, count: `${row.count} of ${trials}`, result: row.isMet ? 'met' : 'missed' })));
