// Scenarios that are hard on a profiler. Each checks its own results: see Stress.java.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  full, inRotation, java, record, reportJson, reportStacks, scenarios, supportedVersions, testOnJdks,
  underLimit, weight,
} from './support/index.js';

const seconds = full ? 2 : 1;

async function recordScenario(
  jdk,
  name,
  { flags = [], events = 'cpu@1ms,wall@10ms', status = 0, under = [] },
) {
  const result = await record(
    ['-e', events],
    [...under, ...java(jdk, ...flags, 'Stress', name, seconds)],
  );
  assert.equal(result.status, status, result.stdout + result.stderr);
  assert.match(result.stdout, new RegExp(`^ok ${name}$`, 'm'));
  for (const [event, { samples, broken }] of Object.entries(
    (await reportJson(result.file)).events,
  )) {
    assert.ok(samples > 100, `only ${samples} ${event} samples`);
    if (broken < 0.01 * samples) continue;
    const stacks = await reportStacks(result.file, '-e', event);
    const worst = stacks
      .filter(({ frames }) => frames[0].startsWith('[broken'))
      .sort((a, b) => b.weight - a.weight);
    const examples = worst
      .slice(0, 5)
      .map(({ frames, weight }) => `${frames.slice(0, 6).join(';')} ${weight}`);
    assert.fail(`${broken} of ${samples} ${event} stacks are broken:\n${examples.join('\n')}`);
  }
  return result.file;
}

for (const [name, scenario] of Object.entries(scenarios)) {
  testOnJdks(
    inRotation(2, scenario.versions),
    `${name} behaves as unprofiled, with under 1% broken`,
    (t, jdk) => recordScenario(jdk, name, scenario),
  );
}

testOnJdks(
  inRotation(2),
  'of 2,000 threads under ulimit -n 2048, the busy ones are sampled',
  async (t, jdk) => {
    const file = await recordScenario(jdk, 'threads2000', {
      under: underLimit('-n 2048'),
      events: 'cpu@1ms,wall',
    });
    const stacks = await reportStacks(file, '-e', 'cpu', '--threads');
    for (const thread of ['[busy-0]', '[busy-1]']) {
      assert.ok(weight(stacks, thread) > 50, `${thread} has ${weight(stacks, thread)} samples`);
    }
  },
);

testOnJdks(inRotation(1), 'a fork that takes longer than the interval finishes', (t, jdk) => {
  const flags = [
    '-Djdk.lang.Process.launchMechanism=FORK',
    '-Xms1g',
    '-Xmx1g',
    '-XX:+AlwaysPreTouch',
  ];
  return recordScenario(jdk, 'spawn', { flags, events: 'cpu@200us,wall@1ms' });
});

testOnJdks(
  inRotation(1),
  'a walk that takes longer than the interval leaves time to run',
  async (t, jdk) => {
    const flags = ['-e', 'cpu,wall', '-i', '100us', '--depth', '65536'];
    const { stdout } = await record(flags, java(jdk, '-Xss4m', 'Stress', 'recursion', seconds));
    assert.equal(stdout, 'ok recursion\n');
  },
);

const collectors = {
  Serial: { thread: /^\[VM Thread/ },
  Parallel: { thread: /^\[(GC|ParGC)/ },
  G1: { thread: /^\[(GC|G1|Gang|VM Thread)/ },
  Z: { thread: /^\[[XZ]/, since: 11 },
  Shenandoah: { thread: /^\[Shenandoah/, since: 17 },
};

for (const [name, { thread, since = 8 }] of Object.entries(collectors)) {
  const versions = inRotation(
    2,
    supportedVersions.filter((version) => version >= since),
  );
  testOnJdks(versions, `the ${name} collector's own work is sampled`, async (t, jdk) => {
    const flags = ['-XX:+UnlockExperimentalVMOptions', `-XX:+Use${name}GC`, '-Xmx512m'];
    if (spawnSync(jdk.java, [...flags, '-version']).status !== 0)
      return t.skip('this build lacks it');
    const stacks = await reportStacks(
      await recordScenario(jdk, 'gc', { flags }),
      '-e',
      'cpu',
      '--threads',
    );
    assert.ok(weight(stacks, 'Stress.gc') > 0);
    const threads = [...new Set(stacks.map(({ frames }) => frames[0]))];
    assert.ok(
      threads.some((seen) => thread.test(seen)),
      `no collector among ${threads}`,
    );
  });
}
