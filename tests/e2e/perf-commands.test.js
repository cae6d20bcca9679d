// `perf record`, `perf top` and `perf flames`, and the older tools' commands.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary, compat, defaultJdk, inRotation, java, jitsight, parseCollapsed, projectFolder, run,
  scratch, Service, start, succeed, testOnJdks, weight,
} from './support/index.js';
import {
  cpuClock, generatedSamples, mapPath, noPerf, perf, perfEnv, startMapped,
} from './support/perf.js';

const programs = path.join(projectFolder, 'tests/programs');
const withPerf = { skip: noPerf };

/** @param {import('node:test').TestContext} t @param {string[]} flags */
async function startHotLine(t, ...flags) {
  const jvm = startMapped(t, java(defaultJdk, ...flags, 'HotLine', 100));
  await jvm.printed(/ready/);
  return `${jvm.pid}`;
}

/** A `perf` that runs these lines of shell first. @param {string} lines */
function wrappedPerf(lines) {
  const file = path.join(scratch(), 'perf');
  fs.writeFileSync(file, `#!/bin/sh\n${lines}\nexec perf "$@"\n`, { mode: 0o755 });
  return { ...perfEnv, PERF_EXEC: file };
}

testOnJdks(inRotation(1), 'perf record runs a command, injects, and unpacks sources', async (t, jdk) => {
  if (noPerf) return t.skip(noPerf);
  const cwd = scratch();
  fs.writeFileSync(`${cwd}/perf.data`, 'PERFILE2 earlier');
  const words = ['perf', 'record', ...cpuClock, '--source', programs, ...java(jdk, 'HotLine', 1)];
  const { stdout, stderr } = await succeed([binary, ...words], { cwd, env: perfEnv });
  assert.match(stdout, /done/);
  assert.equal(stderr.match(/Restart it with that option/g)?.length, 1, stderr);
  assert.deepEqual(fs.readdirSync(cwd).sort(), ['perf.data', 'perf.data.old', 'perf.data.src']);

  const samples = await generatedSamples(`${cwd}/perf.data`);
  const hot = samples.filter(({ name }) => name.startsWith('HotLine.'));
  const symbol = hot[hot.length - 1].name;
  const annotated = await perf(['annotate', '--stdio', '-i', `${cwd}/perf.data`, '-s', symbol]);
  assert.match(annotated, /\/\/ The hot line\./);
});

test('perf record ends on Ctrl-C, and tells of the interpreter', withPerf, async (t) => {
  const service = await Service.start(t, { env: perfEnv, flags: ['-Xint'] });
  const [cwd, file] = [scratch(), path.join(scratch(), 'test.data')];
  const waits = ['--', 'sh', '-c', `sleep 0.5; echo enough; exec sleep 100`];
  const command = [binary, 'perf', 'record', ...cpuClock, `-p${service.pid}`, '-o', file, ...waits];
  const recorder = start(t, command, { cwd, env: perfEnv });
  await recorder.printed(/enough/);
  process.kill(recorder.pid, 'SIGINT');
  const { status, stderr } = await recorder.ended;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /\d+% of the time in Java code is in the interpreter.*'jitsight record'/);
  assert.ok((await generatedSamples(file)).some(({ name }) => name === 'Interpreter'));
  assert.equal((await service.listed()).state, 'ready');
  await service.finishUnharmed();
});

test('perf flames draws whole stacks, with no word of frame pointers', withPerf, async (t) => {
  const noInlining = ['-XX:+PreserveFramePointer', '-XX:-Inline'];
  const [pid, cwd] = [await startHotLine(t, ...noInlining), scratch()];
  const flames = [binary, 'perf', 'flames', ...cpuClock, '-p', pid, '--duration', '0.5'];
  const { stderr } = await succeed([...flames, '-o', 'a.collapsed'], { cwd, env: perfEnv });
  assert.doesNotMatch(stderr, /PreserveFramePointer|interpreter/);
  const stacks = parseCollapsed(fs.readFileSync(`${cwd}/a.collapsed`, 'utf8'));
  const whole = stacks.filter(({ frames }) =>
    /call_stub;.*HotLine\.loop;HotLine\.divide$/.test(frames.join(';')),
  );
  assert.ok(weight(whole) > 0.3 * weight(stacks, 'call_stub'), JSON.stringify(stacks));

  await succeed([...flames, '--map'], { cwd, env: perfEnv });
  assert.match(fs.readFileSync(`${cwd}/flames.html`, 'utf8'), /<html[^]*HotLine::divide/);
});

