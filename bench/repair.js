// What repair adds to the time of `report`, on recordings of the workloads.
import {
  binary, estimate, interleave, jdk, printTable, record, succeed, verdict, withInterval, workload,
  workloadNames,
} from './support/index.js';

const count = 15, seconds = 5, atMost = 1.5;

/** @param {string[]} words */
async function milliseconds(...words) {
  const began = performance.now();
  await succeed([binary, 'report', ...words]);
  return performance.now() - began;
}

const rows = [];
for (const name of workloadNames) {
  const { file } = await record(['-i', '1ms'], workload(jdk, name, seconds));
  const rounds = await interleave(count, {
    repaired: () => milliseconds(file),
    plain: () => milliseconds(file, '--no-repair'),
  });
  const ratio = estimate(rounds, (round) => round.repaired, (round) => round.plain);
  rows.push({
    workload: name,
    report: withInterval(estimate(rounds, (round) => round.repaired), 0),
    '--no-repair': withInterval(estimate(rounds, (round) => round.plain), 0),
    ratio: withInterval(ratio, 2),
    target: `${atMost}`,
    result: verdict(ratio, atMost),
  });
}
printTable(`Milliseconds to report ${seconds} s at cpu@1ms, ${count} runs`, rows);
