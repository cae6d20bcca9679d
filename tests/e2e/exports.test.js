// pprof and jfr, as their own tools and speedscope read them, and what every export has in common.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import {
  binary, defaultJdk, full, java, jitsight, projectFolder, record, reportStacks, scratch, start, succeed,
  testOnJdks, until, weight,
} from './support/index.js';
import { exported, lackOfPprof, readDrcctprof, readJfr, readPprof } from './support/readers.js';
import { writeRecording } from './support/recordings.js';

const main = 'interpreted:app.Main.main';
const oddThread = 'pool "1" <b>\\ é😀';
const file = writeRecording({
  cpu: [
    { frames: [main, 'c2:app.Main.parse', 'inlined:app.Token.<init>'], weight: 60, second: 1 },
    { frames: [main, 'c1:app.Main.print', 'native:write'], weight: 30, second: 5 },
    { frames: ['broken:no frame', 'c2:app.Größe.{x} %s'], weight: 10, second: 9, thread: oddThread },
  ],
  wall: [{ frames: [main, 'native:read'], weight: 15, waiting: true }],
  'silent-store': [{ frames: [main], again: [main, 'c2:app.Main.reset'], weight: 70 }],
});

let realFile;
const real = () => (realFile ??= record(['-e', 'cpu,wall,alloc,live,lock'], java(defaultJdk, 'Events', 'live', 'locks'))
  .then((result) => (assert.equal(result.status, 0, result.stderr), result.file)));
const ownTotal = async (event) => weight(await reportStacks(await real(), '-e', event));
const sum = (values) => values.reduce((a, b) => a + b, 0);

test('pprof reads methods, inlining, lines and threads', { skip: lackOfPprof }, async () => {
  const { heading, samples } = await readPprof(await exported(file, 'a.pb.gz'));
  assert.match(heading, /PeriodType: cpu nanoseconds\nPeriod: 10000000\n.*Duration: 10s/s);
  const mainLine = 'app.Main.main app/A.java:7';
  assert.deepEqual(samples, [
    { values: [60, 6e8], physicalFrames: 2, labels: 'thread:[main]', frames: [mainLine, 'app.Main.parse app/A.java:7', 'app.Token.<init> app/A.java:7'] },
    { values: [30, 3e8], physicalFrames: 3, labels: 'thread:[main]', frames: [mainLine, 'app.Main.print app/A.java:7', 'write native.so:0'] },
    { values: [10, 1e8], physicalFrames: 2, labels: `thread:[${oddThread}]`, frames: ['[broken: no frame] :0', 'app.Größe.{x} %s app/A.java:7'] },
  ]);
  const wall = await readPprof(await exported(file, 'a.pprof', '-e', 'wall'));
  assert.match(wall.samples[0].labels, /state:\[waiting\]/);
  const waste = await readPprof(await exported(file, 'a.pprof', '-e', 'silent-store'));
  assert.deepEqual(waste.totals, { 'silent-store/count': 70 });
  const late = await readPprof(await exported(file, 'a.pprof', '--from', '2s', '--physical'));
  assert.deepEqual(late.totals, { 'samples/count': 40, 'cpu/nanoseconds': 4e8 });
});

test("pprof's and drcctprof's totals of a real recording are jitsight's own", { skip: lackOfPprof }, async () => {
  const types = { cpu: 'samples/count', wall: 'samples/count', alloc: 'alloc_space/bytes', live: 'inuse_space/bytes', lock: 'delay/nanoseconds' };
  for (const [event, type] of Object.entries(types)) {
    const total = await ownTotal(event);
    assert.ok(total > 0, event);
    assert.equal((await readPprof(await exported(await real(), 'a.pprof', '-e', event))).totals[type], total, event);
    assert.equal(weight(readDrcctprof(await exported(await real(), 'a.drcctprof', '-e', event)).samples), total, event);
  }
});

const jfrVersions = full ? [11, 17, 21, 25, 26, 27] : [17, 27];

testOnJdks(jfrVersions, 'the jfr tool reads frames, threads and times', async (t, jdk) => {
  const jfr = await exported(file, 'a.jfr');
  const events = await readJfr(jdk, jfr);
  const counts = {};
  for (const { sampledThread, stackTrace } of events['jdk.ExecutionSample']) {
    const frames = stackTrace.frames.map(({ method, lineNumber, type }) =>
      `${method.type.name} ${method.name}${method.descriptor} ${lineNumber} ${type}`);
    const key = [sampledThread.javaName, stackTrace.truncated, ...frames].join('|');
    counts[key] = (counts[key] ?? 0) + 1;
  }
  const root = 'app/Main main(I)V 7 Interpreted';
  assert.deepEqual(counts, {
    [`main|false|app/Token <init>(I)V 7 Inlined|app/Main parse(I)V 7 JIT compiled|${root}`]: 60,
    [`main|false|native.so write()V -1 Native|app/Main print(I)V 7 JIT compiled|${root}`]: 30,
    [`${oddThread}|true|app/Größe {x} %s(I)V 7 JIT compiled| [broken: no frame]()V -1 Native`]: 10,
  });
  const times = events['jdk.ExecutionSample'].map(({ startTime }) => Date.parse(startTime));
  assert.deepEqual([Math.min(...times), Math.max(...times)], [1000 - 59 * 10, 9000]);
  assert.equal(events['jdk.JVMInformation'][0].pid, 42);
  const { stdout } = await succeed([path.join(jdk.home, 'bin/jfr'), 'print', jfr]);
  assert.match(stdout, /app\.Token\.<init>\(int\) line: 7/);
});

