// The share of each loop that goes to its costly method, beside the share of that method when it is
// not inlined. JITSIGHT_BENCH_PEERS=no leaves out async-profiler and JFR.
import fs from 'node:fs';
import path from 'node:path';
import {
  attachToCase, blameCases, caseCommand, costlyShare, notInlined, recordCase, unseenCases,
} from '../tests/e2e/support/blame.js';
import {
  isChosen, jdk, jdkOf, parseCollapsed, printTable, reportStacks, scratch, succeed,
} from './support/index.js';

/** @import { Case } from '../tests/e2e/support/blame.js' */

const { ASYNC_PROFILER, JITSIGHT_BENCH_PEERS } = process.env;
const mostPoints = 10, mostCheapShare = 0.2;

// JDK 25's JFR samples at a pc and walks at the next safepoint, which earlier ones do not.
const jfrJdk = jdkOf(25) ?? jdk;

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
  await succeed(caseCommand(jfrJdk, which, 2, [
    '-XX:+UnlockDiagnosticVMOptions', '-XX:+DebugNonSafepoints',
    `-XX:StartFlightRecording=filename=${file},settings=${settings}`,
  ]));
  const { stdout } = await succeed([path.join(jfrJdk.home, 'bin/jfr'), 'print', '--stack-depth', '64', file]);
  const stacks = stdout.split('jdk.ExecutionSample {').slice(1).map((event) => ({
    frames: [...event.matchAll(/^ {4}(\S+)\(/gm)].map(([, method]) => method),
    weight: 1,
  }));
  return costlyShare(stacks, which).share;
}

/** Returns the number of hits in each column. @param {string} title @param {Case[]} cases */
async function measure(title, cases) {
  const rows = [];
  /** @type {Record<string, number>} */
  const hits = {};
  let mostCheap = 0;
  for (const which of cases) {
    const { share: truth } = await recordCase(jdk, which, notInlined);
    const { file, share } = await recordCase(jdk, which);
    const attached = await attachToCase(jdk, which);
    mostCheap = Math.max(mostCheap, attached.cheap);
    /** @type {Record<string, number>} */
    const shares = {
      'launched': share,
      'attached': attached.share,
      '--recompile': (await attachToCase(jdk, which, ['--recompile'])).share,
      '--no-repair': costlyShare(await reportStacks(file, '--no-repair'), which).share,
    };
    if (JITSIGHT_BENCH_PEERS !== 'no') {
      if (ASYNC_PROFILER) shares['async-profiler'] = await byAsyncProfiler(which);
      shares[`JFR ${jfrJdk.version}`] = await byJfr(which);
    }
    /** @type {Record<string, string>} */
    const row = { 'case': which.name, 'not inlined': (100 * truth).toFixed(0) };
    for (const [column, value] of Object.entries(shares)) {
      const isNear = Math.abs(value - truth) * 100 <= mostPoints;
      hits[column] = (hits[column] ?? 0) + Number(isNear);
      row[column] = `${Number.isNaN(value) ? 'no samples' : (100 * value).toFixed(0)}${isNear ? '' : ' *'}`;
    }
    rows.push({ ...row, 'cheap, attached': (100 * attached.cheap).toFixed(0) });
  }
  const totals = Object.entries(hits).map(([column, count]) => [column, `${count} of ${cases.length}`]);
  rows.push({ case: `within ${mostPoints} points`, ...Object.fromEntries(totals) });
  printTable(`${title}: the costly method's share in percent, JDK ${jdk.version}. A star marks a miss.`, rows);
  return { hits, mostCheap };
}

const [tuned, unseen] = [blameCases, unseenCases].map((cases) =>
  cases.filter(({ name, program }) => isChosen(name.toLowerCase()) || isChosen(program.toLowerCase())));
if (tuned.length > 0) {
  const { hits, mostCheap } = await measure('The loops that repair was tuned on', tuned);
  const missesAttached = jdk.version >= 25 ? 5 : 9;
  if (Math.min(hits.launched, hits['--recompile'], hits.attached + missesAttached) < tuned.length) process.exitCode = 1;
  if (mostCheap > mostCheapShare) process.exitCode = 1;
}
if (unseen.length > 0) await measure('Unseen loops', unseen);
