// The event lock, and the wall report's reasons for waiting.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { measured, serveEvents } from './support/events.js';
import {
  assertNear, binary, inRotation, java, record, reportJson, reportStacks, succeed, testOnEachJdk, testOnJdks,
} from './support/index.js';

/** Against the program's own clock. */
async function assertLockWaits(t, file, output) {
  const truth = measured(output);
  const all = truth.monitor + truth.lock + truth.class;
  const { lock } = (await reportJson(file, '--include', 'Events.enter*')).events;
  t.diagnostic(lock.sites.map(({ share, type }) => `${type} ${(100 * share).toFixed(1)}`).join(', ') +
    `; true ${[truth.monitor, truth.lock, truth.class].map((n) => (100 * n / all).toFixed(1))}`);
  for (const [method, type, nanos] of [
    ['enterMonitor', 'Events$Gate', truth.monitor],
    ['enterLock', 'java.util.concurrent.locks.ReentrantLock', truth.lock],
    ['enterClass', 'Events.class', truth.class],
  ]) {
    const site = lock.sites.find((candidate) => candidate.type === type);
    assert.equal(site.frame.method, `Events.${method}`);
    assertNear(site.share, nanos / all, 0.05, `the share of ${method}`);
    assert.ok(site.count >= 5);
  }
  assertNear(lock.nanoseconds / all, 1, 0.15, 'the time waited, over the true one');
  for (const { frames } of await reportStacks(file, '-e', 'lock')) {
    assert.match(frames.at(-1), /^\[lock /);
    assert.doesNotMatch(frames.at(-1), /Latch|Condition/);
  }
}

testOnJdks(inRotation(2), 'lock has the waits of a launched program, beside cpu and wall', async (t, jdk) => {
  const { file, status, stdout } = await record(['-e', 'cpu,wall,lock'], java(jdk, 'Events', 'locks'));
  assert.equal(status, 0);
  assert.match(stdout, /^monitor=.*\n$/, 'the JVM has no word to say about Unsafe.park');
  await assertLockWaits(t, file, stdout);
});

testOnEachJdk('lock works when attached, and again', async (t, jdk) => {
  const program = await serveEvents(t, jdk, '-Xcheck:jni', 'Events');
  await program.record('lock', async () => {});
  const file = await program.record('lock@0', () => program.run('locks'));
  const { status, stdout } = await program.process.finish();
  assert.equal(status, 0);
  assert.match(stdout, /ready\nmonitor=.*\nobeyed 1\n$/);
  await assertLockWaits(t, file, stdout);
});

testOnJdks([...inRotation(1, [8, 11, 17]), 21, ...inRotation(2, [25, 26, 27])], 'locks that many threads fight over still exclude', async (t, jdk) => {
  const { file, status, stdout } = await record(['-e', 'lock@0,wall@2ms'], java(jdk, 'Events', 'scramble'));
  assert.deepEqual([status, stdout], [0, 'counter=16000\n']);
  const report = await reportJson(file);
  const { lock } = report.events;
  for (const method of ['Events.enterMonitor', 'Events.enterLock']) {
    assert.ok(lock.sites.some(({ frame }) => frame.method === method), method);
  }
  assert.ok(lock.broken <= 0.01 * lock.samples + 1, `${lock.broken} of ${lock.samples} are broken`);
  assert.ok(lock.nanoseconds / 1e9 < 17 * report.recordings[0].seconds, 'no thread waits for longer than it lives');
});

testOnEachJdk('wall gives the reasons for waiting among a hundred idle threads', async (t, jdk) => {
  const program = await serveEvents(t, jdk, 'Events', 'waits');
  const file = await program.record('wall@20ms', () => setTimeout(1500));
  const { waits } = (await reportJson(file)).events.wall;
  t.diagnostic(JSON.stringify(waits.reasons));
  for (const [reason, truth] of Object.entries({ monitor: 0.4, park: 0.3, sleep: 0.2, io: 0.1 })) {
    assertNear(waits.reasons[reason], truth, 0.05, `the share of ${reason}`);
  }
  const idle = Object.fromEntries(waits.idle_threads.map(({ name, threads }) => [name, threads]));
  assert.deepEqual([idle['pool-#'], idle['taker-#'], idle['spare-#']], [60, 20, 20]);

  const [first, second] = waits.findings;
  assert.deepEqual([first.reason, first.frame.method, first.threads], ['monitor', 'Events.awaitGate', 4]);
  assert.deepEqual([second.reason, second.frame.method], ['park', 'Events.awaitResult']);
  const [holder] = first.holders;
  assert.deepEqual([holder.thread, holder.doing], ['holder-0', 'sleep']);
  assert.ok(holder.share > 0.9 && holder.stack.some(({ method }) => method === 'Events.holdGate'));

  const { stdout } = await succeed([binary, 'report', file]);
  assert.match(stdout, /monitor +Events\.awaitGate .*\n +\S+% held by \[holder-0\], in sleep at Events\.sleep/);
  assert.doesNotMatch(stdout, /getTask|awaitNothing/);
});

testOnJdks(inRotation(1), 'the wait for collections is as long as the pauses', async (t, jdk) => {
  const program = await serveEvents(t, jdk, '-XX:+UseSerialGC', 'Events');
  const file = await program.record('wall@2ms', () => program.run('pauses'));
  const report = await reportJson(file, '--thread', 'main');
  const seconds = report.events.wall.waits.findings
    .filter(({ reason }) => reason === 'gc')
    .reduce((sum, finding) => sum + finding.seconds, 0);
  const paused = report.recordings[0].gc_pause_seconds;
  // The thread also waits for the others to stop, and for a core afterwards.
  assert.ok(seconds > 0.85 * paused && seconds < paused + 0.6, `it waited ${seconds} s for ${paused} s of pauses`);
});
