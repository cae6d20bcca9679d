// The loops of Blame.java and BlameKinds.java, and the share of each that goes to its costly method.
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { binary, record, reportStacks } from './jitsight.js';
import { Running, scratch, succeed } from './processes.js';
import { java } from './programs.js';

/** @import { Jdk } from './jdks.js' */
/** @import { Stack } from './jitsight.js' */
/** @typedef {{program: string, name: string}} Case */

const loops = {
  Blame: 'divide root chase fill copy sum',
  BlameKinds:
    'quotient remainder ratio mix digits curve round modulus logarithm power bits search same clock ' +
    'follow lookUp clear publish count swap guard enter zero small move duplicate widen test store ' +
    'reflect handle',
};

/** @param {[string, string]} entry @returns {Case[]} */
const casesOf = ([program, names]) => names.split(' ').map((name) => ({ program, name }));

export const blameCases = Object.entries(loops).flatMap(casesOf);

/** The published figure for these is that of their first measurement, before any rule knew them. */
export const unseenCases = casesOf(['BlameUnseen',
  'gcd checksum bisect dot parse fields find floor fetch area reduce sigmoid newton draw hit weekday scan varint rotate hash']);

export const notInlined = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,*::costly*'];

/**
 * @param {Jdk} jdk
 * @param {Case} which
 * @param {number} seconds
 * @param {string[]} flags
 */
export function caseCommand(jdk, { program, name }, seconds, flags = []) {
  return java(jdk, ...flags, program, name, seconds);
}

/**
 * @param {Stack[]} stacks
 * @param {Case} which
 */
export function costlyShare(stacks, { program, name }) {
  let [samples, costly, cheap] = [0, 0, 0];
  for (const { frames, weight } of stacks) {
    if (!frames.includes(`${program}.${name}`)) continue;
    samples += weight;
    if (frames.some((frame) => frame.startsWith(`${program}.costly`))) costly += weight;
    else if (frames.some((frame) => /^Blame.*\.cheap/.test(frame))) cheap += weight;
  }
  return { samples, share: costly / samples, cheap: cheap / samples };
}

/**
 * Records the second half of a run, and runs for longer until that has 1,000 samples in the loop.
 * @param {Jdk} jdk
 * @param {Case} which
 * @param {string[]} flags
 * @returns {Promise<{file: string, share: number}>}
 */
export async function recordCase(jdk, which, flags = [], seconds = 1) {
  const command = caseCommand(jdk, which, seconds, flags);
  const { file, status, stderr } = await record(['-i', '250us', '--delay', `${500 * seconds}ms`], command);
  if (status !== 0) throw new Error(stderr);
  const { samples, share } = costlyShare(await reportStacks(file), which);
  if (samples >= 1000) return { file, share };
  if (seconds >= 16) throw new Error(`only ${samples} samples are in ${which.name}`);
  return recordCase(jdk, which, flags, 2 * seconds);
}

/**
 * Attaches when the loop has had time to be compiled.
 * @param {Jdk} jdk
 * @param {Case} which
 * @param {string[]} flags Of `record`.
 */
export async function attachToCase(jdk, which, flags = [], warmUpMs = 700) {
  const file = path.join(scratch(), 'test.data');
  const jvm = new Running(caseCommand(jdk, which, 60));
  try {
    await setTimeout(warmUpMs);
    await succeed([binary, 'record', '-p', `${jvm.pid}`, ...flags, '-d', '0.5', '-i', '250us', '-o', file]);
  } finally {
    jvm.signalGroup('SIGKILL');
  }
  return { file, ...costlyShare(await reportStacks(file), which) };
}
