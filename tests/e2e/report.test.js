// The report command, on recordings whose contents are known.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary, jitsight, projectFolder, reportJson, reportStacks, weight,
} from './support/jitsight.js';
import { run, scratch } from './support/processes.js';
import { writeRecording } from './support/recordings.js';

const main = 'interpreted:app.Main.main';
const cpu = [
  { frames: [main, 'c2:app.Main.parse', 'inlined:java.util.HashMap.get'], weight: 60, second: 1 },
  { frames: [main, 'c1:app.Main.print', 'c2:java.util.HashMap.get'], weight: 30, second: 5 },
  { frames: ['broken:no frame', 'native:memcpy'], weight: 10, second: 9, thread: 'pool 1' },
];
const wall = [
  { frames: [main, 'native:read'], weight: 15, waiting: true },
  { frames: [main], weight: 5 },
];
const file = writeRecording({ cpu, wall });

async function output(...flags) {
  const { status, stdout, stderr } = await jitsight(['report', file, ...flags]);
  assert.equal(status, 0, stderr);
  return stdout;
}

async function assertRefused(args, message, options) {
  const { status, stdout, stderr } = await jitsight(['report', ...args], options);
  assert.ok(status === 1 || status === 2, `${args} ended with ${status}`);
  assert.match(stderr, message);
  assert.equal(stdout, '');
}

test('the full text report gives the sampling, then ranks methods, then gives the tree', async () => {
  const { stdout } = await jitsight(['report', '--full'], { cwd: path.dirname(file) });
  const inOrder = [
    /App, pid 42, Test VM 17\.0\.1, 10\.0 s/,
    /cpu: 100 samples, one every 10ms \(cpu-timer\)/,
    /lost 0, broken 10 \(10\.0%\), unnamed 0/,
    /application 100\.0%, JIT 0\.0%, GC 0\.0%, kernel 0\.0%\n/,
    /wall: 20 samples/,
    /waiting 75\.0%/,
    /90\.0% +90\.0% +inlined 67% +java\.util\.HashMap\.get/,
    /10\.0% +10\.0% +native +memcpy/,
    /90\.0% +├─ app\.Main\.main/,
    /60\.0% +│ {2}├─ app\.Main\.parse/,
    /30\.0% +│ {2}└─ app\.Main\.print/,
  ];
  assert.match(stdout, new RegExp(inOrder.map((part) => part.source).join('[^]*')));
});

test('collapsed stacks run from root to leaf, for the first event or the one named', async () => {
  assert.equal(
    await output('-f', 'collapsed'),
    '[broken: no frame];memcpy 10\n' +
      'app.Main.main;app.Main.parse;java.util.HashMap.get 60\n' +
      'app.Main.main;app.Main.print;java.util.HashMap.get 30\n',
  );
  assert.equal(
    await output('-f', ' Collapsed ', '-e', ' WALL, cpu', '--threads', '--lines', '--signatures'),
    '[main];app.Main.main(int):7 5\n[main];app.Main.main(int):7;read 15\n',
  );
});

test('JSON has counts, shares, kinds, trust, stacks and the cost of recording', async () => {
  const report = await reportJson(file);
  assert.equal(report.schema, 1);
  assert.deepEqual(report.jvm, { version: '17.0.1', pid: 42 });
  assert.deepEqual(report.warnings.map(({ code }) => code), ['no-machine-code']);
  assert.deepEqual(report.cost, {
    process_cpu_seconds: 8,
    agent_cpu_seconds: 0.02,
    handler_seconds: 0.01,
    signals: 800, timer_signals: 0, silent_ticks: 0, watchpoint_seconds: 0,
  });
  const { sampler, samples, lost, broken, partial, unnamed, methods, stacks } = report.events.cpu;
  assert.deepEqual([sampler, samples, lost, broken, partial, unnamed], ['cpu-timer', 100, 0, 10, 0, 0]);
  assert.deepEqual(methods[0], {
    method: 'java.util.HashMap.get',
    self: 0.9,
    total: 0.9,
    kinds: { inlined: 60 / 90, c2: 30 / 90 },
    trust: { reported: 60 / 90, exact: 30 / 90 },
  });
  assert.deepEqual(stacks.map(({ share }) => share), [0.6, 0.3, 0.1]);
  assert.deepEqual(stacks[0].frames.at(-1), {
    method: 'java.util.HashMap.get',
    file: 'A.java',
    line: 7,
    kind: 'inlined',
    trust: 'reported',
  });
  assert.deepEqual(report.events.cpu.threads, [
    { thread: 'main', share: 0.9 },
    { thread: 'pool 1', share: 0.1 },
  ]);
  assert.equal(report.events.wall.split.waiting, 0.75);
});

