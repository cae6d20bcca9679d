// What an output may replace, and with which permissions.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';
import {
  Service, agent, assertHoldsWork, binary, defaultJdk, java, jitsight, run, scratch, succeed,
} from './support/index.js';

const work = java(defaultJdk, 'Split', 0.3);
const listing = (cwd) => fs.readdirSync(cwd).sort();
const modeOf = (file) => fs.statSync(file).mode & 0o777;
const underUmask = (mask, ...command) => ['sh', '-c', `umask ${mask} && exec "$@"`, 'sh', ...command];

test('failed runs leave the good recordings where they are', async () => {
  const cwd = scratch(), file = path.join(cwd, 'jitsight.data');
  for (let i = 0; i < 2; i++) await succeed([binary, 'record', '--', ...work], { cwd });
  const good = () => [file, `${file}.old`].map((name) => fs.readFileSync(name));
  const before = good();
  for (const words of [['Mistyped'], ['Mistyped'], ['Split', 'no-number']]) {
    const { status, stderr } = await jitsight(['record', '--', ...java(defaultJdk, ...words)], { cwd });
    assert.equal(status, 1);
    assert.match(stderr, /the earlier jitsight\.data stays[^]*wrote jitsight\.data\.failed/);
  }
  for (let i = 0; i < 2; i++) await run(java(defaultJdk, `-agentpath:${agent}`, 'Mistyped'), { cwd });
  assert.deepEqual(listing(cwd), ['jitsight.data', 'jitsight.data.failed', 'jitsight.data.old']);
  assert.deepEqual(good(), before);
});

test("nobody else's file is replaced, unless by force, and then it is kept", async () => {
  const cwd = scratch();
  await succeed([binary, 'record', '--', ...work], { cwd });
  const theirs = { 'app.jar': 'PK', 'app.jar.old': 'PK old', 'index.html': '<!doctype html>', 'peer.collapsed': 'a;b 1\n' };
  for (const [name, text] of Object.entries(theirs)) fs.writeFileSync(path.join(cwd, name), text);
  const before = listing(cwd);
  for (const [name, ...words] of [
    ['app.jar', 'record', '-o', 'app.jar', '--', 'echo', 'ran'],
    ['index.html', 'record', '-o', 'index.html', '--', 'echo', 'ran'],
    ['index.html', 'report', '-o', 'index.html'],
    ['peer.collapsed', 'report', '-o', 'peer.collapsed'],
    ['index.html', 'diff', 'jitsight.data', 'jitsight.data', '-o', 'index.html'],
    ['app.jar', 'annotate', 'Split.work', '-o', 'app.jar'],
    ['app.jar', 'perf', 'record', '-o', 'app.jar', '--', 'echo', 'ran'],
  ]) {
    const { status, stdout, stderr } = await jitsight(words, { cwd });
    assert.deepEqual([status, stdout], [1, ''], stderr);
    assert.ok(stderr.includes(`'${name}' exists`) && stderr.includes('--force'), stderr);
  }
  const { status, stderr } = await run(java(defaultJdk, `-agentpath:${agent}=file=app.jar`, 'Split', 0), { cwd });
  assert.ok(status === 0 && stderr.includes("'app.jar' exists"), stderr);
  assert.deepEqual(listing(cwd), before);

  await succeed([binary, 'record', '--force', '-o', 'app.jar', '--', ...work], { cwd });
  await assertHoldsWork(path.join(cwd, 'app.jar'), 0.3);
  const textOf = (name) => fs.readFileSync(path.join(cwd, name), 'utf8');
  assert.deepEqual(['app.jar.old', 'app.jar.old.2', 'index.html'].map(textOf), ['PK old', 'PK', '<!doctype html>']);
});

