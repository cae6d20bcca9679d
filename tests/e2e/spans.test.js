// Samples get the span that their thread is in, and reports select by it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary, defaultJdk, inRotation, jitsight, record, reportJson, reportStacks, scratch, succeed,
  testOnEachJdk, testOnJdks, weight,
} from './support/index.js';
import { javaWithApi } from './support/java-api.js';
import { exported, lackOfPprof, readPprof } from './support/readers.js';

async function recordOrders(jdk, events, orders, options = []) {
  const command = javaWithApi(jdk, 'tests/programs/api/Spans.java', { options });
  const { file, status, stdout, stderr } = await record(['-e', events], [...command, ...orders]);
  assert.equal(status, 0, stderr);
  assert.equal(stdout, '', 'the JVM has nothing to say');
  return file;
}

/** Each colour's method has at least `found` of its samples in its own spans, and none in others. */
async function assertColours(file, event, found = 1) {
  const all = await reportStacks(file, '-e', event);
  assert.ok(weight(all, 'Spans.plain') > 0, `${event} has samples outside the spans`);
  for (const [colour, other] of [['red', 'blue'], ['blue', 'red']]) {
    const selected = await reportStacks(file, '-e', event, '--span', `${colour}*`);
    const [own, total] = [selected, all].map((stacks) => weight(stacks, `Spans.${colour}`));
    assert.ok(total > 0 && own >= found * total, `${event}: ${own} of ${total} are in ${colour}`);
    assert.equal(weight(selected, `Spans.${other}`) + weight(selected, 'Spans.plain'), 0, event);
  }
}

const codesOf = (report) => report.warnings.map(({ code }) => code);

testOnEachJdk('spans split the CPU time as the program did', async (t, jdk) => {
  const file = await recordOrders(jdk, 'cpu@1ms', ['split']);
  await assertColours(file, 'cpu');
  const samples = async (glob) => weight(await reportStacks(file, '--span', glob));
  const [red, blue, requests] = await Promise.all(['red', 'BLUE', 'request-?'].map(samples));
  assert.ok(Math.abs(red / (red + blue) - 0.75) < 0.1, `red has ${red}, and blue ${blue}`);
  assert.ok(requests >= red + blue, 'a span has the samples of those inside it');

  const { spans } = await reportJson(file, '--span', 'red');
  assert.equal(spans.count, 5);
  assert.deepEqual(spans.longest.map(({ parent }) => parent).sort(), [0, 1, 2, 3, 4].map((i) => `request-${i}`));
  assert.equal(spans.longest.reduce((sum, span) => sum + span.weights.cpu, 0), red);
  for (const span of spans.longest) assert.ok(span.seconds >= 0.06 && !span.open);
});

testOnJdks(inRotation(2), 'wall, alloc, live, lock and counters have spans', async (t, jdk) => {
  const events = ['wall@5ms', 'lock@1ms', 'page-faults@20', 'alloc', ...(jdk.version > 8 ? ['live'] : [])];
  const file = await recordOrders(jdk, events.join(), ['events']);
  for (const event of events) await assertColours(file, event.split('@')[0]);
});

for (const [collector, versions] of [['G1', [21, 25, 26, 27]], ['Serial', [21]], ['Z', inRotation(1, [21, 25, 26, 27])]]) {
  testOnJdks(versions, `a span follows its virtual thread, with ${collector}`, async (t, jdk) => {
    const options = [`-XX:+Use${collector}GC`, '-Xmx64m', '-Djdk.virtualThreadScheduler.parallelism=3'];
    const file = await recordOrders(jdk, 'cpu@1ms,wall@2ms,alloc', ['virtual'], options);
    // On JDK 21 a collection can hide which thread is mounted, and a stack can be sampled in the
    // moment between two threads.
    const hidden = jdk.version === 21;
    await assertColours(file, 'cpu', 0.85);
    await assertColours(file, 'alloc', hidden ? 0.5 : 1);
    await assertColours(file, 'wall', hidden ? 0.1 : 0.7);
  });
}

testOnJdks(inRotation(1), 'a span that is closed badly takes no other samples', async (t, jdk) => {
  await assertColours(await recordOrders(jdk, 'cpu@1ms', ['misuse']), 'cpu');
});

test('a sleep counts for its span only until another thread closes that', async () => {
  const file = await recordOrders(defaultJdk, 'wall@10ms', ['sleeper']);
  const [nap] = (await reportJson(file)).spans.longest;
  assert.ok(nap.seconds >= 0.2);
  assert.ok(nap.weights.wall >= 10 && nap.weights.wall <= nap.seconds / 0.01 + 10, JSON.stringify(nap));
});

