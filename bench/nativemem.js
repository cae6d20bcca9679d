// What the native events cost, and how long they hold up a thread that allocates.
import fs from 'node:fs';
import path from 'node:path';
import { testLibrary } from '../tests/e2e/support/native-memory.js';
import {
  agent, besidePeer, estimate, interleave, isChosen, java, jdk, peerVariant, printTable, reportJson, scratch, succeed, verdict, withInterval, workload, workloadNames,
} from './support/index.js';

const file = path.join(scratch(), 'bench.data');
const peerFile = `${file}.jfr`;
const ours = (rate = '') => `-agentpath:${agent}=event=nativemem${rate},file=${file}`;
const peer = (rate = '') => `-agentpath:${process.env.ASYNC_PROFILER}=start,nativemem${rate},file=${peerFile}`;
const pairs = 2_000_000;

/** @type {(option: string, ...orders: string[]) => Promise<string>} */
async function run(option, ...orders) {
  const input = [`load ${testLibrary('native_memory_now')}`, ...orders, ''].join('\n');
  return (await succeed(java(jdk, option, 'NativeMemory'), { input })).stdout;
}

/** @type {(option: string, bytes: number) => Promise<number>} */
const nanosForPair = async (option, bytes) => Number(/nanos (\d+)/.exec(await run(option, `churn ${bytes} ${pairs}`))?.[1]) / pairs;

async function compareLoop() {
  const rows = [];
  for (const [bytes, rate] of /** @type {const} */ ([[64, '32k'], [4096, '32k'], [4096, '2m']])) {
    const rounds = await interleave(5, {
      none: () => nanosForPair('-Dnone', bytes),
      ours: () => nanosForPair(ours(`@${rate}`), bytes),
      ...peerVariant(() => nanosForPair(peer(`=${rate}`), bytes)),
    });
    rows.push({ 'block, bytes': `${bytes}`, period: rate, ...besidePeer(rounds, 'ours', 0.5) });
  }
  printTable(`Nanoseconds added to a malloc and its free: ${jdk.name}, 5 runs`, rows);

  /** @type {(option: string, written: string) => Promise<number>} */
  const kibOf = async (option, written) => (await nanosForPair(option, 4096)) && fs.statSync(written).size / 1024;
  const sizes = await interleave(3, { ours: () => kibOf(ours(), file), ...peerVariant(() => kibOf(peer(), peerFile)) });
  printTable('KiB in the file of that loop, at the default of each', [besidePeer(sizes, 'ours', 0.1)]);
}

async function measureWorkloads() {
  const seconds = Number(process.env.JITSIGHT_BENCH_SECONDS ?? 30);
  const rows = [];
  for (const name of workloadNames) {
    /** @type {Record<string, number>[]} */
    const runs = [];
    for (let i = 0; i < 3; ++i) {
      await succeed(workload(jdk, name, seconds, [ours()]), { lifeMs: 1000 * (seconds + 60) });
      const { cost, events } = await reportJson(file);
      // The loop's cost for a pair, rounded up, times the calls that the samples stand for.
      const hooks = events['native-alloc'].count * 20e-9;
      const percent = (/** @type {number} */ time) => (100 * time) / cost.process_cpu_seconds;
      runs.push({ hooks: percent(hooks), samples: percent(cost.handler_seconds), threads: percent(cost.agent_cpu_seconds) });
    }
    const sum = estimate(runs, (one) => one.hooks + one.samples + one.threads);
    const parts = Object.keys(runs[0]).map((part) => [part, estimate(runs, (one) => one[part]).value.toFixed(2)]);
    rows.push({ workload: name, ...Object.fromEntries(parts), sum: withInterval(sum, 2), result: verdict(sum, 1) });
  }
  printTable(`Overhead of nativemem in percent: ${jdk.name}, 3 runs of ${seconds} s`, rows);
}

async function measureStalls() {
  const rows = [];
  for (const [variant, option] of [['none', '-Dnone'], ['nativemem', ours()]]) {
    const stdout = await run(option, 'fragment 10000000 100', 'longest-malloc 5000');
    rows.push({ variant, ms: (Number(/longest (\d+)/.exec(stdout)?.[1]) / 1e6).toFixed(1) });
  }
  printTable('The longest malloc and free in 5 s, beside an arena of ten million chunks', rows);
}

if (isChosen('loop')) await compareLoop();
if (isChosen('stalls')) await measureStalls();
if (workloadNames.length > 0) await measureWorkloads();
