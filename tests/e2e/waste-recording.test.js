// The ways to record waste, and what happens where it cannot be recorded.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, agent, assertFraction, assertNear, assertTopPair, binary, defaultJdk, full, inRotation,
  java, jitsight, lackOfWatchpoints, lineOf, nativeHelper, perfDescriptorCount, programsFolder,
  recordWaste, reportJson, run, scratch, start, succeed, supportedVersions, testWithWatchpoints,
  until, warningCodes, wasteEvents, workload, workloads,
} from './support/index.js';

const seconds = full ? 3 : 1.5;
const fieldsLine = lineOf('WasteCases', '// wasted: fields');

testWithWatchpoints(inRotation(1), 'the three events and cpu share a recording', async (t, jdk) => {
  const file = await recordWaste('cpu,waste', java(jdk, 'WasteCases', 'fields', 3));
  const { events, cost } = await reportJson(file, '--include', 'WasteCases.fields');
  // At this rate much of the thread's time is ours, which cpu leaves out and the cost has.
  const ours = cost.watchpoint_seconds + cost.handler_seconds;
  t.diagnostic(`the loop ${events.cpu.samples * 0.0005} s, ours ${ours} s`);
  assertNear(events.cpu.samples * 0.0005 + ours, 3, 0.6, "the thread's CPU time");
  assertFraction(t, events['silent-store'], 0.5);
  assertFraction(t, events['dead-store'], 1);
  assertFraction(t, events['redundant-load'], 1);

  const whole = (await reportJson(file, '-e', 'waste')).events;
  assert.deepEqual(Object.keys(whole), wasteEvents);
  for (const { sampler, weighting, samples, verdicts, lost, counts } of Object.values(whole)) {
    assert.deepEqual([sampler, weighting], ['look-ahead', 'time']);
    assert.ok(verdicts <= samples);
    assert.equal(verdicts + lost, counts['watch-judged']);
  }
  const { findings } = await reportJson(file, '-e', 'silent-store');
  assert.deepEqual(findings.map(({ rule, at }) => [rule, at.line]), [['redundant-work', fieldsLine]]);
  const { stdout } = await jitsight(['report', file, '-e', 'silent-store', '--source', programsFolder]);
  assert.match(stdout, new RegExp(`${fieldsLine} > +cell.same = i;`));
});

testWithWatchpoints(inRotation(2), 'attaching finds waste, and leaves no descriptor', async (t, jdk) => {
  const flags = ['-XX:+UnlockDiagnosticVMOptions', '-XX:+DebugNonSafepoints'];
  const jvm = start(t, java(jdk, ...flags, 'WasteCases', 'fields', 100));
  await jvm.printed(/^ready$/m);
  const file = path.join(scratch(), 'test.data');
  const options = ['-e', 'silent-store@500us', '--sampler', 'look-ahead', '-o', file, '--detach'];
  await succeed([binary, 'record', '-p', `${jvm.pid}`, ...options]);
  const found = async () => (await reportJson(file)).events['silent-store'];
  await until('enough verdicts', async () => (await found())?.verdicts > 2000);
  assert.ok(perfDescriptorCount(jvm.pid) > 4);
  await succeed([binary, 'stop', '-p', `${jvm.pid}`]);

  assert.equal(perfDescriptorCount(jvm.pid), 0);
  assertFraction(t, await found(), 0.5);
  assertTopPair(await found(), 'WasteCases', fieldsLine);
  assert.equal(jvm.child.exitCode ?? jvm.child.signalCode, null);
});

testWithWatchpoints(inRotation(1), 'a JVM takes waste recordings in turn, unharmed', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  for (const events of ['waste', 'cpu,dead-store', 'waste']) {
    const { file } = await service.record(t, { flags: ['-e', events, '-i', '1ms'] });
    const { counts } = (await reportJson(file)).events['dead-store'];
    assert.ok(counts['java-ticks'] > 50, JSON.stringify(counts));
    assert.equal(perfDescriptorCount(service.pid), 0);
  }
  await service.finishUnharmed();
});

for (const [name, since] of Object.entries({ Serial: 8, Parallel: 8, G1: 8, Z: 11, Shenandoah: 17 })) {
  const versions = inRotation(1, supportedVersions.filter((version) => version >= since));
  testWithWatchpoints(versions, `objects that ${name} moves keep their share`, async (t, jdk) => {
    const flags = ['-XX:+UnlockExperimentalVMOptions', `-XX:+Use${name}GC`, '-Xmx128m'];
    if (spawnSync(jdk.java, [...flags, '-version']).status !== 0) return t.skip('this build lacks it');
    const file = await recordWaste('silent-store', java(jdk, ...flags, 'WasteCases', 'moving', seconds));
    const { events, recordings } = await reportJson(file, '--include', 'WasteCases.fields');
    assert.ok(recordings[0].gc_pauses > 0);
    assertFraction(t, events['silent-store'], 0.5);
    assertTopPair(events['silent-store'], 'WasteCases', fieldsLine);
  });
}

