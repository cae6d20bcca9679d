// Failures of other profilers that no other file's subject covers. docs/pitfalls.md has them all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import {
  Service, agent, assertHoldsWork, binary, inRotation, java, jitsight, lackOfWatchpoints,
  nativeHelper, projectFolder, record, reportJson, reportStacks, scratch, succeed, testOnJdks,
  warningCodes, weight,
} from './support/index.js';
import { tidyMap } from './support/perf.js';
import { writeRecording } from './support/recordings.js';

test('each test that docs/pitfalls.md names exists', () => {
  const page = fs.readFileSync(path.join(projectFolder, 'docs/pitfalls.md'), 'utf8');
  const rows = page.split('\n').filter((line) => /^\|/.test(line) && !/^\|---|\| Title \|$/.test(line));
  assert.ok(rows.length > 30);
  for (const row of rows) {
    const [, name, title] = /`([\w/-]+)` \| (.+) \|$/.exec(row) ?? assert.fail(`no test in: ${row}`);
    const file = name.includes('/') ? `tests/unit/${name}_test.cpp` : `tests/e2e/${name}.test.js`;
    const source = fs.readFileSync(path.join(projectFolder, file), 'utf8');
    for (const part of title.split('...')) assert.ok(source.includes(part), `${file} has no test "${title}"`);
  }
});

async function warnsOfDebugRecords(jdk, ...flags) {
  const { file } = await record([], java(jdk, ...flags, 'Split', 0));
  return warningCodes(await reportJson(file)).includes('unreliable-debug-info');
}

testOnJdks([8], 'a C2 that mixes up its debug info gives a warning, unless it is turned off', async (t, jdk) => {
  assert.ok(await warnsOfDebugRecords(jdk));
  assert.ok(!(await warnsOfDebugRecords(jdk, '-Xint')));
});

testOnJdks([21], 'a C2 that has the fix gives no warning', async (t, jdk) => {
  assert.ok(!(await warnsOfDebugRecords(jdk)));
});

for (const tier of [1, 4]) {
  testOnJdks(inRotation(2), `checks for interfaces at tier ${tier} have whole stacks`, async (t, jdk) => {
    const flags = [`-XX:TieredStopAtLevel=${tier}`, '-XX:CompileCommand=dontinline,TypeChecks::check'];
    const { file } = await record(['-i', '500us'], java(jdk, ...flags, 'TypeChecks', 0.6));
    const stacks = await reportStacks(file, '--include', 'TypeChecks.check');
    const whole = stacks.filter(({ frames }) => frames.join(';').startsWith('TypeChecks.main;TypeChecks.check'));
    assert.ok(weight(stacks) > 100, `only ${weight(stacks)} samples`);
    assert.ok(weight(whole) >= 0.99 * weight(stacks), `${weight(whole)} of ${weight(stacks)} are whole`);
    const { broken, samples } = (await reportJson(file)).events.cpu;
    assert.ok(broken <= 0.01 * samples + 3, `${broken} of ${samples} are broken`);
  });
}

testOnJdks(inRotation(1, [21, 25, 26, 27]), "cpu asks for no event of virtual threads, and for no method's id", async (t, jdk) => {
  const log = path.join(scratch(), 'jvmti.log');
  const tracing = [`-Xlog:jvmti=trace:file=${log}::filecount=0`, '-XX:TraceJVMTI=all+i,ec+'];
  assert.equal((await record([], java(jdk, ...tracing, 'Stress', 'vthreads', 1))).status, 0);
  const trace = fs.readFileSync(log, 'utf8');
  const enabled = new Set([...trace.matchAll(/Enabling event (\w+)/g)].map(([, event]) => event));
  assert.deepEqual([...enabled].sort(), [
    'ClassPrepare', 'DynamicCodeGenerated', 'GarbageCollectionFinish', 'GarbageCollectionStart',
    'ThreadEnd', 'ThreadStart', 'VMDeath', 'VMInit',
  ]);
  assert.match(trace, / GetAllThreads /, "the log has the agent's calls");
  assert.equal(/ (GetClassMethods|Get\w*StackTraces?) /.exec(trace)?.[1], undefined);
});

testOnJdks(inRotation(1), 'classes that were unloaded long ago keep their names', async (t, jdk) => {
  const { file, stdout } = await record(['-i', '1ms'], java(jdk, 'Stress', 'classes', 1));
  assert.equal(stdout, 'ok classes\n');
  const called = (await reportStacks(file)).filter(({ frames }) => frames.slice(0, -1).includes('Stress.work'));
  assert.ok(weight(called, 'Stress$Kernel.applyAsLong') > 0);
  assert.ok(weight(called, '[unknown]') <= 0.01 * weight(called) + 3);
});

test("the advice for perf's call graphs comes once, and only without the flag", async (t) => {
  for (const [sign, times] of [['-', 1], ['+', 0]]) {
    const flags = [`-XX:${sign}PreserveFramePointer`, `-agentpath:${agent}=perfmap,jitdump,callgraphs,directory=${scratch()}`];
    const service = await Service.start(t, { flags });
    tidyMap(t, service.pid);
    const { stderr } = await service.finishUnharmed();
    assert.equal(stderr.split('without -XX:+PreserveFramePointer').length - 1, times, stderr);
  }
});

test('a start that finds no free watchpoint leaves nothing behind', { skip: lackOfWatchpoints() }, async (t) => {
  const service = await Service.start(t, { under: [nativeHelper('take_watchpoints')] });
  const folder = `/proc/${service.pid}/fd`;
  const perfEvents = () => fs.readdirSync(folder).filter((fd) => {
    try {
      return fs.readlinkSync(`${folder}/${fd}`).includes('perf_event');
    } catch {
      return false; // It has just been closed.
    }
  });
  const before = perfEvents();
  const cwd = scratch();
  const { status, stderr } = await jitsight(['record', '-p', service.pid, '-e', 'cpu,waste', '-d', 1], { cwd });
  assert.equal(status, 1);
  assert.match(stderr, /watchpoints/);
  assert.deepEqual([perfEvents(), fs.readdirSync(cwd)], [before, []]);
  await assertHoldsWork((await service.record(t)).file, 0.3);
  await service.finishUnharmed();
});

test('two classes of one lambda are one frame, in every format', async () => {
  const lambdas = ['App$$Lambda$12+0x0000000800c01000', 'App$$Lambda$57+0x0000000800c04400'];
  const file = writeRecording({ cpu: lambdas.map((name) => ({ frames: [`c2:${name}.run`], weight: 5 })) });
  assert.deepEqual(await reportStacks(file), [{ frames: ['App$$Lambda.run'], weight: 10 }]);
  for (const format of ['text', 'json', 'html', 'pprof', 'jfr', 'drcctprof']) {
    const output = path.join(scratch(), 'report');
    await succeed([binary, 'report', file, '-f', format, '-o', output]);
    const bytes = fs.readFileSync(output);
    const text = (format === 'pprof' ? gunzipSync(bytes) : bytes).toString('latin1');
    assert.ok(text.includes('App$$Lambda') && !/Lambda\$\d|0x00000008/.test(text), format);
  }
});
