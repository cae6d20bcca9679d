// What --trace costs and how well it explains, and what wall costs among parked virtual threads.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { causes, markedLine, obey, placeOf, recordSlowCalls, recordWhile, tracedProgram } from '../tests/e2e/support/traced.js';
import {
  agent, binary, classPathOf, estimate, interleave, isChosen, jdk, jdkOf, measureTicks, printTable, projectFolder, reportJson, Running, scratch, succeed, verdict, withInterval,
} from './support/index.js';

/** @import { Jdk } from '../tests/e2e/support/jdks.js' */

const { ASYNC_PROFILER } = process.env;
const untilExit = { after() {} };
const classPath = classPathOf([path.join(projectFolder, 'bench/workloads/TraceCost.java')], []);
const file = path.join(scratch(), 'bench.data');

/** @param {number[]} versions */
const present = (versions) => /** @type {Jdk[]} */ (versions.map(jdkOf).filter(Boolean));

/** @type {(option: string, rounds: number, pause: number) => string[]} */
const command = (option, rounds, pause) =>
  [jdk.java, option, '-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,TraceCost::traced', '-cp', classPath, 'TraceCost', `${rounds}`, `${pause}`];

/**
 * The share of a core that the agent's threads take in the next seconds.
 * @param {number} pid
 * @param {number} seconds
 */
async function agentsPercent(pid, seconds) {
  const used = () => fs.readdirSync(`/proc/${pid}/task`).map((tid) => `/proc/${pid}/task/${tid}`)
    .filter((task) => fs.readFileSync(`${task}/comm`, 'utf8').startsWith('jitsight'))
    .reduce((sum, task) => sum + Number(fs.readFileSync(`${task}/schedstat`, 'utf8').split(' ')[0]) / 1e9, 0);
  const before = used();
  await sleep(1000 * seconds);
  return (100 * (used() - before)) / seconds;
}

/** @type {(option: string, rounds: number, pause: number) => Promise<number>} */
async function nanos(option, rounds, pause) {
  const { stdout } = await succeed(command(option, rounds, pause));
  return Number(/nanos ([\d.]+)/.exec(stdout)?.[1]);
}

/** @param {string} options */
const peer = (options) => `-agentpath:${ASYNC_PROFILER}=start,${options},file=${file}.jfr`;
const ours = `-agentpath:${agent}=trace=TraceCost.traced,file=${file}`;

async function compareCalls() {
  if (!ASYNC_PROFILER) return console.log('\nThe cost of a call is skipped: ASYNC_PROFILER is not set');
  const rows = [];
  for (const [rate, pause] of /** @type {const} */ ([['18,000 a second, all timed', 5500], ['as many as there can be', 0]])) {
    const rounds = await interleave(3, {
      none: () => nanos('-Dnone', 10, pause),
      ours: () => nanos(ours, 10, pause),
      peer: () => nanos(peer('trace=TraceCost.traced'), 10, pause),
      slow: () => nanos(peer('trace=TraceCost.traced:10ms'), 10, pause),
    });
    const added = (/** @type {string} */ name) => (/** @type {Record<string, number>} */ round) => round[name] - round.none;
    const ratio = estimate(rounds, added('ours'), added('peer'));
    rows.push({
      calls: rate,
      jitsight: withInterval(estimate(rounds, added('ours')), 1),
      'async-profiler': withInterval(estimate(rounds, added('peer')), 1),
      'with :10ms': withInterval(estimate(rounds, added('slow')), 1),
      ratio: withInterval(ratio, 3),
      result: verdict(ratio, 1),
    });
  }
  printTable(`Nanoseconds added to a traced call: ${jdk.name}, 3 runs`, rows);
}

