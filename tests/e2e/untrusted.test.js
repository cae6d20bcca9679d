// Small recordings that stand for far more than a JVM can make. Each command gets a cap on its
// memory and on its CPU time, and must give its report or name the limit.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, full, run, scratch, succeed, underLimit } from './support/index.js';
import { fileOf, message, writeRecording } from './support/recordings.js';

const caps = [...underLimit('-v 400000'), ...underLimit('-t 20')];
const formats = ['text', 'json', 'collapsed', 'html', 'pprof', 'jfr', 'drcctprof'];

const capped = (...words) => run([...caps, binary, ...words, '-o', '/dev/null']);
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

const method = (id, name = 'run', file = 'A.java', lines = [], code = '') => message(4, id, 'A', name, '()V', file, lines, code);
const compiled = (id, methods, offset = 0, compileId = 0) => message(7, id, 3, methods.flatMap((one) => [one, 2]), '', 0, offset, compileId);

/** Stack N has N frames. */
const chain = (depth, placeAt = () => 1) => message(8, 1, times(depth, () => 1), times(depth, placeAt));
/** Stack N is a root. */
const roots = (count, placeAt = () => 1) => message(8, 1, times(count, (i) => i + 1), times(count, placeAt));

function samples(stacks, { threads = stacks.map(() => 1), weight = 1 } = {}) {
  const all = (value) => stacks.map(() => value);
  return Buffer.concat([message(2, 'cpu', 'cpu-clock', 1e7), message(9, 'cpu', all(2), threads, stacks, all(weight), all(1))]);
}

const plain = [method(1), compiled(1, [1])];

/** The records, the limit that they pass, and the options under which they do. */
const refused = {
  'a stack of two million frames': [() => [method(1), compiled(1, times(500, () => 1)), chain(4000)], /1000000 frames/],
  'a long name that a deep stack repeats': [() => [method(1, 'x'.repeat(4000)), compiled(1, [1]), chain(100_000)], /64 MiB of names/],
  'inlined frames that many stacks repeat': [
    () => [method(1), compiled(1, times(500, () => 1)), roots(50_000), samples(times(50_000, (i) => i + 1))],
    /32 for each physical one/,
  ],
  'a deep stack with a sample in each frame': [() => [...plain, chain(100_000), samples(times(100_000, (i) => i + 1))], /2,000 million frames/],
  'a deep stack on many threads': [
    () => [...plain, chain(20_000), ...times(10_000, (i) => message(3, i + 1, 1, `t${i}`)),
      samples(times(10_000, () => 20_000), { threads: times(10_000, (i) => i + 1) })],
    /50 million frames/, '--threads',
  ],
  'a long name on each of many lines': [
    () => [...times(8, (i) => method(i + 1, `${i}`.repeat(4000), 'A.java', times(60_000, (n) => n >> 1))),
      ...times(480, (i) => message(7, i + 1, 3, times(500, (n) => [1 + (i % 8), 2 + (i >> 3) * 500 + n]).flat()))],
    /256 MiB/, '--lines',
  ],
  'terabytes of collapsed stacks': [
    () => [method(1, 'x'.repeat(1000)), compiled(1, [1]), chain(50_000), samples(times(50_000, (i) => i + 1))],
    /64 GiB/, '-f', 'collapsed',
  ],
  'millions of empty records': [() => [Buffer.alloc(4e6, message(4))], /one record in 8 bytes/],
  'a weight of 2^60': [() => [...plain, chain(1), samples([1], { weight: 2 ** 60 })], /2\^53/],
  'a weight that is a billion JFR events': [() => [...plain, chain(1), samples([1], { weight: 1e9 })], /at most 500,000,000/, '-f', 'jfr'],
};

for (const [name, [records, limit, ...flags]] of Object.entries(refused)) {
  test(`${name}: the limit is named`, async () => {
    const { status, stderr } = await capped('report', fileOf(records()), ...flags);
    assert.match(stderr, limit);
    assert.equal(status, 1);
  });
}

const most = 2 ** 32 - 2;
const verdicts = (count, stackAt) =>
  message(13, 'dead-store', ...[() => 2, () => 1, stackAt, stackAt, () => 1, () => 1].map((column) => times(count, column)));
const inKernel = [message(5, 1, 2, '[kernel]'), message(7, 2, 6, [], '', 1, 16)];
const code = (bytes) => message(16, 1, 1, 12, 0, bytes, [0, 1, 2, 1, 2, 2], [bytes.length, 2], [1, 2]);