test('--sort total ranks a caller first', async () => {
  const { events } = await reportJson(file, '-e', 'wall', '--sort', 'Total');
  assert.deepEqual(Object.keys(events), ['wall']);
  assert.deepEqual(events.wall.methods.map(({ method }) => method), ['app.Main.main', 'read']);
});

test('--physical gives inlined time to the compiled method', async () => {
  const stacks = await reportStacks(file, '--physical');
  assert.equal(weight(stacks, 'java.util.HashMap.get'), 30);
  assert.equal(weight(stacks, 'app.Main.parse'), 60);
});

test('--callers shows who calls a method', async () => {
  assert.match(
    await output('--callers', 'HashMap.get'),
    /90\.0% +└─ java\.util\.HashMap\.get\n +60\.0% +├─ app\.Main\.parse\n +60\.0% +│ +app\.Main\.main/,
  );
  assert.deepEqual((await reportJson(file, '--callers', 'hashmap.get')).events.cpu.callers, [
    { method: 'app.Main.parse', share: 0.6 },
    { method: 'app.Main.print', share: 0.3 },
  ]);
  assert.deepEqual(await reportStacks(file, '--callers', 'Main.print'), [
    { frames: ['app.Main.main', 'app.Main.print'], weight: 30 },
  ]);
});

test('each filter keeps what it names', async () => {
  const cases = [
    [['--thread', 'pool*'], 10],
    [['--thread', '[main]', '--thread', 'POOL ?'], 100],
    [['--include', 'java.util.*'], 90],
    [['--include', 'java/util/*', '--exclude', '*.print'], 60],
    [['--from', '2s'], 40],
    [['--from', '2', '--to', '6000 ms'], 30],
    [['-e', 'wall', '--state', 'Waiting'], 15],
    [['-e', 'wall', '--state', 'java'], 5],
    [['-e', 'wall', '--state', 'running, blocked'], 20],
  ];
  for (const [flags, expected] of cases) {
    assert.equal(weight(await reportStacks(file, ...flags)), expected, flags.join(' '));
  }
  assert.match(await output('--thread', 'absent'), /warning \(no-samples\): No sample passes/);
});

test('files with different intervals merge by time, with a warning', async () => {
  const slow = writeRecording({ cpu: [{ frames: ['c2:b.B.run'], weight: 25 }] }, { intervalMs: 40 });
  const { events, warnings, recordings } = await reportJson(file, slow);
  assert.equal(events.cpu.samples, 200);
  assert.equal(events.cpu.methods.find(({ method }) => method === 'b.B.run').self, 0.5);
  assert.deepEqual(warnings.map(({ code }) => code), ['rescaled', 'no-machine-code']);
  assert.equal(recordings.length, 2);
});

test('a cut file gives its whole chunks, and warns beside the stacks', async () => {
  const cut = path.join(scratch(), 'cut.data');
  const bytes = fs.readFileSync(file);
  fs.writeFileSync(cut, bytes.subarray(0, bytes.indexOf('memcpy')));
  assert.equal(weight(await reportStacks(cut)), 90);
  const { stderr } = await jitsight(['report', cut, '-f', 'collapsed']);
  assert.match(stderr, /warning \(damaged-recording\).*2 whole chunks/);
});

test('a file with only its header opens in every format', async () => {
  const bare = path.join(scratch(), 'bare.data');
  fs.writeFileSync(bare, fs.readFileSync(file).subarray(0, 12));
  for (const format of ['text', 'json', 'collapsed', 'html']) {
    const { status, stdout, stderr } = await jitsight(['report', bare, '-f', format]);
    assert.equal(status, 0);
    assert.match(stdout + stderr, /The recording has no samples/);
  }
});

// `Split 3` on JDK 17, with event=cpu,event=wall. It must open for as long as version 1 is read.
test('a real recording of format version 1 opens whole', async () => {
  const fixture = path.join(projectFolder, 'tests/fixtures/split-v1.data');
  const { jvm, warnings, events } = await reportJson(fixture);
  assert.match(jvm.version, /^17\./);
  assert.deepEqual(warnings.map(({ code }) => code), ['no-machine-code']);
  assert.deepEqual(Object.keys(events), ['cpu', 'wall']);
  for (const { broken, unnamed } of Object.values(events)) assert.equal(broken + unnamed, 0);

  const stacks = await reportStacks(fixture, '--include', 'Split.work');
  assert.ok(Math.abs(weight(stacks) - 300) <= 10, 'three seconds at 10 ms');
  for (const [method, share] of Object.entries({ sixty: 0.6, thirty: 0.3, ten: 0.1 })) {
    assert.ok(Math.abs(weight(stacks, `Split.${method}`) / weight(stacks) - share) < 0.03, method);
  }
});