test('a report replaces an earlier one in each format, but not one that was edited', async () => {
  const cwd = scratch();
  await succeed([binary, 'record', '--', ...work], { cwd });
  for (const extension of ['txt', 'json', 'collapsed', 'html', 'pprof', 'jfr', 'drcctprof', 'agent-data']) {
    const name = `a.${extension}`;
    for (let i = 0; i < 3; i++) await succeed([binary, 'report', '-o', name], { cwd });
    assert.deepEqual(listing(cwd).filter((other) => other.startsWith(name)), [name, `${name}.old`]);
  }
  fs.appendFileSync(path.join(cwd, 'a.txt'), 'my notes\n');
  assert.equal((await jitsight(['report', '-o', 'a.txt'], { cwd })).status, 1);
  for (const name of ['html', 'json']) {
    fs.writeFileSync(path.join(cwd, `copy.${name}`), fs.readFileSync(path.join(cwd, `a.${name}`)));
    await succeed([binary, 'report', '-o', `copy.${name}`], { cwd });
  }
});

test('a private file stays private, and so does all under a strict umask', async (t) => {
  const cwd = scratch();
  for (const words of [['record', '-o', 'a.data', '--', ...work], ['report', 'a.data', '-o', 'a.html'], ['record', '-o', 'b.json', '--', ...work]]) {
    const file = path.join(cwd, words[words.indexOf('-o') + 1]);
    await succeed(underUmask('077', binary, ...words), { cwd });
    assert.equal(modeOf(file), 0o600);
    await succeed(underUmask('022', binary, ...words), { cwd });
    assert.equal(modeOf(file), 0o600);
  }
  const service = await Service.start(t);
  const map = `/tmp/perf-${service.pid}.map`;
  t.after(() => fs.rmSync(map, { force: true }));
  for (const mask of ['077', '022']) {
    await succeed(underUmask(mask, binary, 'perf', 'map', '--once', '-p', `${service.pid}`));
    assert.equal(modeOf(map), 0o600);
  }
});

test("record gives the format that its output's extension names", async (t) => {
  const cwd = scratch();
  const startOf = {
    'a.html': (bytes) => /^<!doctype html>[^]*Split/.test(bytes),
    'a.JSON': (bytes) => JSON.parse(bytes).events.cpu.samples > 0,
    'a.collapsed': (bytes) => /^Split\.main;Split\.work.* \d+$/m.test(bytes),
    'a.pb.gz': (bytes) => zlib.gunzipSync(bytes).includes('Split.work'),
    'a.jfr': (bytes) => bytes.subarray(0, 4).toString() === 'FLR\0',
  };
  for (const [name, isRight] of Object.entries(startOf)) {
    const { stderr } = await succeed([binary, 'record', '-o', name, '--', ...work], { cwd });
    assert.ok(stderr.includes(`wrote ${name}:`), stderr);
    assert.ok(isRight(fs.readFileSync(path.join(cwd, name))), name);
  }
  const page = fs.readFileSync(path.join(cwd, 'a.html'));
  await jitsight(['record', '-o', 'a.html', '--', ...java(defaultJdk, 'Mistyped')], { cwd });
  assert.deepEqual(fs.readFileSync(path.join(cwd, 'a.html')), page);

  const service = await Service.start(t);
  await succeed([binary, 'record', '-p', `${service.pid}`, '-d', '0.3', '-e', 'wall', '-o', 'b-%p.txt'], { cwd });
  assert.match(fs.readFileSync(path.join(cwd, `b-${service.pid}.txt`), 'utf8'), /^wall: \d+ samples/m);
  const detached = await jitsight(['record', '-p', service.pid, '--detach', '-o', 'c.html'], { cwd });
  assert.match(detached.stderr, /names a report.*jitsight report -o c\.html/);
  assert.equal((await service.listed()).state, 'ready');
  assert.deepEqual(listing(cwd), [...Object.keys(startOf), 'a.html.failed', `b-${service.pid}.txt`].sort());
});

test('an interval needs a unit, and a duration does not', async () => {
  for (const flags of [['-e', 'cpu@10'], ['-i', '10'], ['-e', 'wall@ 10 '], ['-e', 'lock@10']]) {
    const { status, stdout, stderr } = await jitsight(['record', ...flags, '--', 'echo', 'ran']);
    assert.deepEqual([status, stdout], [1, '']);
    assert.match(stderr, /'10' has no unit\. Write 10ms, 10us or 10s/);
  }
  await succeed([binary, 'record', '-d', '10', '--delay', '1', '-e', 'lock@0,alloc@1024', '--', 'true']);
});
