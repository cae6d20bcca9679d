// What a profiler adds to the resident memory of a JVM at work.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Running, besidePeer, estimate, interleave, isChosen, java, jdk, ourAgent, peerAgent, peerVariant,
  printTable, withInterval, workload, workloadNames,
} from './support/index.js';

const count = 5,
  seconds = 4,
  interval = '10ms';

// Otherwise the heap's growth, and the compiler's scratch memory that malloc keeps, differ between
// runs by more than a profiler adds.
const steadyHeap = ['-Xms256m', '-Xmx256m', '-XX:+AlwaysPreTouch', '-XX:+UseSerialGC'];
const steadyMalloc = { MALLOC_MMAP_THRESHOLD_: '16384' };

/**
 * "classes" defines and unloads classes without end, which a profiler's tables must not follow.
 * @param {string} name
 * @param {string[]} options
 */
function program(name, options) {
  const forever = 10 * seconds;
  if (name === 'classes') return java(jdk, ...options, 'Stress', name, forever);
  return workload(jdk, name, forever, options);
}

/**
 * The lowest reading in the last second.
 * @param {string} name
 * @param {string[]} options
 */
async function mebibytes(name, ...options) {
  const jvm = new Running(program(name, [...steadyHeap, ...options]), { env: steadyMalloc });
  await sleep(1000 * (seconds - 1));
  let lowest = Infinity;
  for (let i = 0; i < 20; i++) {
    await sleep(50);
    const status = fs.readFileSync(`/proc/${jvm.pid}/status`, 'utf8');
    lowest = Math.min(lowest, Number(/^VmRSS:\s+(\d+) kB/m.exec(status)?.[1]) / 1024);
  }
  jvm.signalGroup('SIGTERM');
  await jvm.ended;
  return lowest;
}

const rows = [];
for (const name of [...workloadNames, ...['classes'].filter(isChosen)]) {
  const rounds = await interleave(count, {
    none: () => mebibytes(name),
    again: () => mebibytes(name),
    ours: () => mebibytes(name, ourAgent(interval).option),
    ...peerVariant(() => mebibytes(name, peerAgent(interval))),
  });
  const noise = withInterval(
    estimate(rounds, (round) => round.again - round.none),
    1,
  );
  rows.push({ workload: name, 'A/A': noise, ...besidePeer(rounds, 'ours', 0.5) });
}
printTable(
  `MiB of resident memory added after ${seconds} s: ${jdk.name}, cpu@${interval}, ${count} runs`,
  rows,
);
