// The rate of impossible stacks at each trust level, over a million samples of generated programs.
import { recordGenerated, Tally, trustLevels } from '../tests/e2e/support/oracle.js';
import { jdkOf, printTable } from './support/index.js';

const wanted = Number(process.env.JITSIGHT_ORACLE_SAMPLES ?? 1_000_000);
const firstSeed = Number(process.env.JITSIGHT_ORACLE_SEED ?? 1);
if (!(wanted > 0) || !Number.isInteger(firstSeed) || firstSeed < 0)
  throw new Error('JITSIGHT_ORACLE_SAMPLES and JITSIGHT_ORACLE_SEED must be whole numbers');
const versions = [11, 17, 21, 25, 26, 27];
const jdks = versions.flatMap((version) => jdkOf(version) ?? []);
if (jdks.length === 0) throw new Error(`this needs one of JDK ${versions.join(', ')}`);

const all = new Tally();
const ofJdk = new Map(jdks.map((jdk) => [jdk, new Tally()]));
let seed = firstSeed;
for (; all.samples < wanted; ++seed) {
  await Promise.all([...ofJdk].map(async ([jdk, tally]) => {
    const { program, stacks, run } = await recordGenerated(jdk, seed, 2.5, '100us');
    for (const each of [all, tally]) each.add(program, stacks, run);
  }));
  if (all.samples === 0) throw new Error('the programs were not sampled');
}

/** @param {string} level */
const rate = (level) => all.levels[level].impossible / (all.levels[level].samples || 1);

/** @param {string} name @param {Tally} tally */
function row(name, { samples, broken, levels }) {
  const cells = trustLevels.map((level) => {
    const { impossible, samples: of } = levels[level];
    return [level, of ? `${impossible} of ${of} (${((100 * impossible) / of).toFixed(3)}%)` : 'none'];
  });
  return { JVM: name, samples: `${samples}`, broken: `${broken}`, ...Object.fromEntries(cells) };
}

printTable(`Impossible stacks, by the trust of the first wrong frame: seeds ${firstSeed} to ${seed - 1}`, [
  ...[...ofJdk].map(([jdk, tally]) => row(jdk.name, tally)),
  row('all', all),
]);

const targets = { exact: rate('exact') === 0, repaired: rate('repaired') <= rate('reported') };
console.log(`\nNone among exact frames: ${targets.exact ? 'met' : 'missed'}`);
console.log(`Repaired no more often than reported: ${targets.repaired ? 'met' : 'missed'}`);
for (const [level, met] of Object.entries(targets)) {
  if (met) continue;
  process.exitCode = 1;
  const faults = all.faults.filter(({ trust }) => trust === level).sort((a, b) => b.weight - a.weight);
  for (const { weight, text } of faults.slice(0, 20)) console.log(`${weight} × ${text}`);
}