testWithWatchpoints(inRotation(1), 'collections that end many watches give a warning', async (t, jdk) => {
  const file = await recordWaste('silent-store', java(jdk, '-Xmn8m', 'WasteCases', 'fresh', 1));
  assert.ok(warningCodes(await reportJson(file)).includes('watches-collected'));
});

testWithWatchpoints(inRotation(1), 'the pmu path judges accesses that page faults pick', async (t, jdk) => {
  const file = path.join(scratch(), 'test.data');
  const options = `event=silent-store@1ms,sampler=pmu,pmu-event=page-faults,file=${file}`;
  const flags = [`-agentpath:${agent}=${options}`, '-Djdk.lang.Process.launchMechanism=FORK'];
  await succeed(java(jdk, ...flags, '-Xmx64m', 'WasteCases', 'faults', 2));
  const found = (await reportJson(file, '--include', 'WasteCases.faults')).events['silent-store'];
  assert.deepEqual([found.sampler, found.weighting], ['pmu', 'accesses']);
  assertNear(found.fraction, 0.5, 0.05 + found.margin, 'the silent share');
  assertTopPair(found, 'WasteCases', lineOf('WasteCases', '// wasted: faults'));
});

for (const [name, { since }] of Object.entries(workloads)) {
  const versions = inRotation(1, supportedVersions.filter((version) => version >= since));
  testWithWatchpoints(versions, `90% of ${name}'s ticks in Java code arm a watchpoint, or back off`, async (t, jdk) => {
    const file = await recordWaste('waste', workload(jdk, name, 3), '1ms');
    for (const { counts } of Object.values((await reportJson(file)).events)) {
      const armed = counts['java-ticks-armed'] / (counts['java-ticks'] - (counts['tick-backed-off'] ?? 0));
      t.diagnostic(`${(100 * armed).toFixed(1)}% of ${counts['java-ticks']}`);
      assert.ok(armed >= 0.9, JSON.stringify(counts));
      const ticks = Object.entries(counts).filter(([key]) => /^tick-(?!outside-java)/.test(key));
      assert.equal(ticks.reduce((sum, [, count]) => sum + count, 0), counts['java-ticks']);
    }
  });
}

const lacks = {
  denied: { helper: 'deny_perf', words: /watchpoints.* denied/ },
  'all taken': { helper: 'take_watchpoints', words: /debugger/, skip: lackOfWatchpoints() },
};

for (const [lack, { helper, words, skip }] of Object.entries(lacks)) {
  test(`with watchpoints ${lack}, record refuses before the program starts`, { skip }, async () => {
    const cwd = scratch();
    const command = [binary, 'record', '-e', 'cpu,waste', '--', 'touch', 'started'];
    const { status, stderr } = await run([nativeHelper(helper), ...command], { cwd });
    assert.equal(status, 1);
    assert.match(stderr, words);
    assert.deepEqual(fs.readdirSync(cwd), []);
  });

  test(`with watchpoints ${lack}, -agentpath says so and the JVM runs`, { skip }, async () => {
    const command = java(defaultJdk, `-agentpath:${agent}=event=waste`, 'WasteCases', 'fields', 0.1);
    const { stdout, stderr } = await succeed([nativeHelper(helper), ...command], { cwd: scratch() });
    assert.equal(stdout, 'ready\ndone\n');
    assert.match(stderr, words);
  });

  test(`with watchpoints ${lack}, doctor says so and gives a fix`, { skip }, async () => {
    const { stdout } = await succeed([nativeHelper(helper), binary, 'doctor']);
    assert.match(stdout, /watchpoints +no .*\n +fix: /);
  });
}

test('an unknown sampler is refused, with the choices', async () => {
  const { status, stderr } = await jitsight(['record', '-e', 'waste', '--sampler', 'ibs', '--', 'true']);
  assert.equal(status, 1);
  assert.match(stderr, /auto, pmu and look-ahead/);
});

test('--sampler pmu is refused without counters', { skip: lackOfWatchpoints() }, async (t) => {
  if (/pmu sampler +yes/.test((await jitsight(['doctor'])).stdout)) return t.skip('there are counters');
  const { status, stderr } = await jitsight(['record', '-e', 'waste', '--sampler', 'PMU', '--', 'true']);
  assert.equal(status, 1);
  assert.match(stderr, /PEBS or AMD IBS/);
});

testWithWatchpoints(inRotation(1), 'a thread that copies in the kernel backs off, and one that computes does not', async (t, jdk) => {
  const reading = await recordWaste('waste@10ms', java(jdk, 'Undisturbed', 'file-reads', 2));
  const { events, cost } = await reportJson(reading);
  const { counts } = events['redundant-load'];
  assert.ok(counts['tick-backed-off'] > 0 && counts['watch-backed-off'] > 0, JSON.stringify(counts));
  assert.ok(cost.watchpoint_seconds > 0);
  assert.match((await succeed([binary, 'report', reading])).stdout, /^Recording took [\d.]+% of the CPU time: watchpoints/m);

  const computing = await recordWaste('waste@10ms', java(jdk, 'WasteCases', 'fields', 2));
  const other = (await reportJson(computing)).events['redundant-load'].counts;
  assert.ok((other['tick-backed-off'] ?? 0) < 0.2 * other['java-ticks'], JSON.stringify(other));
});
