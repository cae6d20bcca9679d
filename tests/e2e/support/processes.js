// Starts programs, and ends those that a failed test leaves behind.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * @typedef {{cwd?: string, env?: Record<string, string>, input?: string, user?: User, lifeMs?: number}} Options
 * @typedef {{uid: number, gid: number}} User
 * @typedef {{status: number | null, signal: string | null, stdout: string, stderr: string}} Result
 */

const timeoutMs = 120_000;

export const isRoot = os.userInfo().uid === 0;

/** For the `user` option: nobody when the tests run as root, and otherwise the present user. */
export const ordinaryUser = isRoot ? { uid: 65534, gid: 65534 } : undefined;

const scratchRoot = fs.mkdtempSync(path.join(os.tmpdir(), 'jitsight-test-'));
fs.chmodSync(scratchRoot, 0o755);

/** @type {Set<Running>} */
const running = new Set();

process.on('exit', () => {
  for (const child of running) child.signalGroup('SIGKILL');
  fs.rmSync(scratchRoot, { recursive: true, force: true });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A new folder that any user can write to. It goes when the test file ends. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(scratchRoot, 'd'));
  fs.chmodSync(folder, 0o777);
  return folder;
}

/**
 * Polls until `condition` gives a true value, and returns that.
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} condition
 */
export async function until(what, condition) {
  for (const deadline = Date.now() + timeoutMs / 2; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/**
 * A killed JVM of root's leaves its attach socket, which another user's JVM with that pid cannot replace.
 * @param {number} pid
 */
function removeSocketOfRoot(pid) {
  const socket = `/tmp/.java_pid${pid}`;
  if (fs.lstatSync(socket, { throwIfNoEntry: false })?.uid === 0) fs.rmSync(socket);
}

/** A program in a process group of its own. */
export class Running {
  stdout = '';
  stderr = '';

  /**
   * @param {string[]} command
   * @param {Options} options
   */
  constructor([program, ...args], { cwd = scratchRoot, env, user, lifeMs = timeoutMs } = {}) {
    const unset = { JAVA_TOOL_OPTIONS: undefined, _JAVA_OPTIONS: undefined };
    const environment = { ...process.env, ...unset, JDK_JAVA_OPTIONS: undefined, ...env };
    this.child = spawn(program, args, { cwd, env: environment, detached: true, ...user });
    this.pid = /** @type {number} */ (this.child.pid);
    if (user) removeSocketOfRoot(this.pid);
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => {}); // It need not read its input.
    running.add(this);
    const watchdog = setTimeout(() => this.signalGroup('SIGKILL'), lifeMs);

    /** @type {Promise<Result>} */
    this.ended = new Promise((resolve, reject) => {
      this.child.on('error', reject);
      this.child.on('close', (status, signal) => {
        clearTimeout(watchdog);
        running.delete(this);
        resolve({ status, signal, stdout: this.stdout, stderr: this.stderr });
      });
    });
  }

  /** Waits for its standard output or error to match. @param {RegExp} pattern */
  printed(pattern) {
    return until(`${pattern} from ${this.child.spawnargs.join(' ')}`, () => {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
      if (match || running.has(this)) return match;
      throw new Error(`it ended without printing ${pattern}:\n${this.stdout}${this.stderr}`);
    });
  }

  /** As a terminal does on Ctrl-C. @param {NodeJS.Signals} signal */
  signalGroup(signal) {
    try {
      if (running.has(this)) process.kill(-this.pid, signal);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ESRCH') throw error;
    }
  }

  /** Closes its input, and waits for its end. */
  finish(input = '') {
    this.child.stdin.end(input);
    return this.ended;
  }
}

/**
 * Starts a program that is killed, at the latest, when the test ends.
 * @param {import('node:test').TestContext} t
 * @param {string[]} command
 * @param {Options} [options]
 */
export function start(t, command, options) {
  const child = new Running(command, options);
  t.after(() => child.signalGroup('SIGKILL'));
  return child;
}

/**
 * @param {string[]} command
 * @param {Options} [options]
 */
export function run(command, options) {
  return new Running(command, options).finish(options?.input);
}

/**
 * Like `run`, but throws unless the exit status is 0.
 * @param {string[]} command
 * @param {Options} [options]
 */
export async function succeed(command, options) {
  const result = await run(command, options);
  if (result.status === 0) return result;
  const end = result.signal ?? `status ${result.status}`;
  throw new Error(`${command.join(' ')} ended with ${end}:\n${result.stdout}${result.stderr}`);
}
