// This build beside another, such as that of the commit before a redesign: JITSIGHT_BENCH_BASE is its folder.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildFolder, estimate, interleave, jdk, printTable, scratch, succeed, withInterval, workload } from './support/index.js';

const { JITSIGHT_BENCH_BASE: base } = process.env;
if (!base) {
  console.log('\nSkipped: JITSIGHT_BENCH_BASE is not set');
  process.exit(0);
}
const count = 7;
const large = path.join(scratch(), 'large.data');
execFileSync(path.join(buildFolder, 'bench/large_recording'), { stdio: ['ignore', fs.openSync(large, 'w'), 'inherit'] });

/** @type {(build: string, file: string, format: string) => Promise<string>} */
const report = async (build, file, format) => (await succeed([`${build}/bin/jitsight`, 'report', file, '-f', format])).stdout;

/** @param {string} build */
async function handlerMicros(build) {
  const file = path.join(scratch(), 'bench.data');
  await succeed(workload(jdk, 'h2', 2, [`-agentpath:${build}/lib/libjitsight.so=event=cpu@1ms,file=${file}`]));
  const { cost, events } = JSON.parse(await report(build, file, 'json'));
  return (1e6 * cost.handler_seconds) / events.cpu.walks;
}

/** @param {string} format */
const reportSeconds = (format) => async (/** @type {string} */ build) => {
  const began = performance.now();
  await report(build, large, format);
  return (performance.now() - began) / 1000;
};

const rows = [];
for (const [figure, measure] of Object.entries({ 'handler on h2, µs': handlerMicros, 'text report, s': reportSeconds('text'), 'JSON report, s': reportSeconds('json') })) {
  const rounds = await interleave(count, { ours: () => measure(buildFolder), base: () => measure(path.resolve(base)) });
  rows.push({
    figure,
    'this build': withInterval(estimate(rounds, (round) => round.ours), 2),
    base: withInterval(estimate(rounds, (round) => round.base), 2),
    ratio: withInterval(estimate(rounds, (round) => round.ours, (round) => round.base), 2),
  });
}
printTable(`The handler at cpu@1ms, and a report of a million samples: ${jdk.name}, ${count} runs`, rows);
