// `diff`. The statistics are tested in tests/unit/diff.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary, inRotation, java, jitsight, record, scratch, succeed, testOnJdks, warningCodes,
} from './support/index.js';
import { writeRecording } from './support/recordings.js';

const main = 'c2:app.Main.main';
const stack = (weight, ...names) => ({ frames: [main, ...names.map((name) => `c2:app.Main.${name}`)], weight });
const stores = (wasted) => [
  { frames: [main, 'c2:app.Main.fill'], again: [main, 'c2:app.Main.reset'], weight: wasted },
  { frames: [main, 'c2:app.Main.copy'], again: [main, 'c2:app.Main.copy'], weight: 100 },
  { frames: [main], weight: 400 - wasted },
];
const before = writeRecording({
  cpu: [stack(5000, 'parse', 'get'), stack(3000, 'price', 'get'), stack(2000, 'print')],
  'silent-store': stores(300),
});
// Three times as long, and `price` has taken 10 points from `parse`.
const after = writeRecording({
  cpu: [stack(12_000, 'parse', 'get'), stack(12_000, 'price', 'get'), stack(5970, 'print'), stack(30, 'log')],
  'silent-store': stores(0),
  wall: [stack(5)],
});

const diffJson = async (...args) => JSON.parse((await succeed([binary, 'diff', ...args, '-f', 'json'])).stdout);
const significant = ({ methods }) =>
  methods.filter((entry) => entry.significant).map(({ method, change }) => `${method} ${change.toFixed(2)}`);

test('shares are scaled by totals, and the growth comes first', async () => {
  const { events, warnings } = await diffJson(before, after);
  assert.deepEqual(significant(events.cpu), ['app.Main.price 0.10', 'app.Main.parse -0.10']);
  assert.deepEqual([events.cpu.methods[0].total.before, events.cpu.methods[0].total.after], [0.3, 0.4]);
  assert.deepEqual([events.cpu.before.weight, events.cpu.after.weight], [10_000, 30_000]);
  assert.match(warnings.find(({ code }) => code === 'unpaired-event').message, /^After: .* wall/);

  const { stdout } = await succeed([binary, 'diff', before, after, '-e', 'cpu']);
  assert.match(stdout, /cpu: 1 method grew and 1 shrank by more than noise/);
  assert.match(stdout, / 30\.0% +40\.0% +\+10\.0\* +[\d.]+ +app\.Main\.price\n.*app\.Main\.log +\(within noise\)/);
});

test('waste is compared as a share of all accesses, so a fix makes nothing else grow', async () => {
  const event = (await diffJson(before, after)).events['silent-store'];
  assert.deepEqual(significant(event), ['app.Main.reset -0.60', 'app.Main.main -0.60']);
  assert.deepEqual([event.fraction.before, event.fraction.after, event.fraction.significant], [0.8, 0.2, true]);
});

test("report's options apply to both sides", async () => {
  const cpu = async (...flags) => significant((await diffJson(before, after, ...flags)).events.cpu);
  assert.deepEqual(await cpu('--exclude', 'parse', '--lines', '--sort', 'total'),
    ['app.Main.get:7 0.07', 'app.Main.price:7 0.07', 'app.Main.print:7 -0.07']);
  assert.deepEqual(await cpu('--callers', 'get', '--signatures'), ['app.Main.price(int) 0.10', 'app.Main.parse(int) -0.10']);
  assert.deepEqual(await cpu('--callers', 'log'), []);
});

test('--fail-over counts only significant growth past the limit', async () => {
  const status = async (...args) => (await jitsight(['diff', ...args])).status;
  const failed = await jitsight(['diff', before, after, '--fail-over', ' 9.5%']);
  assert.equal(failed.status, 3);
  assert.match(failed.stderr, /app\.Main\.price grew from 30\.0% to 40\.0%/);
  assert.equal(await status(before, after, '--fail-over', '10.5'), 0);
  assert.equal(await status(before, before, '--fail-over', '0'), 0);
  assert.equal(await status(after, before, '-e', 'waste', '--fail-over', '50'), 3);
  const few = (weight) => writeRecording({ cpu: [stack(weight, 'parse'), stack(20 - weight, 'price')] });
  const unjudged = await jitsight(['diff', few(12), few(8), '--fail-over', '1']);
  assert.equal(unjudged.status, 1);
  assert.match(unjudged.stderr, /too few samples/);
  assert.match((await jitsight(['diff', before, after, '--fail-over', '50'])).stderr, /Only this side has wall[^]*total grew/);
});

const runOf = (parse, price) => writeRecording({ cpu: [stack(parse, 'parse'), stack(price, 'price')] });
const sides = (first, second) => ['--before', ...first.map((run) => runOf(...run)), '--after', ...second.map((run) => runOf(...run))];

