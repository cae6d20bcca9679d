// Does one run, and judges it.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, java, jdks, jitsight, Running, scratch } from '../e2e/support/index.js';
import { allScenarios, collectors, commonFlags, events } from './machine.js';

/** @import { Run } from './plan.js' */
/** @typedef {{samples: number, walks: number, broken: number, partial: number}} Counts */
/** @typedef {{run: Run, counts: Record<string, Counts>, failure?: string}} Outcome */

/** What the kernel says that each thread is doing. @param {number} pid */
function describeThreads(pid) {
  /** @type {(file: string) => string} */
  const read = (file) => {
    try {
      return fs.readFileSync(file, 'utf8');
    } catch {
      return '';
    }
  };
  const folder = `/proc/${pid}/task`;
  const tids = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return tids.flatMap((tid) => ['stat', 'syscall', 'stack'].map((name) => read(`${folder}/${tid}/${name}`))).join('');
}

/**
 * @param {string[]} command
 * @param {string} cwd
 * @param {number} timeoutMs
 */
async function runWatched(command, cwd, timeoutMs) {
  const dumpMs = 2000;
  const jvm = new Running(command, { cwd, lifeMs: timeoutMs + dumpMs });
  const ended = jvm.finish();
  const hung = await Promise.race([ended.then(() => false), sleep(timeoutMs, true, { ref: false })]);
  if (hung) {
    fs.writeFileSync(path.join(cwd, 'threads.txt'), describeThreads(jvm.pid));
    jvm.child.kill('SIGQUIT');
  }
  return { hung, ...(await ended) };
}

/**
 * @param {string} file
 * @param {string[]} names
 * @returns {Promise<Omit<Outcome, 'run'>>}
 */
async function countSamples(file, names) {
  const { status, stdout, stderr } = await jitsight(['report', file, '-f', 'json']);
  if (status !== 0) return { counts: {}, failure: `unreadable recording: ${stderr.trim()}` };
  const report = JSON.parse(stdout);
  const absent = names.find((name) => !report.events[name]);
  if (absent) return { counts: {}, failure: `incomplete recording: it lacks ${absent}` };
  if (!report.recordings[0].finished) return { counts: {}, failure: 'incomplete recording: it has no end' };
  const counts = names.map((name) => {
    // The events that watch accesses count only their samples, and live takes its stacks from alloc.
    const { samples, walks = 0, broken = 0, partial = 0 } = report.events[name];
    return [name, { samples, walks: name === 'live' ? 0 : walks, broken, partial }];
  });
  return { counts: Object.fromEntries(counts) };
}

/**
 * A run that fails leaves its command, output, recording and crash log in `evidence`. So does one
 * for which `isSuspect` holds.
 * @param {Run} run
 * @param {{seconds: number, evidence: string, timeoutMs?: number, flags?: string[], isSuspect?: (outcome: Outcome) => boolean}} options
 * @returns {Promise<Outcome>}
 */
export async function attempt(run, { seconds, evidence, timeoutMs = 1000 * (seconds + 90), flags = [], isSuspect }) {
  const { under = [], flags: ownFlags = [], status = 0 } = allScenarios[run.scenario];
  const jdk = jdks.find(({ name }) => name === run.jdk);
  const collector = jdk && collectors[run.collector](jdk.version);
  if (!jdk || !collector) throw new Error(`there is no ${run.collector} on ${run.jdk}`);
  const cwd = scratch();
  const options = run.events.map((name) => `event=${name}@${events[name].rate},`).join('');
  const words = [...commonFlags, ...collector, ...ownFlags, ...flags, 'Stress', run.scenario, seconds];
  const command = [...under, ...java(jdk, `-agentpath:${agent}=${options}file=soak.data`, ...words)];
  const result = await runWatched(command, cwd, timeoutMs);

  const crashLog = fs.readdirSync(cwd).find((name) => name.startsWith('hs_err'));
  const isRight = result.status === status && result.stdout.split('\n').includes(`ok ${run.scenario}`);
  let failure;
  if (result.hung) failure = `hang: no end after ${timeoutMs / 1000} s`;
  else if (crashLog || result.signal) failure = `crash: ${crashLog ?? result.signal}`;
  else if (!isRight) failure = `changed result: status ${result.status}, ${result.stderr.split('\n')[0]}`;
  const outcome = { run, ...(failure ? { counts: {}, failure } : await countSamples(path.join(cwd, 'soak.data'), run.events)) };

  fs.rmSync(evidence, { recursive: true, force: true });
  if (outcome.failure || isSuspect?.(outcome)) {
    fs.writeFileSync(path.join(cwd, 'output.txt'), `${command.join(' ')}\n${result.stdout}${result.stderr}`);
    fs.cpSync(cwd, evidence, { recursive: true });
  }
  fs.rmSync(cwd, { recursive: true });
  return outcome;
}