async function measureSteadyState() {
  const ticks = await measureTicks();
  const rows = [];
  for (const rounds of [500, 20_000]) {
    const runs = await interleave(3, {
      none: () => nanos('-Dnone', rounds, 0),
      ours: () => nanos(ours, rounds, 0),
    });
    const { cost } = await reportJson(file);
    const jvm = new Running(command(ours, rounds, 0));
    await sleep(600);
    const threads = await agentsPercent(jvm.pid, 1.2);
    await jvm.finish();
    const loss = estimate(runs, ({ none, ours: traced }) => (100 * (traced - none)) / none);
    rows.push({
      'a call, µs': (runs[0].none / 1000).toFixed(1),
      'the thread loses, %': withInterval(loss, 2),
      'of that, sampling': ((100 * (cost.handler_seconds + ticks.of(cost))) / cost.process_cpu_seconds).toFixed(2),
      "the agent's threads, %": threads.toFixed(2),
      result: verdict(estimate(runs, ({ none, ours: traced }) => (100 * (traced - none)) / none + threads), 2),
    });
  }
  printTable(`One thread that does nothing but traced calls, with cpu and wall: ${jdk.name}, 3 runs`, rows);
}

async function measureLoops() {
  const rows = [];
  for (const one of present([8, 17, 25])) {
    const jvm = new Running(tracedProgram(one, 'acme.Orders'));
    await jvm.printed(/^ready$/m);
    for (const order of ['late', 'loop', 'speed 500']) await obey(jvm, order);
    await succeed([binary, 'record', '--detach', '-p', `${jvm.pid}`, '--trace', 'Orders$Loop.*,Orders$Late.run', '-o', file]);
    await obey(jvm, 'speed 500');
    await succeed([binary, 'stop', '-p', `${jvm.pid}`]);
    await obey(jvm, 'speed 500');
    const [before, during, after] = [...(await jvm.finish()).stdout.matchAll(/^speed (.*)$/gm)].map(([, speed]) => Number(speed));
    rows.push({ JVM: one.name, during: (during / before).toFixed(2), after: (after / before).toFixed(2) });
  }
  printTable('The speed of an endless loop in a class that --trace names, over that before the attach', rows);
}

async function measureParked() {
  const rows = [];
  for (const one of present([21, 25])) {
    const { result, stdout } = await recordWhile(untilExit, tracedProgram(one, 'acme.VirtualWaits', 'many', 100_000), { flags: ['-e', 'wall'], attaches: true }, async ({ pid }) => {
      await sleep(1000);
      return agentsPercent(pid, 4);
    });
    const pause = Math.max(...[...stdout.matchAll(/^pause (.*)$/gm)].map(([, millis]) => Number(millis)));
    const worst = Math.max(result / 2, pause / 10);
    rows.push({ JVM: one.name, '% of a core': result.toFixed(2), 'longest 1 ms nap, ms': pause.toFixed(1), result: verdict({ value: worst, low: worst, high: worst }, 1) });
  }
  printTable('wall among 100,000 parked virtual threads', rows);
}

async function measureCauses() {
  const rows = [];
  for (const cause of causes) {
    /** @type {Record<string, string>} */
    const row = { cause };
    for (const one of present([8, 17, 25])) {
      const { report: { traces: [trace] }, lengths } = await recordSlowCalls(untilExit, one, cause, { calls: 500 });
      const [first] = trace.slow.causes;
      const error = Math.max(Math.abs(trace.p50_seconds / lengths[250] - 1), Math.abs(trace.p99_seconds / lengths[495] - 1));
      const isMet = trace.calls === 500 && error <= 0.1 && first?.reason === cause && placeOf(first.at) === markedLine(`slow: ${cause}`) && first.share >= 0.85;
      if (!isMet) process.exitCode = 1;
      row[one.name] = `${first?.reason} ${(100 * first?.share).toFixed(0)}%, ${(100 * error).toFixed(1)}%${isMet ? '' : ', missed'}`;
    }
    rows.push(row);
  }
  printTable('The first cause of the slow calls with its share, and the larger error of p50 and p99', rows);
}

const parts = Object.entries({ calls: compareCalls, steady: measureSteadyState, loops: measureLoops, parked: measureParked, causes: measureCauses });
for (const [name, measure] of parts) if (isChosen(name)) await measure();