/** Within the limits, and costly for a reader that trusts them. */
const reported = {
  'the largest ids': () => [
    method(most), compiled(most, [most]), message(3, most, 1, 'main'), message(8, most, [most], [most]), samples([most], { threads: [most] }),
  ],
  'a stack that is its own caller': () => [...plain, samples([1, 2]), message(8, 1, [1, 0], [1, 1])],
  'a stack of 100,000 frames': () => [...plain, chain(100_000), samples([100_000])],
  'a long library name with many symbols': () => [
    message(5, 1, 0, 'x'.repeat(100_000)), roots(1), samples([1]),
    ...times(60_000, (i) => Buffer.concat([message(6, 1, i, 1, `f${i}`), message(7, i + 1, 6, [], '', 1, i)])),
  ],
  'a flood of notices': () => [...plain, roots(1), samples([1]), ...times(100_000, (i) => message(12, 'code', `text ${i}`))],
  'millions of accesses that have only a time': () => [...plain, roots(1), samples([1]), message(21, 'objects', '\0'.repeat(8e6))],
  'many samples under a deep kernel stack': () => [
    ...plain, method(2), code('\x48'), ...inKernel, chain(100_000, (i) => (i === 0 ? 1 : 2)), samples(times(100_000, () => 100_000)),
  ],
  'many verdicts under a deep stack of atomics': () => [
    message(4, 1, 'sun/misc/Unsafe', 'put', '()V'), compiled(1, [1]), chain(50_000), samples([1]), verdicts(100_000, () => 50_000),
  ],
  'a large method with a sample at each instruction': () => [
    method(1, 'run', 'A.java', [], '\x2e'.repeat(400)), method(2), code('\x50'.repeat(400_000)),
    ...times(40_000, (i) => compiled(i + 1, [1], i * 10, 1)), roots(40_000, (i) => i + 1), samples(times(40_000, (i) => i + 1)),
  ],
};

for (const [name, records] of Object.entries(reported)) {
  test(`${name}: the report is written`, async () => {
    const file = fileOf(records());
    const commands = [...formats.map((format) => ['report', '-f', format]), ['diff', file]];
    // The large files are costly to load, which all commands do alike.
    for (const words of full || fs.statSync(file).size < 300_000 ? commands : [commands[0]]) {
      const { status, signal, stderr } = await capped(...words, file);
      assert.equal(status, 0, `${words.join(' ')}: ${signal ?? stderr}`);
    }
  });
}

test('a file over 4 GiB is refused unread, and damage under it takes no memory', async () => {
  const file = fileOf([...plain, roots(1), samples([1])]);
  fs.truncateSync(file, 2 ** 32 + 1);
  assert.match((await capped('report', file)).stderr, /over the limit of 4 GiB/);
  fs.truncateSync(file, 500e6);
  assert.match((await capped('report', file, '-f', 'collapsed')).stderr, /is cut or damaged: 499\d{6} bytes/);
});

test('damage costs only its own bytes, wherever the blocks of reading end', async () => {
  const file = writeRecording({ cpu: [1, 2, 4].map((weight) => ({ frames: [`c2:A.m${weight}`], weight })) });
  const whole = fs.readFileSync(file);
  const second = whole.indexOf('\xf5JSC', 13, 'latin1');
  // The second chunk starts before, across and after the end of the first mebibyte.
  for (const early of [60, 17, 9, 3, -5, -6, -7, -8, -9]) {
    const junk = Buffer.alloc(2 ** 20 - second - early, 0xf5);
    fs.writeFileSync(file, Buffer.concat([whole.subarray(0, second), junk, whole.subarray(second)]));
    const { stdout, stderr } = await succeed([binary, 'report', file, '-f', 'collapsed']);
    assert.equal(stdout, 'A.m1 1\nA.m2 2\nA.m4 4\n');
    assert.match(stderr, new RegExp(`: ${junk.length} bytes could not be read`));
  }
});

test('a report that needs more memory than it may have says so, and leaves no file', async () => {
  const file = fileOf([method(1), compiled(1, times(30, () => 1)), chain(30_000), samples([30_000])]);
  const folder = scratch();
  const { status, stderr } = await run([...underLimit('-v 200000'), binary, 'report', file, '-o', `${folder}/out.json`]);
  assert.match(stderr, /^jitsight: out of memory/);
  assert.deepEqual({ status, files: fs.readdirSync(folder) }, { status: 1, files: [] });
});

test('an endless line of collapsed stacks is refused', async () => {
  const { stderr } = await run([...caps, 'sh', '-c', 'yes a | tr -d "\\n" | "$0" report /dev/stdin', binary]);
  assert.match(stderr, /over the limit of 16 MiB/);
});

test('no path in a recording is opened', async () => {
  const [outside, sources] = [scratch(), scratch()];
  const fifo = path.join(outside, 'Fifo.java');
  await succeed(['mkfifo', fifo]);
  const secret = path.join(outside, 'Secret.java');
  fs.writeFileSync(secret, 'the secret line\n');
  const files = [fifo, '/dev/zero', secret, path.relative(sources, secret)];
  const file = fileOf([
    ...files.flatMap((name, i) => [method(i + 1, `m${i}`, name, [0, 1]), compiled(i + 1, [i + 1])]),
    message(5, 1, 0, fifo), message(7, 5, 6, [], '', 1, 16), roots(5, (i) => i + 1), samples([1, 2, 3, 4, 5]),
  ]);
  const commands = [['report', '-f', 'html'], ['report', '-f', 'drcctprof'], ...files.map((_, i) => ['annotate', `A.m${i}`])];
  for (const words of commands) {
    const { stdout } = await succeed([...caps, binary, ...words, file, '--source', sources]);
    assert.doesNotMatch(stdout, /the secret line/);
  }
});
