// The events alloc and live.
import assert from 'node:assert/strict';
import { serveEvents } from './support/events.js';
import {
  assertNear, binary, inRotation, java, record, reportJson, reportStacks, succeed, testOnEachJdk,
  testOnJdks, warningCodes, weight,
} from './support/index.js';

const MiB = 1 << 20;
const modern = [11, 17, 21, 25, 26, 27];

async function recordCase(events, command, flags = []) {
  const result = await record(['-e', events, ...flags], command);
  assert.equal(result.status, 0, result.stderr);
  assert.equal(result.stdout, '');
  return result.file;
}

const siteIn = (event, method) => event.sites.find(({ frame }) => frame.method === `Events.${method}`);

/** What Events.allocate makes. */
async function assertAllocations(t, file, points) {
  const { alloc } = (await reportJson(file)).events;
  const truths = [['small', 'long[]', 500, 32], ['medium', 'int[]', 300, 4096], ['large', 'byte[]', 200, 2 * MiB]];
  const all = truths.reduce((sum, [method]) => sum + siteIn(alloc, method).bytes, 0);
  t.diagnostic(`${(all / MiB).toFixed(0)} MiB: ${truths.map(([method]) => (100 * siteIn(alloc, method).bytes / all).toFixed(1))}`);
  assertNear(all / MiB, 1000, 100, 'the MiB allocated');
  for (const [method, type, mebibytes, size] of truths) {
    const site = siteIn(alloc, method);
    assert.equal(site.type, type);
    assertNear(100 * site.bytes / all, mebibytes / 10, points, `the percentage of ${method}`);
    assertNear(site.bytes / site.count / size, 1, 0.1, `the mean size in ${method}, over the true one`);
  }
  assert.equal(alloc.broken, 0);
  return alloc;
}

testOnEachJdk('alloc reads the bytes of small, medium and large objects', async (t, jdk) => {
  const file = await recordCase('alloc@64k,cpu', java(jdk, '-Xmx256m', '-Xmn32m', 'Events', 'alloc'));
  // JDK 8 credits a whole buffer to the object that opens it, which is a coarser estimate.
  const alloc = await assertAllocations(t, file, jdk.version > 8 ? 5 : 10);

  const stacks = await reportStacks(file);
  assert.equal(weight(stacks), alloc.bytes);
  assert.ok(alloc.samples < 20_000, 'samples counts samples, not bytes');
  // The thread that asks C2 to compile a method first makes the string constants of its class.
  const ofSmall = stacks.map(({ frames }) => frames.join(';'))
    .filter((stack) => stack.includes('Events.small') && !/\[new (java\.lang\.String|byte\[\]|char\[\])\]$/.test(stack));
  assert.deepEqual(ofSmall, ['Events.main;Events.run;Events.allocate;Events.small;[new long[]]']);
  const { stdout } = await succeed([binary, 'report', file]);
  assert.match(stdout, /MiB +[\d,]+ +[\d,]+ {2}long\[\] at Events\.small \(Events\.java:\d+\)/);
});

testOnJdks(inRotation(2, modern), "the main thread's first allocations are seen", async (t, jdk) => {
  const file = await recordCase('alloc@2k', java(jdk, '-XX:TLABSize=4m', '-XX:+UseSerialGC', '-Xms512m', 'Events', 'early'));
  assertNear(siteIn((await reportJson(file)).events.alloc, 'medium').bytes / MiB, 2, 0.5, 'the MiB allocated');
});

/** What Events.leak keeps, for each unit. */
async function assertKept(t, file, units) {
  const report = await reportJson(file);
  const [often, seldom] = ['keptOften', 'keptSeldom'].map((method) => siteIn(report.events.live, method).bytes);
  t.diagnostic(`${((often + seldom) / MiB).toFixed(1)} MiB, ${(100 * often / (often + seldom)).toFixed(1)}%`);
  assertNear(100 * often / (often + seldom), 75, 5, 'the percentage of keptOften');
  assertNear((often + seldom) / MiB / units, 64, 8, 'the MiB kept');
  for (const method of ['keptAWhile', 'medium']) assert.equal(siteIn(report.events.live, method), undefined);
  return report;
}

const withZ = modern.slice(1), fullGc = ['--full-gc'];
for (const [collector, versions, flags] of [['G1', modern, []], ['Parallel', modern, fullGc], ['Z', withZ, []], ['Z', withZ, fullGc]]) {
  testOnJdks(inRotation(1, versions), `live has what is reachable at the exit, under ${collector} ${flags}`, async (t, jdk) => {
    const file = await recordCase('live@16k,alloc', java(jdk, `-XX:+Use${collector}GC`, '-Xmx512m', 'Events', 'live'), flags);
    const report = await assertKept(t, file, 1);
    assertNear(siteIn(report.events.alloc, 'keptAWhile').bytes / MiB, 32, 6, 'the MiB that were let go');
  });
}

testOnJdks(inRotation(1, modern), 'tracking keeps no object alive', async (t, jdk) => {
  // Every large array is sampled, and together they are six times the heap.
  const file = await recordCase('live', java(jdk, '-Xmx32m', 'Events', 'alloc'));
  assert.ok((await reportJson(file)).events.live.bytes < 8 * MiB);
});

testOnJdks(inRotation(1, modern), 'a full table is thinned, and the estimates hold', async (t, jdk) => {
  const file = await recordCase('live@1k', java(jdk, '-XX:+UseSerialGC', '-Xmx1g', '-Xmn600m', 'Events', 'crowd'), fullGc);
  const report = await assertKept(t, file, 4);
  assert.ok(report.events.live.samples <= 1 << 17, `${report.events.live.samples} objects are in the table`);
  assert.deepEqual(warningCodes(report).filter((code) => code.startsWith('live')), ['live-thinned']);
});

testOnJdks(inRotation(1, modern), 'attaching again and again gives each its own allocations', async (t, jdk) => {
  const program = await serveEvents(t, jdk, '-Xmx512m', '-Xcheck:jni', 'Events');
  const rare = await program.record('alloc@8m,lock,wall', () => program.run('alloc'));
  assertNear((await reportJson(rare)).events.alloc.bytes / MiB, 1000, 450, 'the MiB in 125 samples');
  await assertAllocations(t, await program.record('alloc@128k,live', () => program.run('alloc')), 5);
  await assertKept(t, await program.record('live@16k,cpu', () => program.run('live')), 1);
  const { status, stdout } = await program.process.finish();
  assert.equal(status, 0);
  assert.match(stdout, /^ready\n(obeyed \d\n)*$/);
});

testOnJdks([8], 'live is refused where the JVM cannot give it, and the program runs', async (t, jdk) => {
  const { status, stderr } = await record(['-e', 'live'], java(jdk, 'Events'));
  assert.equal(status, 0);
  assert.match(stderr, /live needs JDK 11 or later.*Record -e alloc/);
});
