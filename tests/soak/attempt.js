// Does one run, and judges it.
import fs from 'node:fs';
import path from 'node:path';
import { reloading } from '../e2e/support/native-memory.js';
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
 * Records a JVM for a moment, again and again until it ends. A try may be refused while the JVM starts
 * or ends, or still has its first recording.
 * @param {Running} jvm
 * @param {string[]} flags
 * @param {string} cwd
 */
async function recordRepeatedly(jvm, flags, cwd) {
  let hasEnded = false;
  jvm.ended.finally(() => (hasEnded = true));
  for (let number = 1; await sleep(100, !hasEnded); ++number) {
    await jitsight(['record', '-p', jvm.pid, '-d', '300ms', ...flags, '-o', `again-${number}.data`], { cwd });
  }
}

/**
 * @param {string[]} command
 * @param {string} cwd
 * @param {number} timeoutMs
 * @param {string[]} [attachFlags]
 */
async function runWatched(command, cwd, timeoutMs, attachFlags) {
  const dumpMs = 2000;
  const jvm = new Running(command, { cwd, lifeMs: timeoutMs + dumpMs });
  const ended = jvm.finish();
  const attaching = attachFlags && recordRepeatedly(jvm, attachFlags, cwd);
  const hung = await Promise.race([ended.then(() => false), sleep(timeoutMs, true, { ref: false })]);
  if (hung) {
    fs.writeFileSync(path.join(cwd, 'threads.txt'), describeThreads(jvm.pid));
    jvm.child.kill('SIGQUIT');
  }
  await attaching;
  return { hung, ...(await ended) };
}

/**
 * @param {string[]} files
 * @param {string[]} names
 * @param {boolean} isTraced
 * @returns {Promise<Omit<Outcome, 'run'>>}
 */
async function countSamples(files, names, isTraced) {
  const { status, stdout, stderr } = await jitsight(['report', ...files, '-f', 'json']);
  if (status !== 0) return { counts: {}, failure: `unreadable recording: ${stderr.trim()}` };
  const report = JSON.parse(stdout);
  const absent = names.find((name) => !report.events[name]);
  if (absent) return { counts: {}, failure: `incomplete recording: it lacks ${absent}` };
  if (isTraced && (files.length < 2 || report.traces.length === 0)) return { counts: {}, failure: 'tracing did not start again, or saw no call' };
  if (!report.recordings.every((/** @type {{finished: boolean}} */ { finished }) => finished)) return { counts: {}, failure: 'incomplete recording: it has no end' };
  const counts = names.map((name) => {
    // The events that watch accesses count only their samples, and live takes its stacks from alloc.
    const { samples, walks = 0, broken = 0, partial = 0 } = report.events[name];
    return [name, { samples, walks: name.endsWith('live') ? 0 : walks, broken, partial }];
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
  const names = run.events.filter((name) => name !== 'trace');
  const isTraced = names.length < run.events.length;
  const rates = names.map((name) => `${name}@${events[name].rate}`);
  const isHooked = names.includes('native-live');
  const restarts = isTraced || isHooked;
  const tracing = isTraced ? events.trace.rate.split(',').map((pattern) => `trace=${pattern}`) : [];
  const options = [...rates.map((rate) => `event=${rate}`), ...tracing, ...(restarts ? ['duration=300ms'] : []), 'file=soak.data'].join();
  const words = [...commonFlags, ...collector, ...ownFlags, ...flags, ...(isHooked ? [reloading] : []), 'Stress', run.scenario, seconds];
  const command = [...under, ...java(jdk, `-agentpath:${agent}=${options}`, ...words)];
  const result = await runWatched(command, cwd, timeoutMs, restarts ? ['-e', rates.join(), ...(isTraced ? ['--trace', events.trace.rate] : [])] : undefined);

  const crashLog = fs.readdirSync(cwd).find((name) => name.startsWith('hs_err'));
  const isRight = result.status === status && result.stdout.split('\n').includes(`ok ${run.scenario}`);
  let failure;
  if (result.hung) failure = `hang: no end after ${timeoutMs / 1000} s`;
  else if (crashLog || result.signal) failure = `crash: ${crashLog ?? result.signal}`;
  else if (!isRight) failure = `changed result: status ${result.status}, ${result.stderr.split('\n')[0]}`;
  const files = fs.readdirSync(cwd).filter((name) => /^again-.*\.data$/.test(name)).concat('soak.data').map((name) => path.join(cwd, name));
  const outcome = { run, ...(failure ? { counts: {}, failure } : await countSamples(files, names, isTraced)) };

  fs.rmSync(evidence, { recursive: true, force: true });
  if (outcome.failure || isSuspect?.(outcome)) {
    fs.writeFileSync(path.join(cwd, 'output.txt'), `${command.join(' ')}\n${result.stdout}${result.stderr}`);
    fs.cpSync(cwd, evidence, { recursive: true });
  }
  fs.rmSync(cwd, { recursive: true });
  return outcome;
}
