// The wall event, alone and beside cpu.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, assertNear, binary, defaultJdk, inRotation, reportJson, reportStacks,
  scratch, start, succeed, testOnEachJdk, testOnJdks, weight,
} from './support/index.js';
import { callingSystem } from './support/undisturbed.js';

/**
 * Records while the service works, and returns how many seconds that took at least and at most.
 * Bounds, because a busy machine can stretch any step.
 */
async function recordTimed(service, flags, during) {
  const file = path.join(scratch(), 'test.data');
  const seconds = () => performance.now() / 1000;
  const asked = seconds();
  await succeed([binary, 'record', '--detach', '-p', `${service.pid}`, '-o', file, ...flags]);
  const started = seconds();
  await during();
  const least = seconds() - started;
  await succeed([binary, 'stop', '-p', `${service.pid}`]);
  return { file, least, most: seconds() - asked };
}

function assertSampledThroughout(stacks, frame, interval, { least, most }) {
  const seconds = weight(stacks, frame) * interval;
  const message = `${frame} has ${seconds} s of a recording that took ${least} to ${most} s`;
  assert.ok(seconds >= 0.9 * least - 2 * interval && seconds <= most + 2 * interval, message);
}

testOnEachJdk('cpu and wall run together, each at its own rate', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  const recorded = await recordTimed(service, ['-e', 'cpu@2ms,wall@20ms'], () =>
    service.obey('work 1'),
  );
  await service.finishUnharmed();

  assert.equal((await reportJson(recorded.file)).events.wall.sampler, 'wall-timer');
  const wall = await reportStacks(recorded.file, '-e', 'wall');
  for (const frame of ['Service.sleepForever', 'Service.serve', 'Service.main']) {
    assertSampledThroughout(wall, frame, 0.02, recorded);
  }
  await assertHoldsWork(recorded.file, 1, 0.002);
  const cpu = await reportStacks(recorded.file, '-e', 'cpu');
  assert.equal(weight(cpu, 'Service.sleepForever'), 0);
});

testOnJdks(inRotation(2), 'a thread that has not run is not woken', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  const { folder } = service.threads().find(({ name }) => name === 'sleeper');
  const wakings = () =>
    Number(
      /^voluntary_ctxt_switches:\s+(\d+)/m.exec(fs.readFileSync(`${folder}/status`, 'utf8'))[1],
    );
  const before = wakings();
  const recorded = await recordTimed(service, ['-e', 'wall@5ms'], () => service.obey('work 1'));

  assert.equal(wakings(), before);
  const stacks = await reportStacks(recorded.file, '--threads');
  assertSampledThroughout(stacks, '[sleeper]', 0.005, recorded);
  assertSampledThroughout(stacks, 'Service.sleepForever', 0.005, recorded);
  await service.finishUnharmed();
});

test('among thousands of sleepers, one that wakes after long is seen at once', async (t) => {
  const program = start(t, callingSystem(defaultJdk, 'sleepers', 3000));
  await program.printed(/ready/);
  let seconds = 0;
  const recorded = await recordTimed(program, ['-e', 'wall@20ms'], async () => {
    program.child.stdin.write('\n');
    seconds = Number((await program.printed(/late ([\d.]+)/))[1]);
  });
  const stacks = await reportStacks(recorded.file);
  assertNear(0.02 * weight(stacks, 'Undisturbed.lateWork'), seconds, 0.07, 'the late work');
  const ofOne = [{ frames: ['sleeper'], weight: weight(stacks, 'Undisturbed.sleepLong') / 3000 }];
  assertSampledThroughout(ofOne, 'sleeper', 0.02, recorded);
});
