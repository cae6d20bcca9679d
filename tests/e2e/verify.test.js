// `record --recompile` and `verify`, on a loop whose frame never returns.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Endless } from './support/endless.js';
import {
  agent, binary, defaultJdk, inRotation, java, jitsight, reportJson, scratch, Service, start, succeed,
  testOnJdks, until, warningCodes,
} from './support/index.js';

/** Records briefly, and gives the JVM's own account. */
async function look(jvm, ...flags) {
  const file = path.join(scratch(), 'test.data');
  const { status, stderr } = await jitsight(['record', '-p', jvm.pid, '-d', '0.3', '-i', '1ms', '-o', file, ...flags]);
  // The agent may still be ending the recording of a command that was killed.
  if (/already being recorded/.test(stderr)) return look(jvm, ...flags);
  assert.equal(status, 0, stderr);
  const report = await reportJson(file, '--no-repair', '--thread', 'main');
  const kindsOf = (name) => report.events.cpu.methods.find(({ method }) => method === `Endless.${name}`)?.kinds ?? {};
  return { report, stderr, kindsOf };
}

/** Waits until C2's code runs the loop, with no call to `inlined`. */
function untilFullSpeed(jvm, inlined) {
  return until(`C2 to compile the loop with ${inlined} inlined`, async () => {
    const { report, kindsOf } = await look(jvm);
    const isFast = report.events.cpu.samples > 20 && kindsOf('main').c2 === 1;
    return isFast && Object.keys(kindsOf(inlined)).every((kind) => kind === 'inlined') && report;
  });
}

async function startLoop(t, options) {
  const jvm = new Endless(options);
  t.after(() => jvm.signalGroup('SIGKILL'));
  await jvm.runFor(0.7);
  return jvm;
}

async function verify(jvm, ...words) {
  const { stdout } = await succeed([binary, 'verify', '-p', `${jvm.pid}`, '-d', '0.7', '-f', 'json', ...words]);
  return JSON.parse(stdout);
}

// Compiling in the foreground makes sure that the loop's code is older than the attach.
const atOnce = ['-Xbatch', '-XX:-TieredCompilation'];

testOnJdks(inRotation(1), '--recompile replaces coarse code, also that of a running loop', async (t, jdk) => {
  const jvm = await startLoop(t, { jdk, flags: atOnce, args: ['divide'] });
  const before = await untilFullSpeed(jvm, 'costlyDivide');
  assert.match(before.warnings.find(({ code }) => code === 'coarse-debug-info').message, /--recompile/);

  const { report, stderr } = await look(jvm, '--recompile');
  assert.doesNotMatch(stderr, /could not be reached|no method was compiled/);
  assert.equal(report.events.cpu.coarse, 0);
  const later = await untilFullSpeed(jvm, 'costlyDivide');
  assert.ok(!warningCodes(later).includes('coarse-debug-info'));
  // Only a record between safepoints can name a method that makes no call and has no loop.
  await until('a sample in an inlined method', async () => {
    const { kindsOf } = await look(jvm);
    return kindsOf('cheapNote').inlined || kindsOf('costlyDivide').inlined;
  });
});

test('recompile is an option of the agent, and leaves the output alone', async (t) => {
  const service = await Service.start(t, { flags: ['-Xbatch', '-Xcheck:jni'] });
  await service.obey('work 0.5');
  const file = path.join(scratch(), 'test.data');
  const jcmd = path.join(defaultJdk.home, 'bin/jcmd');
  await succeed([jcmd, `${service.pid}`, 'JVMTI.agent_load', agent, `"recompile,file=${file}"`]);
  await service.obey('work 0.3');
  await service.finishUnharmed();
  const { samples, coarse } = (await reportJson(file)).events.cpu;
  assert.ok(samples > 10);
  assert.equal(coarse, 0);
});

testOnJdks([17], 'no code is discarded if the JVM could not compile it again', async (t, jdk) => {
  // Stubs have room of their own, so that the JVM lives on.
  const heaps = ['ReservedCodeCacheSize=16896k', 'NonNMethodCodeHeapSize=16m', 'ProfiledCodeHeapSize=256k', 'NonProfiledCodeHeapSize=256k'];
  const flags = ['+SegmentedCodeCache', ...heaps, '-UseCodeCacheFlushing', 'TieredStopAtLevel=3'].map((flag) => `-XX:${flag}`);
  const jvm = start(t, java(jdk, '-Xcomp', ...flags, 'Echo', 0));
  await jvm.printed(/Compiler has been disabled/);
  assert.match((await look(jvm, '--recompile')).stderr, /no method was compiled again: .*code cache is full/);
  const { status, stderr } = await jitsight(['verify', '-p', jvm.pid]);
  assert.equal(status, 1);
  assert.match(stderr, /code cache is full.*ReservedCodeCacheSize/);
});

