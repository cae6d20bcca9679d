// How long `report` takes to turn a million samples into a file of each format.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {
  binary, buildFolder, estimate, interleave, jdk, printTable, record, scratch, succeed, verdict, withInterval, workload,
} from './support/index.js';

const count = 7, targetSeconds = 2;
const formats = ['text', 'json', 'collapsed', 'html'];

const recording = path.join(scratch(), 'large.data');
execFileSync(path.join(buildFolder, 'bench/large_recording'), {
  stdio: ['ignore', fs.openSync(recording, 'w'), 'inherit'],
});

/** @param {string} file */
const megabytes = (file) => (fs.statSync(file).size / 1e6).toFixed(2);

/** @type {Record<string, string>} */
const sizes = {};

/** @param {string} format */
async function seconds(format) {
  const output = `${recording}.${format}`;
  const began = performance.now();
  await succeed([binary, 'report', recording, '-o', output]);
  const elapsed = (performance.now() - began) / 1000;
  sizes[format] = megabytes(output);
  fs.rmSync(output);
  return elapsed;
}

const variants = Object.fromEntries(formats.map((format) => [format, () => seconds(format)]));
const rounds = await interleave(count, variants);

printTable(
  `Seconds to report 1,000,000 samples of 100,000 stacks (${megabytes(recording)} MB), ${count} runs`,
  formats.map((format) => {
    const time = estimate(rounds, (round) => round[format]);
    return {
      format,
      seconds: withInterval(time, 2),
      'MB written': sizes[format],
      target: `${targetSeconds}`,
      result: verdict(time, targetSeconds),
    };
  }),
);

const { file: real } = await record(['-e', 'cpu@1ms,alloc'], workload(jdk, 'clojure', 5));
const rows = [];
for (const [name, file] of [['a million samples', recording], ['clojure, 5 s of cpu@1ms and alloc', real]]) {
  const timed = (/** @type {string} */ rules) => async () => Number((await succeed([path.join(buildFolder, 'bench/rule_time'), file, rules])).stdout);
  const ratio = estimate(await interleave(count, { with: timed('with'), without: timed('without') }), (round) => round.with, (round) => round.without);
  rows.push({ recording: name, ratio: withInterval(ratio, 2), target: '1.25', result: verdict(ratio, 1.25) });
}
printTable(`The time of a text report with the rules, over that without them, ${count} runs`, rows);
