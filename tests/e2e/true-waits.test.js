// Waits that a profiler is apt to misname, miss or call idle.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { lineWith, recordFault } from './support/faults.js';
import {
  assertNear, binary, defaultJdk, inRotation, isRoot, java, reportJson, reportStacks, scratch, start, succeed,
  testOnEachJdk, testOnJdks, until, weight,
} from './support/index.js';

test('work that beats in time with the interval has its true share', async () => {
  const { file } = await recordFault(defaultJdk, 'wall@50ms', 'beat', 10);
  const stacks = await reportStacks(file, '--include', 'Faults.beat');
  // 200 samples give a standard error of 0.028.
  assertNear(weight(stacks, 'Faults.first') / weight(stacks), 0.2, 0.12, 'the share of first');
});

testOnJdks(inRotation(2), 'sixteen busy threads on one CPU wait for it', async (t, jdk) => {
  const { file } = await recordFault(jdk, 'wall@20ms', 'starved', 2, { under: ['taskset', '-c', '0'] });
  const busy = ['--thread', 'compute-*', '--thread', 'log-*'];
  const { events: { wall }, recordings: [{ seconds }] } = await reportJson(file, ...busy);
  assert.ok(wall.waits.reasons['run-queue'] > 0.9, JSON.stringify(wall.waits.reasons));
  const running = Math.round(wall.waits.running * wall.samples);
  assert.ok(0.02 * running < 1.25 * seconds, `they ran for ${0.02 * running} s in ${seconds} s`);
  assert.equal(weight(await reportStacks(file, ...busy, '--state', 'running')), running);
  assertNear(1 - wall.split.waiting, wall.waits.running, 1e-9, 'running in the split');
});

/** Makes a cgroup with a fifth of a CPU, and returns its list of processes. */
function limitedGroup(t) {
  const isVersion1 = fs.existsSync('/sys/fs/cgroup/cpu/cpu.cfs_quota_us');
  const group = `/sys/fs/cgroup/${isVersion1 ? 'cpu/' : ''}jitsight-test-${process.pid}`;
  fs.mkdirSync(group);
  t.after(() => until('an empty cgroup', () => fs.promises.rmdir(group).then(() => true, () => false)));
  fs.writeFileSync(`${group}/${isVersion1 ? 'cpu.cfs_quota_us' : 'cpu.max'}`, '20000', { flag: 'r+' });
  return `${group}/cgroup.procs`;
}

test('a CPU limit shows as waiting for a CPU, with its throttling', { skip: !isRoot && 'needs root' }, async (t) => {
  let processes;
  try {
    processes = limitedGroup(t);
  } catch (error) {
    return t.skip(`no cgroup can be limited here: ${error.code}`);
  }
  const under = ['sh', '-c', 'echo $$ > "$0" && exec "$@"', processes];
  const { file } = await recordFault(defaultJdk, 'wall@20ms', 'our-name', 3, { under });
  const { waits } = (await reportJson(file, '--thread', '*-worker')).events.wall;
  assertNear(waits.running, 0.2, 0.15, 'the share of running');
  assert.equal(waits.findings[0].reason, 'run-queue');
  assert.ok(waits.cgroup.throttled_periods > 0.5 * waits.cgroup.periods);
  assert.match((await succeed([binary, 'report', file])).stdout, /throttled/);
});

testOnEachJdk('waits that began before the recording and never end count, with their holder', async (t, jdk) => {
  const program = start(t, java(jdk, 'Faults', 'stuck', 600));
  await program.printed(/ready/);
  const file = path.join(scratch(), 'test.data');
  await succeed([binary, 'record', '-p', `${program.pid}`, '-e', 'wall@20ms,lock', '-d', '1', '-o', file]);
  const { events: { wall, lock }, recordings: [{ seconds }] } = await reportJson(file);
  const [top, ...others] = wall.waits.findings;
  assert.deepEqual([top.frame.method, top.threads, top.holders[0].thread], ['Faults.checkout', 8, 'main']);
  assert.deepEqual(others.filter(({ thread, share }) => thread !== 'main' && share > 0.05), []);
  assertNear(lock.nanoseconds / 1e9 / seconds, 8, 1, 'the threads that wait, by lock');
  assert.equal(wall.deadlocks ?? lock.deadlocks, undefined);
});

for (const [name, method] of [['deadlock', 'Faults.both'], ['lock-deadlock', 'Faults.bothLocks']]) {
  testOnJdks(inRotation(4), `a cycle is named as a deadlock (${name})`, async (t, jdk) => {
    for (const event of ['lock', 'wall']) {
      const { file } = await recordFault(jdk, event, name, 2);
      const [{ waits }, ...others] = (await reportJson(file)).events[event].deadlocks;
      assert.deepEqual(waits.map(({ thread, holder, frame }) => `${thread} ${holder} ${frame.method}`).sort(),
        [`ab ba ${method}`, `ba ab ${method}`]);
      assert.deepEqual(others, []);
      assert.match((await succeed([binary, 'report', file])).stdout, /A deadlock of 2 threads/);
    }
  });
}

test('a time range takes its overlap with a long wait', async () => {
  const { file } = await recordFault(defaultJdk, 'lock', 'one-wait', 0);
  const seconds = async (...range) => (await reportJson(file, '--thread', 'waiter', ...range)).events.lock.nanoseconds / 1e9;
  const [whole, head, tail] = [await seconds(), await seconds('--to', '2s'), await seconds('--from', '2s')];
  assertNear(whole, 2.5, 0.2, 'the whole wait');
  assertNear(await seconds('--from', '1.5s', '--to', '2s'), 0.5, 0.001, 'the overlap');
  assertNear(head + tail, whole, 0.001, 'its two parts');
});

for (const jvmFlags of [[], ['-Xcomp', '-XX:CompileCommand=quiet', '-XX:CompileCommand=compileonly,Faults::update']]) {
  testOnJdks(inRotation(4), `a monitor's wait is on its synchronized line ${jvmFlags[0] ?? ''}`, async (t, jdk) => {
    const { file } = await recordFault(jdk, 'wall@10ms,lock', 'monitor-line', 1, { jvmFlags });
    const { wall, lock } = (await reportJson(file)).events;
    const linesOf = (rows) => rows.filter(({ frame }) => frame.method === 'Faults.update').map(({ frame }) => frame.line);
    const line = lineWith('The wait belongs to this line');
    assert.deepEqual(linesOf(lock.sites), [line]);
    assert.deepEqual(linesOf(wall.waits.findings.filter(({ reason }) => reason === 'monitor')), [line]);
    assert.equal(wall.deadlocks ?? lock.deadlocks, undefined);
  });
}
