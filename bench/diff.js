// Whether `diff` tells a regression from chance on real programs, warm-up included.
import {
  binary, defaultJdk, printTable, record, succeed, testClassPath, workload, workloads,
} from './support/index.js';

const seconds = 8;

/** @param {string} name @param {number} extraPercent */
async function recorded(name, extraPercent) {
  const [java, flag, classPath, ...program] = workload(defaultJdk, name, seconds);
  const command = [java, flag, `${classPath}:${testClassPath()}`, 'Slowed', `${extraPercent}`, ...program];
  const { file, status, stderr } = await record(['-i', '1ms'], command);
  if (status !== 0) throw new Error(stderr);
  return file;
}

/**
 * @param {string[]} files
 * @returns {Promise<{method: string, significant: boolean}[]>}
 */
async function changes(...files) {
  return JSON.parse((await succeed([binary, 'diff', ...files, '-f', 'json'])).stdout).events.cpu.methods;
}

const rows = [];
for (const name of Object.keys(workloads)) {
  const first = await recorded(name, 0);
  const unchanged = await changes(first, await recorded(name, 0));
  const [top] = await changes(first, await recorded(name, 10));
  const alarms = unchanged.filter((change) => change.significant).length;
  const met = alarms === 0 && top.method === 'Slowed.planted' && top.significant;
  if (!met) process.exitCode = 1;
  rows.push({
    workload: name,
    'methods compared': `${unchanged.length}`,
    'significant in a second run': `${alarms}`,
    'first with 10% planted': top.method + (top.significant ? '' : ' (within noise)'),
    result: met ? 'met' : 'missed',
  });
}
printTable(`Runs of ${seconds} s from the JVM's start, sampled every 1 ms, on ${defaultJdk.name}`, rows);
