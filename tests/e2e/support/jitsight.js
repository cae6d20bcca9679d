// Runs the jitsight that was built, and reads its reports.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { run, scratch, succeed } from './processes.js';

/** @import { Options } from './processes.js' */
/** @typedef {{frames: string[], weight: number}} Stack */

export const projectFolder = fileURLToPath(new URL('../../..', import.meta.url));
export const buildFolder = path.resolve(projectFolder, process.env.JITSIGHT_BUILD ?? 'build');

/**
 * Copies the product into `folder`, for any user to run.
 * @param {string} folder
 */
export function install(folder) {
  for (const part of ['bin/jitsight', 'lib']) {
    const built = path.join(buildFolder, part);
    if (fs.existsSync(built)) fs.cpSync(built, path.join(folder, part), { recursive: true });
  }
  execFileSync('chmod', ['-R', 'a+rX,go-w', folder]);
  return { binary: path.join(folder, 'bin/jitsight'), agent: path.join(folder, 'lib/libjitsight.so') };
}

/** Copies, because the checkout may be in a home folder that the ordinary user cannot enter. */
export const { binary, agent } = install(scratch());

/** One of the older tools' commands, beside `binary`. @param {string} name */
export function compat(name) {
  const folder = path.join(binary, '../../compat');
  if (!fs.existsSync(folder)) {
    fs.cpSync(path.join(buildFolder, 'compat'), folder, { recursive: true });
  }
  return path.join(folder, name);
}

/**
 * @param {(string | number)[]} args
 * @param {Options} [options]
 */
export function jitsight(args, options) {
  return run([binary, ...args.map(String)], options);
}

/**
 * Records a command into a new file. The caller judges the exit status.
 * @param {string[]} flags
 * @param {string[]} command
 * @param {Options} [options]
 */
export async function record(flags, command, options) {
  const cwd = scratch();
  const file = path.join(cwd, 'test.data');
  const args = ['record', ...flags, '-o', file, '--', ...command];
  return { file, ...(await jitsight(args, { cwd, ...options })) };
}

/**
 * @param {string} file
 * @param {string[]} flags
 */
export async function reportJson(file, ...flags) {
  return JSON.parse((await succeed([binary, 'report', file, '-f', 'json', ...flags])).stdout);
}

/**
 * @param {string} text
 * @returns {Stack[]}
 */
export function parseCollapsed(text) {
  return text.split('\n').filter(Boolean).map((line) => {
    const match = /^(.+) (\d+)$/s.exec(line);
    if (!match) throw new Error(`not a collapsed stack: ${line}`);
    return { frames: match[1].split(';'), weight: Number(match[2]) };
  });
}

/**
 * @param {string} file
 * @param {string[]} flags
 */
export async function reportStacks(file, ...flags) {
  const { stdout } = await succeed([binary, 'report', file, '-f', 'collapsed', ...flags]);
  return parseCollapsed(stdout);
}

/**
 * The summed weight of the stacks, or of those that hold `frame`.
 * @param {Stack[]} stacks
 * @param {string} [frame]
 */
export function weight(stacks, frame) {
  const chosen = stacks.filter(({ frames }) => frame === undefined || frames.includes(frame));
  return chosen.reduce((sum, stack) => sum + stack.weight, 0);
}