test('several runs are judged by the spread between them', async () => {
  const steady = await diffJson(...sides([[7000, 3000], [7010, 2990], [6990, 3010]], [[6500, 3500], [6510, 3490], [6490, 3510]]));
  assert.deepEqual(significant(steady.events.cpu), ['app.Main.price 0.05', 'app.Main.parse -0.05']);
  assert.deepEqual([steady.events.cpu.before.runs, warningCodes(steady).includes('one-run')], [3, false]);
  const unsteady = await diffJson(...sides([[7500, 2500], [7000, 3000], [6500, 3500]], [[7000, 3000], [6500, 3500], [6000, 4000]]));
  assert.deepEqual(significant(unsteady.events.cpu), []);
  assert.ok(warningCodes(await diffJson(before, after)).includes('one-run'));
});

test('runs that are slower everywhere fail by their total', async () => {
  const { status, stdout, stderr } = await jitsight(['diff', '--fail-over', '10', ...sides([[7000, 3000], [7070, 3030]], [[9800, 4200], [9870, 4230]])]);
  assert.equal(status, 3);
  assert.match(stdout, /The total of a run grew from 100\.5 s to 140\.5 s\. The methods kept their shares/);
  assert.match(stderr, /over --fail-over 10/);
});

test('a leak that grew has grown, on the page too', async () => {
  const [small, large] = [16, 383].map((mebibytes) => {
    const file = path.join(scratch(), 'live.folded');
    fs.writeFileSync(file, `main;app/Cache.put;byte[]_[i] ${2 ** 19}\n`.repeat(2 * mebibytes));
    return file;
  });
  const { stdout } = await succeed([binary, 'diff', small, large, '-e', 'live', '-f', 'html']);
  assert.match(stdout, /The total grew from 16,777,216 to 401,604,608/);
  assert.equal((await jitsight(['diff', small, large, '-e', 'live', '--fail-over', '10'])).status, 3);
});

test('collapsed stacks can stand on either side', async () => {
  const file = path.join(scratch(), 'before.folded');
  await succeed([binary, 'report', before, '-o', file]);
  const { events, warnings } = await diffJson(file, after);
  assert.deepEqual(significant(events.cpu), ['app.Main.price 0.10', 'app.Main.parse -0.10']);
  assert.ok(warnings.some(({ code }) => code === 'different-samplers'));

  // Nanoseconds, of which two samples' worth have moved, are no billions of observations.
  const [one, other] = [9, 11].map((samples) => {
    const scaled = path.join(scratch(), 'scaled.folded');
    fs.writeFileSync(scaled, `a ${samples * 1e7}\nb ${(20 - samples) * 1e7}\nc ${1e7}\nd ${1e7}\ne ${1e7}\n`);
    return scaled;
  });
  assert.deepEqual(significant((await diffJson(one, other)).events.cpu), []);
});

test('bad input is refused with its cause and a remedy', async () => {
  const wallOnly = writeRecording({ wall: [stack(5)] });
  const cases = [
    [[before], /two files, and was given 1/],
    [['--before', before], /needs both sides/],
    [[before, '--before', before, '--after', after], /belongs to neither side/],
    [[before, 'absent'], /cannot read 'absent'/],
    [[before, wallOnly], /no event to compare.*has cpu, silent-store, and .* has wall/],
    [[before, after, '-e', 'wall'], /jitsight\.data': the recording has no event 'wall'/],
    [[before, after, '--callers', 'absent'], /no sampled method matches/],
    [[before, after, '-f', 'pprof'], /cannot hold a comparison.*json/],
    [[before, after, '-f', 'json', '-o', after], /is the recording to read/],
    ...['-1', 'nan', '5,5', 'many'].map((limit) => [[before, after, `--fail-over=${limit}`], /not a percentage/]),
    [[before, after, '--thread', 'absent', '--fail-over', '5'], /nothing to judge/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await jitsight(['diff', ...args]);
    assert.equal(status, 1, args.join(' '));
    assert.match(stderr, message);
  }
});

// With 10,000 samples a side, a change has a standard error of 0.65 points. The planted one is 6.4.
testOnJdks(inRotation(1), 'a planted 10% regression ranks first, and a second run passes', async (t, jdk) => {
  const files = [], notInlined = '-XX:CompileCommand=dontinline,Regression::p*';
  for (const extra of [0, 0, 10]) {
    const { file, status, stderr } = await record(['-i', '250us'], java(jdk, notInlined, 'Regression', 2.5, extra));
    assert.equal(status, 0, stderr);
    files.push(file);
  }
  const work = ['--include', 'Regression.work'];
  await succeed([binary, 'diff', files[0], files[1], ...work, '--fail-over', '4']);
  const [first] = (await diffJson(files[0], files[2], ...work)).events.cpu.methods;
  assert.deepEqual([first.method, first.significant], ['Regression.price', true]);
});
