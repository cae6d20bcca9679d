// The speed of an endless loop after `record --recompile` and after `verify`, against its speed before.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Endless } from '../tests/e2e/support/endless.js';
import { binary, jdks, printTable, scratch, succeed } from './support/index.js';

const target = 0.9,
  patienceSeconds = 10;

/**
 * Runs the command, and watches the loop until it is fast again.
 * @param {Endless} jvm
 * @param {string[]} words
 */
async function recovery(jvm, ...words) {
  const before = await jvm.runFor(1);
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  await succeed([binary, ...words, '-p', `${jvm.pid}`]);
  await sleep(100); // For the loop's next word.
  let speed;
  do speed = (await jvm.runFor(0.5)) / before;
  while (speed < target && elapsed() < patienceSeconds);
  const isMet = speed >= target && elapsed() <= patienceSeconds;
  if (!isMet) process.exitCode = 1;
  return `${(100 * speed).toFixed(0)}% at ${elapsed().toFixed(1)} s: ${isMet ? 'met' : 'missed'}`;
}

const rows = [];
for (const jdk of jdks) {
  for (const [method, args] of Object.entries({ costlyDivide: ['divide'], costlyHash: [] })) {
    const jvm = new Endless({ jdk, args });
    await jvm.runFor(1.5);
    const file = path.join(scratch(), 'bench.data');
    rows.push({
      JVM: jdk.name,
      method,
      '--recompile': await recovery(jvm, 'record', '--recompile', '-d', '0.1', '-o', file),
      verify: await recovery(jvm, 'verify', '-d', '0.3', method),
    });
    jvm.signalGroup('SIGKILL');
  }
}
printTable(
  `Rounds for each CPU second, against those before, and the time since the command began. Target: ${100 * target}% within ${patienceSeconds} s`,
  rows,
);
