// The scenarios of Stress.java, which check their own results, under the waste events.
import assert from 'node:assert/strict';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  agent, full, inRotation, java, perfDescriptorCount, reportJson, scenarios, scratch, start,
  testWithWatchpoints, underLimit,
} from './support/index.js';

const threads2000 = { under: underLimit('-n 2048'), budget: 204 };

for (const [name, scenario] of Object.entries({ ...scenarios, threads2000 })) {
  const { versions, flags = [], status = 0, under = [], budget = 256 } = scenario;
  const title = `${name} behaves as unprofiled, within ${budget} descriptors`;
  testWithWatchpoints(inRotation(1, versions), title, async (t, jdk) => {
    const file = path.join(scratch(), 'test.data');
    const option = `-agentpath:${agent}=event=waste@1ms,file=${file}`;
    const jvm = start(t, [...under, ...java(jdk, option, ...flags, 'Stress', name, full ? 2 : 1)]);
    let most = 0;
    for (; (jvm.child.exitCode ?? jvm.child.signalCode) === null; await sleep(50)) {
      most = Math.max(most, perfDescriptorCount(jvm.pid));
    }
    const result = await jvm.finish();
    assert.equal(result.status, status, result.stdout + result.stderr);
    assert.match(result.stdout, new RegExp(`^ok ${name}$`, 'm'));
    assert.ok(most > 0 && most <= budget, `it held ${most} descriptors`);
    const events = Object.values((await reportJson(file)).events);
    assert.ok(events.some(({ verdicts }) => verdicts > 0), JSON.stringify(events[0].counts));
  });
}
