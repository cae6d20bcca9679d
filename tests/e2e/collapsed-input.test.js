// The collapsed stacks of other profilers, as input.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, jitsight, projectFolder, reportJson, reportStacks, scratch, succeed } from './support/index.js';

const fixture = path.join(projectFolder, 'tests/fixtures/split-v1.data');
const lines = ['main;I2C/C2I adapters 10', 'main;operator new(unsigned long) 30', 'main;work 2;größe 60'];
const clean = `${lines.join('\n')}\n`;

function saved(contents) {
  const file = path.join(scratch(), 'stacks.txt');
  fs.writeFileSync(file, contents);
  return file;
}

const collapsed = async (file, ...flags) => (await succeed([binary, 'report', file, '-f', 'collapsed', ...flags])).stdout;

test('files as editors and scripts save them read like clean ones', async () => {
  const variants = [
    clean,
    lines.join('\r\n'),
    `${lines.join('\r')}\r`,
    `\ufeff\n\n# made in 2024\n  ${lines.join(' \r\n \r\n')}\n\n`,
    'main; work 2 ;größe\t20\nmain;I2C/C2I adapters   10.0\nmain;operator new(unsigned long); 30\nmain;work 2;größe 40\nidle 0',
  ];
  for (const text of variants) assert.equal(await collapsed(saved(text)), clean, JSON.stringify(text));
  const piped = await succeed(['sh', '-c', 'cat "$1" | "$0" report /dev/stdin -f collapsed', binary, saved(clean)]);
  assert.equal(piped.stdout, clean);
  assert.equal(await collapsed(saved('a;b 1\r\n'.repeat(400_000))), 'a;b 400000\n');
});

test("jitsight's own collapsed stacks read back unchanged", async () => {
  const own = await collapsed(fixture, '-e', 'wall', '--threads', '--lines');
  assert.equal(await collapsed(saved(own), '-e', 'wall'), own);
});

test("other profilers' marks give kinds, threads and Java's spelling", async () => {
  const file = saved([
    '[pool 1 tid=7];java/lang/Thread.run_[0];app/Main$$Lambda$12/0x0000000800c01000.run_[j];java/util/HashMap.get_[i] 5',
    '[pool 1 tid=8];java/lang/Thread:::run_[j];/usr/lib/libc.so.6;sys_read_[k] 3',
    '[main tid=1];[unknown_Java];net/http.HandlerFunc.ServeHTTP;[unknown] 2',
  ].join('\n'));
  const { cpu } = (await reportJson(file)).events;
  assert.deepEqual(cpu.stacks.map(({ frames }) => frames.map(({ method, kind }) => `${method} ${kind}`)), [
    ['java.lang.Thread.run interpreted', 'app.Main$$Lambda.run compiled', 'java.util.HashMap.get inlined'],
    ['java.lang.Thread.run compiled', '/usr/lib/libc.so.6 null', 'sys_read kernel'],
    ['[unknown_Java] null', 'net/http.HandlerFunc.ServeHTTP null', '[unknown] null'],
  ]);
  assert.deepEqual(cpu.threads, [{ thread: 'pool 1', share: 0.8 }, { thread: 'main', share: 0.2 }]);
  assert.deepEqual([cpu.samples, cpu.broken, cpu.unnamed], [10, 2, 2]);
  const [physical] = await reportStacks(file, '--physical', '--include', 'app.*');
  assert.deepEqual(physical, { frames: ['java.lang.Thread.run', 'app.Main$$Lambda.run'], weight: 5 });
  assert.equal(await collapsed(saved('app/Main.make_[j];byte[]_[k] 4'), '-e', 'alloc'), 'app.Main.make;[new byte[]] 4\n');
});

test('what a file does not say is not made up', async () => {
  const file = saved(clean);
  const { jvm, cost, warnings, events: { cpu } } = await reportJson(file);
  assert.deepEqual([jvm.pid, cost, cpu.lost, cpu.split, cpu.interval_seconds], Array(5).fill(null));
  assert.deepEqual(warnings.map(({ code }) => code), ['collapsed-input']);
  for (const { trust } of cpu.methods) assert.deepEqual(trust, { reported: 1 });
  const { stdout } = await succeed([binary, 'report', file]);
  assert.match(stdout, /lost unknown/);
  assert.doesNotMatch(stdout, /application|exact/);
  assert.match((await succeed([binary, 'report', saved('a;b 3000000000')])).stdout, /cpu: a total of 3,000,000,000/);
});

test('bad input is refused, and a bad line is named by its number', async () => {
  const file = saved(clean);
  const cases = [
    [[saved(`${lines[0]}\r\n\r\nmain;work\r\n`)], /line 3 does not end in a space and a whole number.*'main;work'/],
    [[saved(`${clean}a -1`)], /line 4 /],
    [[saved(`${clean}a 1,200`)], /line 4 /],
    [[saved(`${clean}a 9007199254740992`)], /line 4 .*2\^53/],
    [[saved(`${clean}${'a;'.repeat(1_000_001)} 1`)], /line 4 .*1,000,000 frames/],
    [[saved(`${clean}${'a'.repeat(18 << 20)} 1`)], /line 4 .*16 MiB/],
    [[saved(Buffer.from(clean, 'utf16le'))], /not a jitsight recording.*UTF-16/],
    [[saved('\n\n')], /has no stacks/],
    [[file, fixture], /cannot be merged.*diff/],
    [[file, '--from', '1s'], /have no times/],
    [[file, '--state', 'running'], /have no thread states/],
    [[file, '--thread', 'main'], /Leave out --thread/],
    [[file, '--physical'], /Leave out --physical/],
    [[file, '-e', 'dead-store'], /is no recording/],
    [[file, '-f', 'jfr'], /no times.*pprof/],
  ];
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = await jitsight(['report', ...args]);
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, message);
  }
});

test("perf-map-agent's and async-profiler's other spellings", async () => {
  for (const frame of ['demo/App:.run_[j]', 'Ldemo/App:::run_[j]', 'Ldemo.App:::run_[j]']) {
    assert.equal(await collapsed(saved(`${frame} 5`)), 'demo.App.run 5\n', frame);
  }
  const { threads } = (await reportJson(saved('[SCHED_OTHER];[main tid=7];app/A.run 5'))).events.cpu;
  assert.deepEqual(threads, [{ thread: 'main', share: 1 }]);
  const { events } = await reportJson(saved('app/A.run_[j];int[]_[k] 99\napp/A.run_[j];java.lang.String_[i] 1'));
  assert.ok(!Object.values(events)[0].split?.kernel);
  assert.equal(Object.values(events)[0].methods[0].method, '[new int[]]');
});

test('two counts are the two sides of a comparison, and no part of a name', async () => {
  const file = saved('main;parse 1000 3000\nmain;print 3000 1000\n');
  const [first] = JSON.parse((await succeed([binary, 'diff', file, '-f', 'json'])).stdout).events.cpu.methods;
  assert.deepEqual([first.method, first.self.before, first.self.after], ['parse', 0.25, 0.75]);
  const { status, stderr } = await jitsight(['report', file]);
  assert.equal(status, 1);
  assert.match(stderr, /line 1 ends in two numbers[^]*jitsight diff/);
  assert.match((await jitsight(['diff', saved('main;parse 10 30\nmain;print 30\n')])).stderr, /line 2/);
});
