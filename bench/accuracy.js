// The share of each loop that goes to its costly method, beside the share of that method when it is
// not inlined. JITSIGHT_BENCH_PEERS=no leaves out async-profiler and JFR.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { blameCases, caseCommand, costlyShare, notInlined, recordCase } from '../tests/e2e/support/blame.js';
import {
  binary, isChosen, jdk, parseCollapsed, printTable, reportStacks, Running, scratch, succeed,
} from './support/index.js';

/** @import { Case } from '../tests/e2e/support/blame.js' */

const { ASYNC_PROFILER, JITSIGHT_BENCH_PEERS } = process.env;
const mostPoints = 10;

/** @param {Case} which */
async function afterLateAttach(which) {
  const file = path.join(scratch(), 'bench.data');
  const jvm = new Running(caseCommand(jdk, which, 60));
  try {
    await setTimeout(700);
    await succeed([binary, 'record', '-p', `${jvm.pid}`, '--recompile', '-d', '0.5', '-i', '250us', '-o', file]);
  } finally {
    jvm.signalGroup('SIGKILL');
  }
  return costlyShare(await reportStacks(file), which).share;
}

/** @param {Case} which */
async function byAsyncProfiler(which) {
  const file = path.join(scratch(), 'bench.collapsed');
  const option = `-agentpath:${ASYNC_PROFILER}=start,event=cpu,interval=1ms,dot,file=${file}`;
  await succeed(caseCommand(jdk, which, 2, [option]));
  return costlyShare(parseCollapsed(fs.readFileSync(file, 'utf8')), which).share;
}

/** With the flags that its documentation advises. @param {Case} which */
async function byJfr(which) {
  const [file, settings] = ['bench.jfr', 'bench.jfc'].map((name) => path.join(scratch(), name));
  fs.writeFileSync(settings, `<configuration version="2.0"><event name="jdk.ExecutionSample">
    <setting name="enabled">true</setting><setting name="period">1 ms</setting></event></configuration>`);
  await succeed(caseCommand(jdk, which, 2, [
    '-XX:+UnlockDiagnosticVMOptions', '-XX:+DebugNonSafepoints',
    `-XX:StartFlightRecording=filename=${file},settings=${settings}`,
  ]));
  const { stdout } = await succeed([path.join(jdk.home, 'bin/jfr'), 'print', '--stack-depth', '64', file]);
  const stacks = stdout.split('jdk.ExecutionSample {').slice(1).map((event) => ({
    frames: [...event.matchAll(/^ {4}(\S+)\(/gm)].map(([, method]) => method),
    weight: 1,
  }));
  return costlyShare(stacks, which).share;
}

const rows = [];
/** @type {Record<string, number>} */
const hits = {};
const cases = blameCases.filter(({ name }) => isChosen(name.toLowerCase()));
for (const which of cases) {
  const { share: truth } = await recordCase(jdk, which, notInlined);
  const { file, share } = await recordCase(jdk, which);
  /** @type {Record<string, number>} */
  const shares = {
    jitsight: share,
    '--recompile': await afterLateAttach(which),
    '--no-repair': costlyShare(await reportStacks(file, '--no-repair'), which).share,
  };
  if (JITSIGHT_BENCH_PEERS !== 'no') {
    if (ASYNC_PROFILER) shares['async-profiler'] = await byAsyncProfiler(which);
    shares.JFR = await byJfr(which);
  }
  /** @type {Record<string, string>} */
  const row = { case: which.name, 'not inlined': (100 * truth).toFixed(0) };
  for (const [column, value] of Object.entries(shares)) {
    const isNear = Math.abs(value - truth) * 100 <= mostPoints;
    hits[column] = (hits[column] ?? 0) + Number(isNear);
    row[column] = `${Number.isNaN(value) ? 'no samples' : (100 * value).toFixed(0)}${isNear ? '' : ' *'}`;
  }
  rows.push(row);
}
const totals = Object.entries(hits).map(([column, count]) => [column, `${count} of ${cases.length}`]);
rows.push({ case: `within ${mostPoints} points`, ...Object.fromEntries(totals) });
printTable(`The costly method's share in percent, JDK ${jdk.version}. A star marks a miss.`, rows);
if (Math.min(hits.jitsight, hits['--recompile']) < cases.length) process.exitCode = 1;