test('spans are selected by their length, which an open one only has at least', async () => {
  const orders = ['sleep 30', 'sleep 400', 'sleep 100', 'open last', 'burn 50'];
  const file = await recordOrders(defaultJdk, 'wall@2ms', orders);
  const { longest } = (await reportJson(file)).spans;
  const lengths = Object.fromEntries(longest.map(({ id, seconds }) => [id, seconds]));
  assert.deepEqual(Object.keys(lengths).sort(), ['last', 'sleep-100', 'sleep-30', 'sleep-400']);
  assert.ok(lengths['sleep-400'] >= 0.4 && lengths['sleep-30'] >= 0.03 && lengths.last >= 0.05);
  assert.deepEqual(longest.filter(({ open }) => open).map(({ id }) => id), ['last']);
  assert.deepEqual(longest, [...longest].sort((a, b) => b.seconds - a.seconds));

  const ids = async (...flags) => (await reportJson(file, ...flags)).spans.longest.map(({ id }) => id);
  const those = (test) => longest.filter(test).map(({ id }) => id);
  assert.deepEqual(await ids('--span-over', '390ms'), those(({ seconds }) => seconds > 0.39));
  assert.deepEqual(await ids('--span-under', '390ms'), those(({ seconds }) => seconds < 0.39).filter((id) => id.startsWith('sleep')));
  assert.deepEqual(await ids('--span', 'sleep-?00', '--span-over', '90ms'), those(({ id }) => id.endsWith('00')));
  const text = (await succeed([binary, 'report', file])).stdout;
  assert.match(text, /Longest spans, of 4 with samples/);
  assert.match(text, /^ +[\d.]+ m?s +[\d.]+ s +[\d.]+ m?s {2}sleep-400$/m);

  const none = await reportJson(file, '--span', 'absent');
  assert.equal(none.events.wall.samples, 0);
  assert.match(none.warnings.find(({ code }) => code === 'no-spans-match').message, /The longest is '/);
  const backwards = await jitsight(['report', file, '--span-over', '1s', '--span-under', '1ms']);
  assert.match(backwards.stderr, /--span-under must be longer than --span-over/);
});

test('ids stay text, and ids and nesting past the limits are cut', async (t) => {
  const file = await recordOrders(defaultJdk, 'cpu@1ms', ['names', 'nest']);
  const report = await reportJson(file);
  const levels = Array.from({ length: 16 }, (_, i) => `level-${i + 1}`);
  const names = ['"<b>\\;??😀', 'x'.repeat(128), `${'é'.repeat(62)}...`];
  assert.deepEqual(report.spans.longest.map(({ id }) => id).sort(), [...names, ...levels].sort());
  assert.ok(codesOf(report).includes('spans-too-deep'));

  await t.test('pprof has them as labels', { skip: lackOfPprof }, async () => {
    const { samples } = await readPprof(await exported(file, 'spans.pb.gz'));
    const labelled = (label) => samples.filter(({ labels }) => labels.includes(label)).reduce((sum, s) => sum + s.values[0], 0);
    const sampled = (id) => report.spans.longest.find((span) => span.id === id).weights.cpu;
    assert.equal(labelled(`span:[${names[0]}]`), sampled(names[0]));
    assert.equal(labelled('root_span:[level-1]'), sampled('level-1'));
    assert.equal(labelled(' span:[level-16]'), sampled('level-16'));
  });
});

test('a span that outlasts a file is in each, and whole when they are merged', async () => {
  const cwd = scratch();
  const command = [...javaWithApi(defaultJdk, 'tests/programs/api/Spans.java'), 'sleep 2500'];
  await succeed([binary, 'record', '-e', 'wall@10ms', '--rotate', '1s', '-o', 'part.data', '--', ...command], { cwd });
  const files = fs.readdirSync(cwd).map((name) => path.join(cwd, name));
  const parts = (await Promise.all(files.map((file) => reportJson(file)))).flatMap(({ spans }) => spans?.longest ?? []);
  assert.ok(parts.length >= 2 && parts.some(({ open }) => open) && parts.some((part) => part.start_seconds < 0));
  const { spans } = await reportJson(...files, '--span-over', '2.4s');
  assert.deepEqual(spans.longest.map(({ id, open }) => [id, open]), [['sleep-2500', false]]);
  assert.equal(spans.longest[0].weights.wall, parts.reduce((sum, { weights }) => sum + weights.wall, 0));
  assert.ok(spans.longest[0].weights.wall > 200);
});

test('spans that no sample falls in are not in the file', async () => {
  const file = await recordOrders(defaultJdk, 'cpu', ['many 2000000']);
  const { spans, events } = await reportJson(file);
  assert.ok((spans?.count ?? 0) <= events.cpu.samples && events.cpu.lost === 0);
  assert.ok(fs.statSync(file).size < 1_000_000, 'that is half a byte for each span');
});

test('a selection says so if there are no spans, or the event has none', async () => {
  const file = await recordOrders(defaultJdk, 'cpu@1ms', ['burn 20']);
  for (const command of [['report', file], ['diff', file, file], ['annotate', 'Spans.spin', file]]) {
    const { status, stderr } = await jitsight([...command, '--span', 'red']);
    assert.notEqual(status, 0);
    assert.match(stderr, /no sample of the recording is in a span/);
  }
  assert.equal((await reportJson(file)).spans, undefined);
});