testOnJdks(inRotation(1), 'verify finds the time of a method that has no debug record', async (t, jdk) => {
  const jvm = await startLoop(t, { jdk, args: ['divide'] });
  const { methods: [divide, never] } = await verify(jvm, ' COSTLYdivide', 'Endless.neverCalled');
  assert.equal(divide.method, 'Endless.costlyDivide');
  // A division takes ten cycles or more, and the rest of the loop about as many with the call.
  assert.ok(divide.after.share > 0.25, JSON.stringify(divide));
  assert.ok(divide.after.inlined < 0.01);
  assert.deepEqual([never.after.share, never.verdict], [0, 'inconclusive']);
  await untilFullSpeed(jvm, 'costlyDivide');
});

testOnJdks(inRotation(1), "verify confirms a true share, and keeps the user's own orders", async (t, jdk) => {
  const flags = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,Endless::cheapNote'];
  const jvm = await startLoop(t, { jdk, flags });
  const { stdout } = await succeed([binary, 'verify', '-p', `${jvm.pid}`, '-d', '1', 'costlyHash', 'cheapNote']);
  const [, before, after] = /± +\S+ +(\S+)% ± \S+ +(\S+)% ± \S+ +confirmed +Endless\.costlyHash\n/.exec(stdout) ?? assert.fail(stdout);
  assert.ok(before > 80 && after > 80, stdout);
  assert.match(stdout, /Un-inlining changes the program/);
  await untilFullSpeed(jvm, 'costlyHash');
  assert.equal((await look(jvm)).kindsOf('cheapNote').inlined, undefined);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  testOnJdks(inRotation(1), `the JVM inlines again after ${signal} to verify`, async (t, jdk) => {
    const jvm = await startLoop(t, { jdk, args: ['divide'] });
    const command = start(t, [binary, 'verify', '-p', `${jvm.pid}`, '-d', '2', 'costlyDivide'], { env: { TMPDIR: scratch() } });
    await command.printed(/not inlined/);
    command.signalGroup(signal);
    const { status, stdout } = await command.ended;
    assert.deepEqual([status, stdout], [signal === 'SIGINT' ? 130 : null, '']);
    await untilFullSpeed(jvm, 'costlyDivide');
  });
}

testOnJdks(inRotation(1), 'with no method, verify tests the repaired ones and leaves no file', async (t, jdk) => {
  const jvm = await startLoop(t, { jdk, flags: atOnce, args: ['divide'] });
  const folder = scratch();
  const { stdout } = await succeed([binary, 'verify', '-p', `${jvm.pid}`, '-d', '0.7', '-f', 'json'], { env: { TMPDIR: folder } });
  const [{ method, unrepaired, before }] = JSON.parse(stdout).methods;
  assert.equal(method, 'Endless.costlyDivide');
  assert.ok(before.share > unrepaired.share + 0.1, stdout);
  assert.deepEqual(fs.readdirSync(folder), []);
});

test('verify refuses what it cannot do, and leaves the code as it is', async (t) => {
  const jvm = await startLoop(t, { flags: atOnce, args: ['divide'] });
  const refusal = async (...words) => {
    const { status, stdout, stderr } = await jitsight(['verify', ...words]);
    assert.deepEqual([status, stdout], [1, ''], stderr);
    return stderr;
  };
  const pid = ['-p', jvm.pid];
  assert.match(await refusal(...pid, 'costlyDevide'), /no loaded method matches.*\n {2}Endless\.costlyDivide\n/);
  assert.match(await refusal(...pid, 'Endless.costly*'), /matches 2 loaded methods.*\n {2}Endless\.costly\w+\n {2}Endless\.costly\w+\n$/);
  assert.match(await refusal(...pid, ' '), /method's name must have/);
  assert.match(await refusal(...pid, '-f', 'html'), /text or json/);
  assert.match(await refusal(...pid, '-d', '0'), /duration/);
  assert.match(await refusal('costlyDivide'), /give -p PID/);
  assert.ok(warningCodes((await look(jvm)).report).includes('coarse-debug-info'));

  await succeed([binary, 'record', '--detach', '-p', `${jvm.pid}`, '-o', path.join(scratch(), 'other.data')]);
  assert.match(await refusal(...pid), /already being recorded/);
});

test('verify says so if the JVM is idle', async (t) => {
  const jvm = start(t, java(defaultJdk, 'Echo', 0));
  jvm.child.stdin.write('waiting\n');
  await jvm.printed(/^waiting$/m);
  const { status, stderr } = await jitsight(['verify', '-p', jvm.pid, '-d', '0.3', '-i', '10ms']);
  assert.equal(status, 1);
  assert.match(stderr, /hardly ran Java code/);
  const ended = await jvm.finish();
  assert.deepEqual([ended.status, ended.stdout], [0, 'waiting\n']);
});