test('further arguments go to perf, and LBR needs no frame pointer', withPerf, async (t) => {
  const [pid, log] = [await startHotLine(t), path.join(scratch(), 'log')];
  const env = wrappedPerf(`[ "$1" != record ] || { echo "$@" >${log}; exit 3; }`);
  const words = ['perf', 'record', '--call-graph', 'lbr', '-F', '99', '--pid', pid];
  const { status, stderr } = await jitsight(words, { cwd: scratch(), env });
  assert.match(fs.readFileSync(log, 'utf8'), RegExp(`^record -o \\S+ --call-graph lbr -F 99 -k 1 -p ${pid}\n`));
  assert.equal(status, 1);
  assert.match(stderr, /'perf record' ended with status 3, and recorded nothing/);
  assert.doesNotMatch(stderr, /PreserveFramePointer/);
});

test('a missing perf, and one that cannot inject, are explained before any attach', async (t) => {
  const service = await Service.start(t);
  const old = wrappedPerf('echo "usage: perf inject [-b]" >&2; exit 0');
  for (const [verb, env, message] of /** @type {const} */ ([
    ['record', { PATH: '/none' }, /cannot run Linux perf as 'perf'. Install it \(linux-perf/],
    ['top', { PERF_EXEC: '/none/perf' }, /cannot run Linux perf as '\/none\/perf'/],
    ['flames', old, /has no 'inject --jit'.*add --map/],
  ])) {
    const { status, stderr } = await jitsight(['perf', verb, '-p', service.pid], { env });
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  const { stderr } = await jitsight(['perf', 'record', '-p', service.pid, '-o', '/proc/x']);
  assert.match(stderr, /cannot write '\/proc\/x'.*Choose another/);
  const link = path.join(scratch(), 'link');
  fs.symlinkSync(`${link}-target`, link);
  const refused = await jitsight(['perf', 'record', '-p', service.pid, '-o', link]);
  assert.match(refused.stderr, /is a link, a pipe or a device/);
  assert.doesNotMatch(fs.readFileSync(`/proc/${service.pid}/maps`, 'utf8'), /libjitsight/);
});

test('perf-java-top shows Java methods', withPerf, async (t) => {
  const pid = await startHotLine(t);
  const command = [compat('perf-java-top'), pid, '--stdio', '-d', '1', ...cpuClock];
  const top = start(t, command, { env: { ...perfEnv, PERF_MAP_OPTIONS: 'msig' } });
  await top.printed(/LHotLine;::(loop\(J\)J|main\()/);
  process.kill(top.pid, 'SIGTERM');
  assert.match((await top.finish()).stderr, /-XX:\+PreserveFramePointer/);
});

test("perf-map-agent's scripts leave their files", withPerf, async (t) => {
  const [pid, cwd, links] = [await startHotLine(t), scratch(), scratch()];
  const env = {
    ...perfEnv,
    PERF_JAVA_TMP: `${cwd}/tmp`,
    PERF_RECORD_SECONDS: '0.5',
    PERF_RECORD_FREQ: '999',
    PERF_MAP_OPTIONS: 'dottedclass',
  };
  await succeed([compat('create-links-in'), links]);
  await succeed([`${links}/perf-java-flames`, pid, ...cpuClock], { cwd, env });
  const text = (/** @type {string} */ file) => fs.readFileSync(path.resolve(cwd, file), 'utf8');
  assert.match(text(`tmp/out-${pid}.stacks`), /LHotLine;::/);
  assert.match(text(`tmp/out-${pid}.collapsed`), /HotLine::\w+ \d+$/m);
  assert.match(text(`flamegraph-${pid}.svg`), /^<svg[^]*<title>HotLine::\w+ \(\d+ samples/);
  assert.match(text(mapPath(Number(pid))), /Ljava\.lang\.String;::/);

  const report = [`${links}/perf-java-report-stack`, pid, ...cpuClock];
  const { stdout } = await succeed(report, { cwd, env: { ...env, PERF_DATA_FILE: 'own.data' } });
  assert.match(stdout, /LHotLine;::/);
  assert.ok(fs.existsSync(`${cwd}/own.data`));

  const absent = await run([compat('create-java-perf-map.sh'), '99999999']);
  assert.deepEqual([absent.status, absent.stdout], [1, 'PID 99999999 not found\n']);
});

test('jitdump-record leaves perf.data and perf.jit.data', withPerf, async (t) => {
  const [pid, cwd] = [await startHotLine(t), scratch()];
  const command = [compat('jitdump-record'), '-p', pid, '-v', 'OFF', '--directory', `${cwd}/d`];
  assert.equal((await run(command, { cwd })).status, 1, 'it needs a duration');
  await succeed([...command, '-d', '0.5'], { cwd, env: perfEnv });
  const names = async (/** @type {string} */ file) =>
    (await generatedSamples(`${cwd}/${file}`)).map(({ name }) => name).join();
  assert.match(await names('perf.jit.data'), /HotLine\./);
  assert.match(await names('perf.data'), /\[unknown\]/);
});
