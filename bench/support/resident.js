// A JVM's resident memory, held steady enough to show what a profiler adds.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Running } from '../../tests/e2e/support/index.js';

// Otherwise the heap's growth, and the compiler's scratch memory that malloc keeps, differ between
// runs by more than a profiler adds.
const steadyHeap = ['-Xms256m', '-Xmx256m', '-XX:+AlwaysPreTouch', '-XX:+UseSerialGC'];
const steadyMalloc = { MALLOC_MMAP_THRESHOLD_: '16384' };

/** @param {string[]} command A java command. */
export function steadily([java, ...args]) {
  return { command: [java, ...steadyHeap, ...args], env: steadyMalloc };
}

/**
 * The lowest reading in the last second.
 * @param {string[]} command A java command that runs for longer than `seconds`.
 * @param {number} seconds
 */
export async function residentMebibytes(command, seconds) {
  const steady = steadily(command);
  const jvm = new Running(steady.command, { env: steady.env });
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
