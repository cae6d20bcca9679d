// What a sampled allocation costs, beside async-profiler at the same interval.
//
// At the default interval the cost is lost in the noise. So both sample every 8 KiB, where it is
// much of the run, and the CPU time that they add to a fixed amount of work is compared.
import path from 'node:path';
import {
  agent, besidePeer, interleave, java, jdk, peerVariant, printTable, scratch, succeed,
} from './support/index.js';

const count = 9,
  interval = 8 << 10,
  bytes = 1 << 30;

if (jdk.version < 11) {
  console.log('\nAllocation cost skipped: it needs JDK 11');
  process.exit(0);
}

/**
 * The process's CPU time, in microseconds for each sample that a profiler would take.
 * @param {number} depth
 * @param {string[]} options
 */
async function cost(depth, ...options) {
  const command = java(jdk, '-XX:+UseSerialGC', '-Xms256m', '-Xmx256m', ...options, 'Garbage', depth, bytes);
  // bash's clock also covers the start, and the writing of the file.
  const timed = ['bash', '-c', 'TIMEFORMAT="cpu %U %S"; time "$@"', 'bash', ...command];
  const [, user, system] = /^cpu (\S+) (\S+)$/m.exec((await succeed(timed, { env: { LC_ALL: 'C' } })).stderr) ?? [];
  return (1e6 * (Number(user) + Number(system))) / (bytes / interval);
}

const rows = [];
for (const depth of [5, 50]) {
  const file = path.join(scratch(), 'bench');
  const rounds = await interleave(count, {
    none: () => cost(depth),
    ours: () => cost(depth, `-agentpath:${agent}=event=alloc@${interval},file=${file}.data`),
    ...peerVariant(() =>
      cost(depth, `-agentpath:${process.env.ASYNC_PROFILER}=start,alloc=${interval},file=${file}.collapsed`),
    ),
  });
  rows.push({ 'stack depth': `${depth}`, ...besidePeer(rounds, 'ours', 1) });
}
printTable(`µs of CPU time for each sampled allocation: ${jdk.name}, ${count} runs`, rows);
