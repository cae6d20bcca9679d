// Whether the time and the memory of an export grow in proportion to the recording.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { binary, buildFolder, printTable, scratch } from './support/index.js';

const formats = ['pprof', 'jfr', 'drcctprof', 'agent-data', 'html'];
const scale = 10, allowedGrowth = 1.5 * scale;

const recordings = [1, scale].map((times) => {
  const file = path.join(scratch(), 'large.data');
  execFileSync(path.join(buildFolder, 'bench/large_recording'), [`${times}`], {
    stdio: ['ignore', fs.openSync(file, 'w'), 'inherit'],
  });
  return file;
});

/** Its CPU seconds and its peak in MiB. @param {string} file @param {string} format */
function measure(file, format) {
  const report = [binary, 'report', file, '-f', format, '-o', '/dev/null'];
  const { status, stderr } = spawnSync('time', ['-f', '%U %S %M', ...report], { encoding: 'utf8' });
  if (status !== 0 || /damaged-recording/.test(stderr)) throw new Error(stderr);
  const [user, system, kibibytes] = /** @type {string} */ (stderr.trim().split('\n').at(-1)).split(' ').map(Number);
  return { seconds: user + system, mebibytes: kibibytes / 1024 };
}

const rows = [];
for (const format of formats) {
  const small = measure(recordings[0], format), large = measure(recordings[1], format);
  const growth = { time: large.seconds / small.seconds, memory: large.mebibytes / small.mebibytes };
  const met = Math.max(growth.time, growth.memory) <= allowedGrowth;
  if (!met) process.exitCode = 1;
  rows.push({
    format,
    'CPU seconds': `${small.seconds.toFixed(2)} and ${large.seconds.toFixed(2)}`,
    'time ratio': growth.time.toFixed(1),
    'peak MiB': `${small.mebibytes.toFixed(0)} and ${large.mebibytes.toFixed(0)}`,
    'memory ratio': growth.memory.toFixed(1),
    target: `${allowedGrowth}`,
    result: met ? 'met' : 'missed',
  });
}
printTable(`Exports of 1,000,000 samples of 100,000 stacks, and of ${scale} times as many of both`, rows);
