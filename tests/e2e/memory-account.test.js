// The account of resident memory agrees with the JVM's own tracking and with the kernel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { openView, rowsOf, testInBrowser, withPage } from './support/browser.js';
import { binary, defaultJdk, inRotation, java, record, reportJson, scratch, start, succeed, testOnJdks, workload, workloads } from './support/index.js';
import { assertAgreesWithTracking, testLibrary } from './support/native-memory.js';
import { obey, recordWhile } from './support/traced.js';

const mib = 2 ** 20;
const load = `load ${testLibrary('native_memory_lazy')}`;

for (const [version, collector] of [[8, 'Parallel'], [11, 'G1'], [17, 'Z'], [21, 'Shenandoah'], [25, 'G1'], [26, 'Z'], [27, 'Serial']]) {
  testOnJdks([version], `the parts agree with the JVM's tracking and with smaps, under ${collector}`, async (t, jdk) => {
    const options = ['-XX:NativeMemoryTracking=detail', `-XX:+Use${collector}GC`, '-Xms512m', '-Xmx512m', '-XX:+AlwaysPreTouch'];
    const jvm = start(t, java(jdk, ...options, 'NativeMemory'));
    await jvm.printed(/^ready$/m);
    for (const order of [load, 'growth 0', 'keep 1000 30000', 'keep 20 1000000', 'buffers 100', 'fragment 1000 60000']) await obey(jvm, order);
    const { parts, threads, class_loaders: loaders } = await assertAgreesWithTracking(jdk, jvm.pid);
    // 945 of the 1,000 blocks are freed below one that is kept, and the JVM has some of each part itself.
    assert.ok(parts.malloc_free > 0.9 * 945 * 60_000 && parts.malloc_in_use > 50e6, JSON.stringify(parts));
    assert.ok(Math.abs(parts.direct_buffers / (25 * mib) - 1) < 0.01, `${parts.direct_buffers}`);
    assert.ok(threads > 400 && threads < 440 && loaders > 4000 && loaders < 4010, `${threads} ${loaders}`);
  });
}

Object.keys(workloads).forEach((name) => testOnJdks(inRotation(1, [11, 17, 21, 25, 26, 27]), `${name} has little left over, and no leak`, async (t, jdk) => {
  const { memory, findings } = await reportJson((await record(['-e', 'nativemem'], workload(jdk, name, 3))).file);
  assert.ok(memory.end.parts.rest < 0.05 * memory.end.resident_bytes, JSON.stringify(memory.end));
  // This Clojure program does compile its code again and again.
  assert.deepEqual(findings.filter(({ rule }) => name !== 'clojure' || rule !== 'class-loader-growth').map(({ title, at }) => [title, at]), []);
}));

testOnJdks(inRotation(2), 'threads and class loaders that pile up are found on their lines', async (t, jdk) => {
  const { file } = await recordWhile(t, java(jdk, 'NativeMemory'), { flags: ['-e', 'nativemem'], attaches: true }, (jvm) => obey(jvm, 'growth 4000'));
  const found = (await reportJson(file)).findings.map(({ rule, at }) => [rule, at?.method]);
  assert.deepEqual(Object.fromEntries(found), { 'thread-growth': 'NativeMemory.unneededThread', 'class-loader-growth': 'NativeMemory$Loader.<init>' });
});

testInBrowser('free chunks that glibc keeps are a finding in every format, and the part that grew', async (t) => {
  const [count, bytes] = [200_000, 1000];
  const { file } = await recordWhile(t, java(defaultJdk, 'NativeMemory'), { flags: ['-e', 'nativemem'] }, async (jvm) => {
    for (const order of [load, `fragment ${count} ${bytes}`]) await obey(jvm, order);
  });
  const { memory, findings } = await reportJson(file);
  assert.ok(Math.abs(memory.end.parts.malloc_free / ((count * bytes * 63) / 64) - 1) < 0.1, JSON.stringify(memory.end));
  assert.equal(memory.grew_most, 'malloc_free');
  const { at, stack } = findings.find(({ rule }) => rule === 'malloc-fragmentation');
  assert.deepEqual([at, stack], [null, []]);
  assert.match((await succeed([binary, 'report', file, '--full'])).stdout, /malloc keeps memory[^]*Grew most: malloc, free but not returned[^]*\(estimated\)/);

  await withPage(['report', file], '', async (page) => {
    assert.match(await page.innerText('#causes'), /malloc keeps memory that has been freed/);
    await openView(page, 'Memory');
    assert.match((await rowsOf(page, '#memory'))[0], new RegExp(`${(memory.end.parts.malloc_free / mib).toFixed(1)} MiB \\+.* malloc, free`));
    const { x, y, width, height } = await page.locator('#memory .chart').boundingBox();
    const title = await page.evaluate(([left, top]) => globalThis.document.elementFromPoint(left, top).title, [x + width - 2, y + height / 2]);
    assert.match(title, /^malloc, free but not returned/);
    await page.getByRole('link', { name: 'The flame graph of native-live' }).click();
    assert.match(await page.innerText('#selected'), /MiB/);
  });
});

test("the cgroup's limit is shown", { skip: process.getuid() !== 0 && 'it needs root' }, async () => {
  const folder = scratch();
  fs.mkdirSync(path.join(folder, 'memory'));
  for (const name of ['memory.max', 'memory/memory.limit_in_bytes']) fs.writeFileSync(path.join(folder, name), `${700 * mib}\n`);
  const under = ['unshare', '--mount', 'sh', '-c', `mount --bind ${folder} /sys/fs/cgroup && exec "$@"`, 'sh'];
  const { file } = await record(['-e', 'native-alloc'], [...under, ...java(defaultJdk, '-XX:-UseContainerSupport', 'NativeMemory')], { input: '' });
  assert.equal((await reportJson(file)).memory.limit_bytes, 700 * mib);
  assert.match((await succeed([binary, 'report', file])).stdout, /% of the cgroup's limit of 700\.0 MiB/);
});
