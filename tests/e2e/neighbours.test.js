// Other profilers, and libraries that handle signals, in the JVM that is being recorded.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { measured, serveEvents } from './support/events.js';
import {
  Service, agent, assertHoldsWork, assertNear, binary, inRotation, jitsight,
  nativeHelper, parseCollapsed, reportJson, reportStacks, scratch, start, succeed, testOnJdks,
  warningCodes, weight,
} from './support/index.js';

const newFile = (name = 'test.data') => path.join(scratch(), name);

/** Starts a recording, and returns what ends it and gives its file. */
async function attach(pid, events = 'cpu@2ms,wall@10ms') {
  const file = newFile();
  await succeed([binary, 'record', '--detach', '-p', `${pid}`, '-e', events, '-o', file]);
  return () => succeed([binary, 'stop', '-p', `${pid}`]).then(() => file);
}

async function assertRight(file, seconds) {
  await assertHoldsWork(file, seconds, 0.002);
  const report = await reportJson(file);
  assert.ok(!warningCodes(report).includes('signal-taken'));
  const { samples, broken } = report.events.cpu;
  assert.ok(broken <= 0.01 * samples + 3, `${broken} of ${samples} stacks are broken`);
}

test('a SIGPROF handler that is installed during a recording gets none of its signals', async (t) => {
  const service = await Service.start(t);
  const stop = await attach(service.pid);
  await service.obey(`load ${nativeHelper('libown_sigprof.so')}`);
  await service.obey('work 0.3');
  await assertRight(await stop(), 0.3);
  await service.finishUnharmed();
});

test('a library that takes the sampling signal ends the recording with a message', async (t) => {
  const service = await Service.start(t);
  const file = newFile();
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-o', file]);
  await recorder.printed(/recording process/);
  await service.obey('work 0.3');
  await service.obey(`load ${nativeHelper('libtake_signals.so')}`);
  assert.match((await recorder.ended).stderr, /stops early: other code in the JVM took over SIG/);
  await assertHoldsWork(file, 0.3);

  const again = await jitsight(['record', '-p', service.pid, '-d', 1, '-o', newFile()]);
  assert.match(again.stderr, /Name a free signal with --signal/);
  await assertHoldsWork((await service.record(t, { flags: ['--signal', 'USR1'] })).file, 0.3);
  await service.finishUnharmed();
});

testOnJdks(inRotation(1), 'no signal writes to the small stacks of coroutines', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  const stop = await attach(service.pid);
  await service.obey(`load ${nativeHelper('libown_stacks.so')}`);
  await service.obey('work 0.3');
  await service.obey('overflow 2');
  const file = await stop();
  await service.finishUnharmed();
  await assertHoldsWork(file, 0.3, 0.002);
  // Of its 300 ms, at least the 100 with a roomy stack for signals have samples.
  const { methods, lost } = (await reportJson(file)).events.cpu;
  const stacks = await reportStacks(file, '-e', 'cpu');
  const sampled = weight(stacks.filter(({ frames }) => /coroutine_work/.test(frames.at(-1))));
  assert.ok(sampled >= 30, `${sampled} samples, and the hottest is ${methods[0].method}`);
  assert.ok(sampled + lost >= 110, `${sampled} samples and ${lost} lost ticks`);
});

testOnJdks(inRotation(2), "under libjsig, a library's SIGSEGV handler does no harm", async (t, jdk) => {
  const libjsig = ['lib', 'jre/lib/amd64', 'lib/amd64']
    .map((folder) => path.join(jdk.home, folder, 'libjsig.so'))
    .find((file) => fs.existsSync(file));
  if (!libjsig) return t.skip('this JDK has no libjsig');
  const service = await Service.start(t, { jdk, env: { LD_PRELOAD: libjsig } });
  const stop = await attach(service.pid);
  await service.obey(`load ${nativeHelper('libown_sigsegv.so')}`);
  await service.obey('work 0.3');
  const file = await stop();
  await service.obey('overflow 2');
  await service.finishUnharmed();
  await assertRight(file, 0.3);
});

