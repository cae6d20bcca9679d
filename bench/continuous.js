// Whether a recording that is left running keeps its memory and its descriptors flat.
// JITSIGHT_BENCH_MINUTES sets the length. The JVMs run side by side, since nothing here is timed.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytesIn, statusOf } from '../tests/e2e/support/series.js';
import { Running, agent, jdk, median, printTable, scratch, steadily, workload } from './support/index.js';

const minutes = Number(process.env.JITSIGHT_BENCH_MINUTES ?? 30);
if (!(minutes >= 1)) throw new Error('JITSIGHT_BENCH_MINUTES must be a number from 1 up');
const seconds = Math.round(60 * minutes), readings = 120, MiB = 1 << 20, keepMiB = 16;

// How much the last quarter of a run may lie above its second. The first is for warming up.
const allowed = { memory: 2, descriptors: 2 };

/** @typedef {{memory: number, resident: number, descriptors: number, disk: number, files: number}} Reading */

/** @param {string} [options] The agent's, or none for a JVM without it. */
async function watch(options) {
  const folder = scratch();
  const flags = options === undefined ? [] : [`-agentpath:${agent}=${options},file=${folder}/bench.data`];
  const { command, env } = steadily(workload(jdk, 'clojure', seconds + 60, flags));
  const jvm = new Running(command, { env, lifeMs: 1000 * (seconds + 120) });
  /** @type {Reading[]} */
  const taken = [];
  for (const start = Date.now(); taken.length < readings;) {
    await sleep(Math.max(0, start + (1000 * seconds * (taken.length + 1)) / readings - Date.now()));
    const { recording } = await statusOf(jvm.pid);
    if (recording?.problem) throw new Error(`the recording failed: ${recording.problem}`);
    const status = fs.readFileSync(`/proc/${jvm.pid}/status`, 'utf8');
    taken.push({
      memory: (recording?.memory_bytes ?? 0) / MiB,
      resident: Number(/^VmRSS:\s+(\d+) kB/m.exec(status)?.[1]) / 1024,
      descriptors: fs.readdirSync(`/proc/${jvm.pid}/fd`).length,
      disk: bytesIn(folder) / MiB,
      files: recording?.rotation?.files ?? (recording ? 1 : 0),
    });
  }
  jvm.signalGroup('SIGTERM');
  await jvm.ended;
  return taken;
}

/**
 * The medians of the second and of the last quarter.
 * @param {Reading[]} taken
 * @param {keyof Reading} figure
 */
function trend(taken, figure) {
  const values = taken.map((reading) => reading[figure]);
  const [early, late] = [1, 3].map((i) => median(values.slice((i * readings) / 4, ((i + 1) * readings) / 4)));
  return { early, late, most: Math.max(...values), text: `${early.toFixed(1)} to ${late.toFixed(1)}` };
}

/**
 * @param {string} name
 * @param {Reading[]} taken
 * @param {number} diskCap
 */
function rowOf(name, taken, diskCap = Infinity) {
  const [memory, descriptors, disk] = [trend(taken, 'memory'), trend(taken, 'descriptors'), trend(taken, 'disk')];
  const faults = [
    memory.late > memory.early + allowed.memory && 'memory grows',
    descriptors.late > descriptors.early + allowed.descriptors && 'descriptors grow',
    disk.most > diskCap && 'past --keep',
  ].filter(Boolean);
  if (faults.length > 0) process.exitCode = 1;
  return {
    recording: name,
    "agent's MiB": memory.text,
    'at most': memory.most.toFixed(1),
    'resident MiB': trend(taken, 'resident').text,
    descriptors: descriptors.text,
    files: `${taken[readings - 1].files}`,
    'most MiB on disk': disk.most.toFixed(1),
    result: faults.join(', ') || 'flat',
  };
}

const [rotating, single, none] = await Promise.all([watch(`event=cpu,rotate=10s,keep=${keepMiB}m`), watch('event=cpu'), watch()]);
printTable(`The clojure workload for ${minutes} minutes, from its second quarter to its last: ${jdk.name}, cpu@10ms`, [
  rowOf(`rotate=10s, keep=${keepMiB}m`, rotating, keepMiB),
  rowOf('one file', single),
  { recording: 'none', 'resident MiB': trend(none, 'resident').text, descriptors: trend(none, 'descriptors').text },
]);