test('names cannot add frames, lines or terminal commands', async () => {
  const name = 'a;b\n\x1b[2J\u2028"';
  const frames = [`c2:A.${name}`, `stub:${name}`, `native:${name}`];
  const odd = writeRecording({ cpu: [{ frames, weight: 1, thread: name }] }, { main: name, notice: name });
  const clean = 'a:b??[2J?"';
  assert.deepEqual(await reportStacks(odd, '--threads'), [
    { frames: [`[${clean}]`, `A.${clean}`, clean, clean], weight: 1 },
  ]);
  assert.equal((await reportJson(odd)).events.cpu.methods[0].method, clean);
  const { stdout } = await jitsight(['report', odd, '--threads']);
  assert.ok(stdout.includes(clean) && !stdout.includes('\x1b'));
});

test('the extension chooses the format, and an earlier file is kept', async () => {
  const folder = scratch();
  const starts = { 'a.JSON': '{', 'a.html': '<!doctype', 'a.folded': '[broken', 'a.txt': file };
  for (const [name, start] of Object.entries(starts)) {
    const target = path.join(folder, name);
    fs.writeFileSync(target, 'earlier');
    assert.equal(await output('--force', '-o', target), '');
    assert.ok(fs.readFileSync(target, 'utf8').startsWith(start), name);
    assert.equal(fs.readFileSync(`${target}.old`, 'utf8'), 'earlier');
  }
  await output('-f', 'json', '-o', path.join(folder, '%p.out'));
  assert.equal(JSON.parse(fs.readFileSync(path.join(folder, '42.out'), 'utf8')).schema, 1);
});

test('an export that fails leaves the folder as it was', async () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'kept.html'), 'earlier');
  for (const name of ['kept.html', 'new.html']) {
    const limited = ['sh', '-c', 'ulimit -f 4; exec "$@"', 'sh', binary, 'report', file, '--force', '-o', name];
    const { status, stderr } = await run(limited, { cwd });
    assert.equal(status, 1);
    assert.match(stderr, /cannot write .*File too large/);
  }
  assert.deepEqual(fs.readdirSync(cwd), ['kept.html']);
  assert.equal(fs.readFileSync(path.join(cwd, 'kept.html'), 'utf8'), 'earlier');
});

test('bad input is refused with its cause and a remedy', async () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'notes'), 'These are not samples.');
  const cases = [
    [[], /cannot read 'jitsight\.data'.*jitsight record/],
    [['notes'], /'notes' is not a jitsight recording/],
    [[cwd], /Is a directory/],
    [[file, file], /given twice/],
    [[file, '-f', 'json', '-o', file], /is the recording to read/],
    [[file, '-o', 'absent/a.json'], /folder does not exist/],
    [[file, '-o', 'a.svg'], /names no format.*html \(\.html\)/],
    [[file, '-f', 'svg'], /unknown format 'svg'.*collapsed/],
    [[file, '-e', 'alloc'], /no event 'alloc'\. It has cpu, wall/],
    [[file, '-e', ','], /--event is empty/],
    [[file, '--sort', 'name'], /self or total/],
    [[file, '--state', 'asleep'], /unknown state 'asleep'.*waiting/],
    [[file, '--from', 'noon'], /--from: 'noon' is not a time/],
    [[file, '--from', '5', '--to', '5'], /--to must be later/],
    [[file, '--callers', 'Absent.method'], /no sampled method matches/],
    [[file, '--include', ' '], /--include is empty/],
    [[file, '--colour'], /unknown option '--colour'/],
  ];
  for (const [args, message] of cases) await assertRefused(args, message, { cwd });
  assert.deepEqual(fs.readdirSync(cwd), ['notes']);
});

test('an event is what the recording says that it is, and one of a later release is named', async () => {
  const rows = [{ frames: ['c2:a.Main.main'], weight: 5 }];
  const report = await reportJson(writeRecording({ cpu: rows, elapsed: rows, later: rows }, { kinds: { elapsed: 3, later: 99 } }));
  assert.deepEqual(Object.entries(report.events).map(([name, { waits }]) => [name, waits?.running]), [['cpu', undefined], ['elapsed', 1]]);
  assert.match(report.warnings.find(({ code }) => code === 'unknown-event').message, /'later'/);
});
