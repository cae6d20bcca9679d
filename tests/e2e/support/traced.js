// The programs of tests/programs/traced.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { binary, buildFolder, projectFolder, reportJson } from './jitsight.js';
import { scratch, start, succeed } from './processes.js';
import { classPathOf } from './programs.js';

/**
 * @import { Jdk } from './jdks.js'
 * @import { Running } from './processes.js'
 * @typedef {Pick<import('node:test').TestContext, 'after'>} Cleanup
 */

const folder = path.join(projectFolder, 'tests/programs/traced/acme');
const sources = fs.readdirSync(folder).map((name) => path.join(folder, name));

export const causes = ['running', 'monitor', 'park', 'io', 'sleep', 'gc', 'safepoint', 'run-queue'];

/** For a test's `skip`. */
export const lackOfAsm = !fs.existsSync(path.join(buildFolder, 'src/agent/trace_classes')) && 'the build could not fetch ASM';

/**
 * @param {Jdk} jdk
 * @param {(string | number)[]} words JVM options, a class of the package acme, and its arguments.
 */
export function tracedProgram(jdk, ...words) {
  return [jdk.java, '-cp', classPathOf(sources, []), ...words.map(String)];
}

/**
 * The file and the line that end in this comment.
 * @param {string} comment
 */
export function markedLine(comment) {
  const lineIn = (/** @type {string} */ source) => 1 + fs.readFileSync(source, 'utf8').split('\n').findIndex((text) => text.endsWith(`// ${comment}`));
  const source = sources.find(lineIn) ?? assert.fail(`no line has "${comment}"`);
  return `${path.basename(source)}:${lineIn(source)}`;
}

/** @param {{file: string, line: number}} frame */
export const placeOf = ({ file, line }) => `${file}:${line}`;

/**
 * Starts a program that prints "ready", and records it from its launch or from then on, while `work` runs.
 * @template Result
 * @param {Cleanup} t
 * @param {string[]} command
 * @param {{flags: string[], attaches?: boolean}} setting
 * @param {(jvm: Running) => Promise<Result>} work
 */
export async function recordWhile(t, command, { flags, attaches = false }, work) {
  const file = path.join(scratch(), 'test.data');
  const context = /** @type {import('node:test').TestContext} */ (t);
  const jvm = start(context, attaches ? command : [binary, 'record', ...flags, '-o', file, '--', ...command]);
  await jvm.printed(/^ready$/m);
  const notes = attaches ? (await succeed([binary, 'record', '--detach', '-p', `${jvm.pid}`, ...flags, '-o', file])).stderr : '';
  const result = await work(jvm);
  if (attaches) await succeed([binary, 'stop', '-p', `${jvm.pid}`]);
  const { status, stdout, stderr } = await jvm.finish();
  assert.equal(status, 0, stderr);
  return { file, result, stdout, notes: notes + stderr };
}

/**
 * Has acme.Orders obey.
 * @param {Running} jvm
 * @param {string} order
 */
export async function obey(jvm, order) {
  const count = jvm.stdout.match(/^obeyed /gm)?.length ?? 0;
  jvm.child.stdin.write(`${order}\n`);
  await jvm.printed(new RegExp(`^obeyed ${count + 1}$`, 'm'));
}

/**
 * Records acme.SlowCalls. `lengths` are the program's own, in seconds and in order.
 * @param {Cleanup} t
 * @param {Jdk} jdk
 * @param {string} cause
 * @param {{calls: number, attaches?: boolean, jvmFlags?: string[], flags?: string[]}} setting
 */
export async function recordSlowCalls(t, jdk, cause, { calls, attaches, jvmFlags = [], flags = [] }) {
  const command = tracedProgram(jdk, '-XX:-UseCountedLoopSafepoints', ...jvmFlags, 'acme.SlowCalls', cause, calls);
  const { file, result } = await recordWhile(t, command, { flags: ['--trace', 'Requests.handle', ...flags], attaches }, (jvm) => {
    jvm.child.stdin.write('\n');
    return jvm.printed(/^lengths (\[.*\])$/m);
  });
  const lengths = JSON.parse(result?.[1] ?? '').map((/** @type {number} */ nanos) => nanos / 1e9);
  return { file, lengths, report: await reportJson(file) };
}
