// scripts/soak calls this, and says what the options mean.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { printTable } from '../../bench/support/table.js';
import { agent, binary, buildFolder, jdks, projectFolder, supportedVersions } from '../e2e/support/index.js';
import { attempt } from './attempt.js';
import { allScenarios, events, surveyMachine } from './machine.js';
import { coverPairs, pairsIn } from './plan.js';
import { State } from './state.js';
import { judge, shares, total } from './verdict.js';

/** @import { Outcome } from './attempt.js' */
/** @import { Run } from './plan.js' */

/**
 * @param {string} option
 * @param {string | undefined} text
 * @param {number} usual
 */
function countFrom(option, text, usual) {
  if (text === undefined) return usual;
  const count = Number(text.replaceAll(/[_,]/g, ''));
  if (!Number.isSafeInteger(count) || count < 1) throw new Error(`--${option} needs a whole number above 0, not '${text}'`);
  return count;
}

/**
 * @template T
 * @param {string} what
 * @param {string[]} words
 * @param {T[]} known
 */
function choose(what, words, known) {
  const chosen = words.flatMap((word) => word.toLowerCase().split(',')).map((word) => word.trim());
  const unknown = chosen.find((word) => !known.map(String).includes(word));
  if (unknown !== undefined) throw new Error(`no ${what} is called '${unknown}'. There are: ${known.join(', ')}`);
  return known.filter((item) => chosen.length === 0 || chosen.includes(String(item)));
}

function readOptions() {
  const text = /** @type {const} */ ({ type: 'string' });
  const { values, positionals } = parseArgs({
    options: { folder: text, jobs: text, seconds: text, walks: text, jdk: { ...text, multiple: true }, restart: { type: 'boolean' } },
    allowPositionals: true,
  });
  return {
    folder: path.resolve(values.folder ?? path.join(buildFolder, 'soak')),
    jobs: countFrom('jobs', values.jobs, os.cpus().length),
    seconds: countFrom('seconds', values.seconds, 5),
    walks: countFrom('walks', values.walks, 10_000_000),
    restart: values.restart,
    versions: choose('supported JDK', values.jdk ?? [], supportedVersions),
    names: choose('scenario', positionals, Object.keys(allScenarios)),
  };
}

/** @param {(string | Buffer)[]} parts */
function digest(...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

/** @param {Run} run */
function describe({ scenario, jdk, collector, events }) {
  return `${scenario}, ${jdk}, ${collector}, ${events.join(' ')}`;
}

function prepare() {
  const options = readOptions();
  const { possible, skips } = surveyMachine(options.names, options.versions);
  for (const skip of skips) console.log(`skipped: ${skip}`);
  if (possible.length === 0) throw new Error('that leaves nothing to run');
  if (options.restart) {
    for (const name of ['state.json', 'evidence']) fs.rmSync(path.join(options.folder, name), { recursive: true, force: true });
  }
  const program = path.join(projectFolder, 'tests/programs/Stress.java');
  const state = new State(options.folder, {
    build: digest(...[binary, agent, program].map((file) => fs.readFileSync(file))),
    'set of JDKs': digest(...jdks.map(({ home }) => `${home} ${fs.statSync(path.join(home, 'bin/java')).mtimeMs}`)),
    plan: digest(JSON.stringify([coverPairs(possible, 0), events, options.seconds])),
  });
  return { ...options, possible, state };
}

/** @param {ReturnType<typeof prepare>} soak */
async function soak({ possible, state, folder, jobs, seconds, walks }) {
  const outcomes = () => Object.values(state.outcomes);
  /** @param {number} number */
  const evidenceOf = (number) => path.join(folder, 'evidence', `${number}`);
  /** @param {Outcome} outcome */
  const isSuspect = (outcome) => shares([outcome]).some(({ isMiss }) => isMiss);

  // The first round covers the pairs. After a failure, more samples would not change the verdict.
  function* pendingRuns() {
    const wantsMore = () => total(outcomes()).walks < walks && !outcomes().some(({ failure }) => failure);
    for (let round = 0, number = 1; ; round++) {
      for (const run of coverPairs(possible, round)) {
        if (round > 0 && !wantsMore()) return;
        if (!state.outcomes[number]) yield { number, run };
        number++;
      }
    }
  }

  const pairs = new Set(possible.flatMap(pairsIn)).size;
  console.log(`${coverPairs(possible, 0).length} runs cover the ${pairs} pairs. ${outcomes().length} runs are done.`);
  const pending = pendingRuns();
  const work = async () => {
    for (const { number, run } of pending) {
      const outcome = await attempt(run, { seconds, evidence: evidenceOf(number), isSuspect });
      state.add(number, outcome);
      console.log(`run ${number}: ${describe(run)}: ${outcome.failure ?? `${total([outcome]).walks} walks`}`);
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));

  const rows = judge(outcomes());
  const covered = new Set(outcomes().flatMap(({ run, failure }) => (failure ? [] : pairsIn(run)))).size;
  printTable(`Soak: ${covered} of ${pairs} pairs passed`, rows);
  for (const [number, { run, failure }] of Object.entries(state.outcomes)) {
    if (failure) console.log(`FAILED: ${describe(run)}: ${failure}. See ${evidenceOf(Number(number))}`);
  }
  return rows.every(({ verdict }) => verdict === 'met');
}

let prepared;
try {
  prepared = prepare();
} catch (error) {
  console.error(`soak: ${/** @type {Error} */ (error).message}`);
  process.exit(2);
}
process.exitCode = (await soak(prepared)) ? 0 : 1;
