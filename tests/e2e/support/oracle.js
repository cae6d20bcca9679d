// Records a generated program, and finds the stacks that it cannot have had.
import fs from 'node:fs';
import path from 'node:path';
import { agent, reportStacks } from './jitsight.js';
import { generateProgram } from './oracle-program.js';
import { scratch, succeed } from './processes.js';
import { classPathOf } from './programs.js';

/** @import { Jdk } from './jdks.js' */
/** @import { Stack } from './jitsight.js' */
/** @import { Method, Program, Route } from './oracle-program.js' */
/** @typedef {{name: string, line?: number, trust: string, origin: 'program' | 'library' | 'native'}} Frame */

export const trustLevels = ['exact', 'reported', 'repaired', 'coarse', 'doubtful'];

/**
 * The Java frames between a call and its target: the first, and any further ones.
 * @type {Record<Route, {first?: RegExp, further?: RegExp}>}
 */
const routes = {
  direct: {},
  lambda: { first: /^Oracle\$\$Lambda\.run$/ },
  handle: { first: /^java\.lang\.invoke\./, further: /^java\.lang\.invoke\./ },
  reflection: {
    first: /^java\.lang\.reflect\.Method\.invoke$/,
    further: /^(jdk\.internal\.reflect|sun\.reflect|java\.lang\.invoke)\./,
  },
};

/** @param {string} text As `--lines --trust` writes it. @returns {Frame} */
function parseFrame(text) {
  const [, name, line, trust = 'exact'] =
    /^(.*?)(?::(\d+))?(?: \((reported|repaired|coarse|doubtful)\))?$/s.exec(text) ?? [];
  // Set-up code, and the classes that the JVM makes for lambdas, count as the JDK's.
  const isLibrary = /^(java|javax|jdk|sun|com\.sun)\.|^Oracle.*(\$\$Lambda\.|\.<(cl)?init>$|\.(reflect|handle)$)/.test(name);
  return {
    name: name.replace(/^Oracle\.lambda\$.*/, 'Oracle.lambda'),
    line: line ? Number(line) : undefined,
    trust,
    origin: isLibrary ? 'library' : name.startsWith('Oracle') ? 'program' : 'native',
  };
}

/** @param {Route} route @param {Frame[]} between */
function follows(route, between) {
  const { first, further } = routes[route];
  // Only reflection goes through the JVM's own code on its way back into Java.
  const frames = between.filter((frame) => route !== 'reflection' || frame.origin !== 'native');
  if (frames.length === 0) return !first;
  return frames.every((frame, i) => (i === 0 ? first : further)?.test(frame.name));
}

/**
 * The outermost frame that cannot be where it is, or undefined if the stack is possible.
 * @param {Program} program
 * @param {Frame[]} frames
 */
function findImpossible(program, frames) {
  let at = frames.findIndex((frame) => frame.origin === 'program');
  // A broken stack may start anywhere. Then its phase and its first mode are not known.
  const isBroken = frames[0].name.startsWith('[broken');
  if (isBroken && frames[at].name === 'Oracle.lambda') return undefined;
  /** @type {Method | undefined} */
  let method = (isBroken ? program.methods : [program.main]).find(({ name }) => name === frames[at].name);
  /** @type {number | undefined} */
  let phase;
  /** @type {number | undefined} */
  let mode;
  while (method) {
    phase = method.phase ?? phase;
    const { line } = frames[at];
    const statements = method.statements.filter((each) => !line || !each.line || each.line === line);
    const calls = statements.flatMap((each) => each.calls ?? []).filter((call) =>
      (phase === undefined || (call.phases?.includes(phase) ?? true)) &&
      (mode === undefined || (call.mode ?? mode) === mode));
    const next = frames.findIndex((frame, i) => i > at && frame.origin === 'program');
    if (next < 0) {
      // The JVM may call Java from anywhere, to load a class or to link a call.
      const callee = frames[at + 1];
      if (callee?.origin !== 'library') return undefined;
      const allowed = [...statements.map((each) => each.library), ...calls.map((call) => routes[call.route ?? 'direct'].first)];
      return allowed.some((pattern) => pattern?.test(callee.name)) ? undefined : callee;
    }
    const between = frames.slice(at + 1, next);
    const fitting = calls.filter((call) => call.target.name === frames[next].name && follows(call.route ?? 'direct', between));
    [method, mode, at] = [fitting[0]?.target, fitting.length === 1 ? fitting[0].passes : undefined, next];
  }
  return frames[at];
}

/** Counts of the samples in a generated program's own methods. */
export class Tally {
  samples = 0;
  broken = 0;
  /** For each trust level: the samples that have such a frame, and those in which it is the first impossible one. */
  levels = Object.fromEntries(trustLevels.map((level) => [level, { samples: 0, impossible: 0 }]));
  /** @type {{trust: string, weight: number, text: string}[]} */
  faults = [];

  /** @param {Program} program @param {Stack[]} stacks @param {string} run Names it in `faults`. */
  add(program, stacks, run) {
    for (const { frames: texts, weight } of stacks) {
      const frames = texts.map(parseFrame);
      if (!frames.some((frame) => frame.origin === 'program')) continue;
      this.samples += weight;
      if (texts[0].startsWith('[broken')) this.broken += weight;
      for (const trust of new Set(frames.map((frame) => frame.trust))) this.levels[trust].samples += weight;
      const fault = findImpossible(program, frames);
      if (!fault) continue;
      this.levels[fault.trust].impossible += weight;
      const marked = texts.map((text, i) => (frames[i] === fault ? `>>${text}<<` : text));
      this.faults.push({ trust: fault.trust, weight, text: `${run}: ${marked.join(';')}` });
    }
    return this;
  }
}

const jvmOptions = [
  ['-XX:+UseG1GC'],
  ['-XX:+UseSerialGC', '-XX:-TieredCompilation'],
  ['-XX:+UseParallelGC'],
  ['-XX:+UseG1GC', '-XX:TieredStopAtLevel=1'],
  ['-XX:+UseSerialGC', '-XX:-OmitStackTraceInFastThrow'],
];

/**
 * The seed also chooses the collector and the compilers.
 * @param {Jdk} jdk
 * @param {number} seed
 * @param {number} seconds Of CPU time.
 * @param {string} interval
 */
export async function recordGenerated(jdk, seed, seconds, interval) {
  const program = generateProgram(seed);
  const folder = scratch();
  const [source, file] = ['Oracle.java', 'oracle.data'].map((name) => path.join(folder, name));
  fs.writeFileSync(source, program.source);
  await succeed([
    jdk.java, ...jvmOptions[seed % jvmOptions.length], `-agentpath:${agent}=event=cpu@${interval},file=${file}`,
    '-cp', classPathOf([source], []), 'Oracle', `${seconds}`,
  ]);
  const stacks = await reportStacks(file, '--thread', 'main', '--lines', '--trust');
  return { program, file, stacks, run: `${jdk.name}, seed ${seed}` };
}
