// The runs that this machine and its JDKs allow, and the reasons for leaving out the others.
import { spawnSync } from 'node:child_process';
import { binary, jdks, scenarios, supportedVersions, underLimit } from '../e2e/support/index.js';

/** @import { Jdk } from '../e2e/support/jdks.js' */
/** @import { Run } from './plan.js' */

/** @type {Record<string, {flags?: string[], versions?: number[], status?: number, under?: string[]}>} */
export const allScenarios = { ...scenarios, threads2000: { under: underLimit('-n 2048') } };

/** @type {Record<string, (version: number) => string[] | undefined>} */
export const collectors = {
  Serial: () => ['-XX:+UseSerialGC'],
  Parallel: () => ['-XX:+UseParallelGC'],
  CMS: (version) => (version < 14 ? ['-XX:+UseConcMarkSweepGC'] : undefined),
  G1: () => ['-XX:+UseG1GC'],
  Z: (version) => (version < 23 ? ['-XX:+UseZGC'] : undefined),
  'generational Z': (version) =>
    version < 21 ? undefined : ['-XX:+UseZGC', ...(version < 23 ? ['-XX:+ZGenerational'] : [])],
  Shenandoah: () => ['-XX:+UseShenandoahGC'],
  'generational Shenandoah': (version) =>
    version < 24 ? undefined : ['-XX:+UseShenandoahGC', '-XX:ShenandoahGCMode=generational'],
};

/**
 * `needs` is a line of `jitsight doctor`.
 * @type {Record<string, {rate: string, needs?: string, since?: number}>}
 */
export const events = {
  cpu: { rate: '100us' },
  wall: { rate: '5ms' },
  alloc: { rate: '16k' },
  live: { rate: '16k', since: 11 },
  lock: { rate: '0' },
  'dead-store': { rate: '1ms', needs: 'watchpoints' },
  'silent-store': { rate: '1ms', needs: 'watchpoints' },
  'redundant-load': { rate: '1ms', needs: 'watchpoints' },
  objects: { rate: '1ms' },
  numa: { rate: '1ms' },
  reuse: { rate: '1ms', needs: 'watchpoints' },
  'false-sharing': { rate: '1ms', needs: 'watchpoints' },
  'page-faults': { rate: '10', needs: 'perf events' },
  'context-switches': { rate: '10', needs: 'kernel frames' },
  cycles: { rate: '1m', needs: 'counters' },
  // These are stopped and started again throughout, while a library is loaded and unloaded.
  'native-alloc': { rate: '1k' },
  'native-live': { rate: '1k' },
  // No event: the recording is stopped and started again throughout, with these methods traced.
  trace: { rate: 'Stress*,java.net.Socket.*' },
};

/** Each run records one of these, beside cpu and wall. */
const eventSets = [
  ['alloc', 'live', 'lock'],
  ['dead-store', 'silent-store', 'redundant-load'],
  ['objects', 'numa', 'reuse', 'false-sharing'],
  ['page-faults', 'context-switches', 'cycles'],
  ['lock', 'trace'],
  ['native-alloc', 'native-live'],
];

export const commonFlags = ['-XX:+UnlockExperimentalVMOptions', '-Xmx512m'];

/**
 * @param {string} scenario
 * @param {Jdk} jdk
 * @param {string} collector
 */
function obstacle(scenario, { version }, collector) {
  if (allScenarios[scenario].versions?.includes(version) === false) return `${scenario} on JDK ${version}: it is too old`;
  if (scenario === 'classes' && collector === 'Z' && version < 12) return `classes with Z on JDK ${version}: it unloads none`;
  return undefined;
}

/**
 * @param {string[]} names Scenarios.
 * @param {number[]} versions
 */
export function surveyMachine(names, versions = supportedVersions) {
  /** @type {Set<string>} */
  const skips = new Set();
  /** @param {string | false | undefined} reason */
  const skipped = (reason) => Boolean(reason && skips.add(reason));
  // Only a plain "no" skips, so that a broken `doctor` hides nothing.
  const doctor = spawnSync(binary, ['doctor'], { encoding: 'utf8' }).stdout;
  /** @type {(name: string, version: number) => boolean} */
  const lacksEvent = (name, version) => {
    const { needs, since = 0 } = events[name];
    return (
      skipped(needs && new RegExp(`^ *${needs} +no `, 'm').test(doctor) && `${name}: this machine has no ${needs}`) ||
      skipped(version < since && `${name} on JDK ${version}: it needs JDK ${since}`)
    );
  };

  /** @type {Run[]} */
  const possible = [];
  for (const version of versions) {
    const jdk = jdks.find((found) => found.version === version);
    if (skipped(!jdk && `JDK ${version}: it is absent`) || !jdk) continue;
    const sets = eventSets.map((set) => ['cpu', 'wall', ...set].filter((name) => !lacksEvent(name, version)));
    for (const [collector, flagsFor] of Object.entries(collectors)) {
      const flags = flagsFor(version);
      if (!flags) continue;
      const { status } = spawnSync(jdk.java, [...commonFlags, ...flags, '-version']);
      if (skipped(status !== 0 && `${collector} on ${jdk.name}: this build lacks it`)) continue;
      for (const scenario of names.filter((name) => !skipped(obstacle(name, jdk, collector)))) {
        possible.push(...sets.map((set) => ({ scenario, jdk: jdk.name, collector, events: set })));
      }
    }
  }
  return { possible, skips: [...skips] };
}