/** The names of each stack's methods, for JFR's events of one type. */
async function jfrStacks(jdk, file, type) {
  const tool = path.join(jdk.home, 'bin/jfr');
  const { stdout } = await succeed([tool, 'print', '--stack-depth', '16', '--events', type, file]);
  return stdout.split(`${type} {`).slice(1).map((text) => [...text.matchAll(/^ +([\w.$]+)\(/gm)].map(([, name]) => name));
}

function assertSplit(stacks, least) {
  const working = stacks.filter((frames) => frames.includes('Split.work'));
  assert.ok(working.length >= least, `JFR has only ${working.length} samples of the work`);
  const share = working.filter((frames) => frames.includes('Split.sixty')).length / working.length;
  assertNear(share, 0.6, 2.5 / Math.sqrt(working.length), "JFR's share of Split.sixty");
}

for (const order of ['before', 'after']) {
  testOnJdks(inRotation(1, [11, 17, 21]), `JFR and a recording that starts ${order} it are both right`, async (t, jdk) => {
    const [ours, theirs, settings] = [newFile(), newFile('test.jfr'), newFile('test.jfc')];
    fs.writeFileSync(settings, `<configuration version="2.0"><event name="jdk.ExecutionSample">
      <setting name="enabled">true</setting><setting name="period">2 ms</setting></event></configuration>`);
    const flags = [`-XX:StartFlightRecording=filename=${theirs},settings=${settings}`];
    if (order === 'before') flags.push(`-agentpath:${agent}=event=cpu@2ms,event=wall@10ms,file=${ours}`);
    const service = await Service.start(t, { jdk, flags });
    const stop = order === 'after' ? await attach(service.pid) : () => ours;
    await service.obey('work 0.6');
    const file = await stop();
    assert.equal((await service.process.finish()).status, 0);
    await assertRight(file, 0.6);
    assertSplit(await jfrStacks(jdk, theirs, 'jdk.ExecutionSample'), 20);
  });
}

testOnJdks([25], "JFR's CPU-time sampler, which needs SIGPROF, starts after a recording", async (t, jdk) => {
  const [ours, theirs] = [newFile(), newFile('test.jfr')];
  const sampler = '+jdk.CPUTimeSample#enabled=true,+jdk.CPUTimeSample#throttle=10ms';
  const flags = [
    `-agentpath:${agent}=event=cpu@2ms,file=${ours}`,
    `-XX:StartFlightRecording:filename=${theirs},settings=none,${sampler}`,
  ];
  const service = await Service.start(t, { jdk, flags });
  await service.obey('work 0.6');
  assert.equal((await service.process.finish()).status, 0);
  await assertRight(ours, 0.6);
  assertSplit(await jfrStacks(jdk, theirs, 'jdk.CPUTimeSample'), 20);
});

const asprof = path.join(process.env.ASYNC_PROFILER ?? '', '../../bin/asprof');
const lackOfPeer = !fs.existsSync(asprof) && 'ASYNC_PROFILER names no library with bin/asprof beside its folder';

/** Starts async-profiler, and returns what ends it and gives its stacks. */
async function attachPeer(pid, ...flags) {
  await succeed([asprof, 'start', ...flags, `${pid}`]);
  return async (...more) =>
    parseCollapsed((await succeed([asprof, 'stop', '-o', 'collapsed', ...more, `${pid}`])).stdout);
}

for (const mode of ['cpu', 'itimer', 'ctimer', 'wall']) {
  for (const first of ['jitsight', 'async-profiler']) {
    testOnJdks(inRotation(1), `async-profiler's ${mode} and jitsight are both right when ${first} starts and stops first`, async (t, jdk) => {
      if (lackOfPeer) return t.skip(lackOfPeer);
      const service = await Service.start(t, { jdk });
      const starts = [() => attach(service.pid), () => attachPeer(service.pid, '-e', mode, '-i', '10ms')];
      if (first !== 'jitsight') starts.reverse();
      const stops = [await starts[0](), await starts[1]()];
      await service.obey('work 0.5');
      const results = [await stops[0]()];
      await service.obey('work 0.2');
      results.push(await stops[1]());
      await service.obey('overflow 2');
      await service.finishUnharmed();

      const [file, stacks] = first === 'jitsight' ? results : results.reverse();
      await assertRight(file, first === 'jitsight' ? 0.5 : 0.75);
      // The kernel gives a process-wide timer's signal to another thread if our handler blocks it, so
      // only its total is right. Wall time has no upper bound.
      const seconds = (mode === 'itimer' ? weight(stacks) : weight(stacks, 'Split.work')) / 100;
      const expected = first === 'jitsight' ? 0.7 : 0.5;
      assert.ok(seconds >= expected / 2 && (mode === 'wall' || seconds <= expected * 2), `it has ${seconds} s`);
    });
  }
}

const allocated = 1000 * 2 ** 20; // By the case "alloc".

testOnJdks(inRotation(1, [11, 17, 21, 25, 26, 27]), "alloc is refused while async-profiler has the JVM's sampler, and cpu is not", async (t, jdk) => {
  if (lackOfPeer) return t.skip(lackOfPeer);
  const events = await serveEvents(t, jdk, 'Events');
  const stopPeer = await attachPeer(events.process.pid, '--alloc', '128k');
  const refused = await jitsight(['record', '-p', events.process.pid, '-e', 'alloc', '-d', 1, '-o', newFile()]);
  assert.match(refused.stderr, /another agent has this JVM's allocation sampler/);
  const file = await events.record('cpu@1ms', () => events.run('alloc'));
  assert.ok(weight(await reportStacks(file), 'Events.allocate') > 0);
  assert.ok(weight(await stopPeer('--total'), 'Events.allocate') > allocated / 2);
});

testOnJdks(inRotation(1, [11, 17, 21, 25, 26, 27]), "async-profiler's alloc does not change an alloc that is running", async (t, jdk) => {
  if (lackOfPeer) return t.skip(lackOfPeer);
  const events = await serveEvents(t, jdk, 'Events');
  const file = await events.record('alloc@128k', async () => {
    // Whether it refuses or falls back is its own affair.
    await attachPeer(events.process.pid, '--alloc', '2m').catch(() => {});
    await events.run('alloc');
  });
  assertNear(weight(await reportStacks(file), 'Events.allocate') / allocated, 1, 0.1, 'the share of bytes');
});

for (const first of ['jitsight', 'async-profiler']) {
  testOnJdks(inRotation(1), `lock says that async-profiler has Unsafe.park, when ${first} starts first`, async (t, jdk) => {
    if (lackOfPeer) return t.skip(lackOfPeer);
    const events = await serveEvents(t, jdk, 'Events');
    const { pid } = events.process;
    const starts = [() => attach(pid, 'lock'), () => attachPeer(pid, '--lock', '100us')];
    if (first !== 'jitsight') starts.reverse();
    const stops = [await starts[0](), await starts[1]()];
    await events.run('locks');
    const results = [await stops[0](), await stops[1]()];
    const [file, stacks] = first === 'jitsight' ? results : results.reverse();
    assert.ok(weight(stacks, 'Events.enterLock') > 0 && weight(stacks, 'Events.enterMonitor') > 0);
    const { monitor } = measured(events.process.stdout);
    assertNear(weight(await reportStacks(file), 'Events.enterMonitor') / monitor, 1, 0.15, 'the share of the wait');
    assert.ok(warningCodes(await reportJson(file)).includes('monitors-only'));
    await events.run('scramble');
    assert.equal((await events.process.finish()).status, 0);
  });
}