testOnJdks(jfrVersions, "the jfr tool's totals of a real recording are jitsight's own", async (t, jdk) => {
  const events = await readJfr(jdk, await exported(await real(), 'a.jfr'), 1);
  assert.equal(events['jdk.ExecutionSample'].length, await ownTotal('cpu'));
  const allocations = events['jdk.ObjectAllocationSample'];
  assert.equal(sum(allocations.map((event) => event.weight)), await ownTotal('alloc'));
  assert.ok(allocations.every(({ objectClass }) => /^(\[+([BCDFIJSZ]|L.+;)|[\w/$]+)$/.test(objectClass.name)));

  const [monitors, parks] = [events['jdk.JavaMonitorEnter'], events['jdk.ThreadPark']];
  const nanoseconds = ({ duration }) => Math.round(1e9 * /^PT([\d.]+)S$/.exec(duration)[1]);
  assert.equal(sum([...monitors, ...parks].map(nanoseconds)), await ownTotal('lock'));
  assert.ok(parks.some(({ parkedClass }) => parkedClass.name.includes('ReentrantLock')));
  assert.ok(monitors.every(({ monitorClass }) => !monitorClass.name.includes('ReentrantLock')));

  const { stdout } = await succeed([path.join(jdk.home, 'bin/jfr'), 'summary', await exported(await real(), 'a.jfr', '-e', 'wall')]);
  assert.equal(Number(/jdk\.ExecutionSample +(\d+)/.exec(stdout)[1]), await ownTotal('wall'));
});

const speedscope = path.join(projectFolder, 'node_modules/speedscope/dist/release');
const executablePath = process.env.PATH.split(':').map((folder) => path.join(folder, 'chromium')).find(fs.existsSync);
const lackOfSpeedscope = !(executablePath && fs.existsSync(speedscope)) && 'no chromium, or no speedscope';

test("speedscope opens the exports, with jitsight's totals", { skip: lackOfSpeedscope }, async (t) => {
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  const samples = await ownTotal('cpu');
  for (const [name, expected] of Object.entries({ 'a.pprof': samples * 1e7, 'a.jfr': samples, 'a.collapsed': samples })) {
    const page = await browser.newPage();
    // Its files are handed to the page, which makes no connection.
    await page.route('**/*', (route) => route.fulfill({ path: path.join(speedscope, new URL(route.request().url()).pathname) }));
    await page.goto('http://localhost/index.html');
    await page.setInputFiles('#file', await exported(await real(), name, '-e', 'cpu'));
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
    const { profiles } = JSON.parse(fs.readFileSync(await download.path(), 'utf8'));
    // It makes two profiles of a jfr file, with and without jdk.NativeMethodSample.
    assert.deepEqual(new Set(profiles.map(({ startValue, endValue }) => endValue - startValue)), new Set([expected]), name);
    await page.close();
  }
});

test('an event that a format cannot express gets the name of one that can', async () => {
  const cwd = scratch();
  const cases = [
    [[file, '-e', 'waste', '-o', 'a.jfr'], /jfr cannot express silent-store.*drcctprof/],
    [[file, '-e', 'cpu,wall', '-o', 'a.jfr'], /jfr cannot express wall.*-e names it alone.*pprof/],
    [[await real(), '-e', 'live', '-o', 'a.jfr'], /jfr cannot express live.*pprof/],
    [[await real(), '-e', 'lock', '-o', 'agent-data'], /agent-data cannot express lock.*pprof/],
    [[file, '--callers', 'write', '-o', 'a.pprof'], /whole stacks.*--include/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = await jitsight(['report', ...args], { cwd });
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  assert.deepEqual(fs.readdirSync(cwd), []);
  const { status, stderr } = await jitsight(['report', file, '-o', 'a.jfr'], { cwd });
  assert.equal(status, 0);
  assert.match(stderr, /cannot express wall.*\n.*cannot express silent-store/);
});

function lackOfNamelessFiles() {
  const O_TMPFILE = 0o20200000;
  try {
    return void fs.closeSync(fs.openSync(scratch(), O_TMPFILE | fs.constants.O_WRONLY));
  } catch {
    return 'the temporary folder has no O_TMPFILE';
  }
}

test('an export that a signal ends leaves the folder as it was', { skip: lackOfNamelessFiles() }, async (t) => {
  // Each tick is an event, so this would take many seconds.
  const large = writeRecording({ cpu: [{ frames: [main], weight: 4e8 }] });
  for (const signal of ['SIGINT', 'SIGKILL']) {
    const cwd = scratch();
    fs.writeFileSync(path.join(cwd, 'a.jfr'), 'earlier');
    const report = start(t, [binary, 'report', large, '--force', '-o', 'a.jfr'], { cwd });
    const folder = `/proc/${report.pid}/fd`;
    const isOutput = (fd) => {
      try {
        return fs.readlinkSync(`${folder}/${fd}`).includes(`${cwd}/#`);
      } catch {
        return false; // It was closed meanwhile.
      }
    };
    await until('the export to begin', () => fs.readdirSync(folder).some(isOutput));
    report.signalGroup(signal);
    assert.equal((await report.ended).signal, signal);
    assert.deepEqual(fs.readdirSync(cwd), ['a.jfr']);
    assert.equal(fs.readFileSync(path.join(cwd, 'a.jfr'), 'utf8'), 'earlier');
  }
});
