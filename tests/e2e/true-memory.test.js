// Allocations and leaks that HotSpot's sampler and its collectors make hard to see.
import assert from 'node:assert/strict';
import { measured } from './support/events.js';
import { recordFault } from './support/faults.js';
import { assertNear, inRotation, reportJson, reportStacks, testOnJdks, weight } from './support/index.js';

const modern = [11, 17, 21, 25, 26, 27];

testOnJdks(modern, 'without TLABs, the first objects are counted', async (t, jdk) => {
  const { file } = await recordFault(jdk, 'alloc@1k', 'few-objects', 0, { jvmFlags: ['-XX:-UseTLAB'] });
  assertNear(weight(await reportStacks(file), 'Faults.churn'), 200_000, 11_000, 'the bytes');
});

for (const [collector, bytes] of [['G1', 700_000], ['Serial', 1_500_000]]) {
  testOnJdks([11, ...inRotation(2, modern.slice(1))], `small and large arrays have their own bytes under ${collector}`, async (t, jdk) => {
    const { file } = await recordFault(jdk, 'alloc', 'mixed-sizes', 0, { jvmFlags: [`-XX:+Use${collector}GC`, `-Dbytes=${bytes}`] });
    const stacks = await reportStacks(file);
    // 7,600 samples give a standard error of 1.2%.
    for (const method of ['Faults.small', 'Faults.large']) assertNear(weight(stacks, method) / 4e9, 1, 0.05, method);
  });
}

testOnJdks(inRotation(3, modern), 'a leak that only a local variable holds is found', async (t, jdk) => {
  const { file, stdout } = await recordFault(jdk, 'live@64k', 'local-leak', 4, { jvmFlags: ['-XX:+UseG1GC'] });
  const [top, ...others] = (await reportJson(file)).events.live.sites;
  assert.equal(top.frame.method, 'Faults.hoard');
  assertNear(top.bytes / measured(stdout).held, 0.8, 0.35, 'the part that was seen before the exit');
  assert.ok(others.every(({ share }) => share < 0.02));
});
