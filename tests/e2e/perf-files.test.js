// `perf map` and `perf jitdump`: the files, their places, and what happens when they cannot be written.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  agent, binary, compat, defaultJdk, inRotation, isRoot, java, jitsight, ordinaryUser, parentOf,
  reportJson, run, scratch, Service, succeed, testOnEachJdk, testOnJdks, underLimit, until,
} from './support/index.js';
import {
  cpuClock, dumpsIn, generatedSamples, inContainer, inject, mapPath, noNamespaces, noPerf, perf,
  perfEnv, readDump, readMap, startMapped, tidyMap,
} from './support/perf.js';

/** @param {import('node:test').TestContext} t @param {Parameters<typeof Service.start>[1]} [options] */
async function startService(t, options) {
  const service = await Service.start(t, { env: perfEnv, ...options });
  tidyMap(t, service.pid);
  return service;
}

/** @param {(string | number)[]} args */
const ours = (...args) => succeed([binary, ...args.map(String)]);

/** @param {number} pid */
const namesInMap = (pid) => readMap(mapPath(pid)).map(({ name }) => name);

/** For a map that is being written. @param {number} pid @param {string} text */
const untilMapped = (pid, text) =>
  until(`${text} in the map`, () => fs.readFileSync(mapPath(pid), 'utf8').includes(text));

testOnEachJdk('a map and a jitdump stay current beside a recording', async (t, jdk) => {
  const service = await startService(t, { jdk });
  const [folder, pid] = [scratch(), service.pid];
  await ours('perf', 'map', '-p', pid);
  await ours('perf', 'jitdump', '-p', pid, '--directory', `${folder}/a, b`);
  await ours('record', '--detach', '-p', pid, '-o', `${folder}/test.data`);
  assert.equal((await service.listed()).state, 'recording,perf map,jitdump');
  assert.doesNotMatch(fs.readFileSync(mapPath(pid), 'utf8'), /descend/);

  await service.obey('overflow 20');
  await untilMapped(pid, 'LService;::descend');
  assert.match((await ours('perf', 'map', '-p', pid)).stderr, /already keeps/);
  const { stderr } = await ours('stop', '-p', pid);
  assert.match(stderr, /test\.data[^]*closed \/tmp\/perf-\d+\.map[^]*closed .*jit-\d+\.dump/);
  assert.equal((await service.listed()).state, 'ready');

  const names = namesInMap(pid);
  for (const stub of [/^Interpreter$/, /^I2C\/C2I adapters/, /^call_stub$/, /arraycopy$/]) {
    assert.ok(names.some((name) => stub.test(name)), `${stub} is in the map`);
  }
  const dump = readDump(dumpsIn(`${folder}/a, b`)[0]);
  assert.ok(dump.closed && dump.names.includes('Service.descend(J)J'));
  assert.ok(dump.names.includes('Interpreter'));
  await service.finishUnharmed();
});

testOnJdks(inRotation(2, [17, 21, 25, 26, 27]), "the map agrees with the JVM's own", async (t, jdk) => {
  const service = await startService(t, { jdk, flags: ['-XX:-UseCodeCacheFlushing'] });
  await service.obey('overflow 20');
  const jcmd = [path.join(jdk.home, 'bin/jcmd'), `${service.pid}`, 'Compiler.perfmap'];
  await succeed(jcmd);
  const theirs = fs.readFileSync(mapPath(service.pid), 'utf8');
  await ours('perf', 'map', '--once', '-p', service.pid, 'cleanclass', 'dottedclass');
  assert.equal((await service.listed()).state, 'ready');

  const entries = readMap(mapPath(service.pid));
  const methods = [...theirs.matchAll(/^0x(\w+) 0x(\w+) \S+ ((?:Service|Split)\.\w+)\(/gm)];
  assert.ok(methods.length > 0, theirs);
  for (const [, begin, size, name] of methods) {
    const entry = entries.find((any) => any.begin === parseInt(begin, 16));
    assert.equal(entry?.name, name.replace('.', '::'));
    assert.ok(Math.abs(entry.end - entry.begin - parseInt(size, 16)) < 8, name);
  }
});

test('option strings of the older tools work at load, and names stay on one line', async (t) => {
  const folder = scratch();
  const options = [
    `-agentpath:${agent}=Unfoldall cleanclass;annotate_java_frames,nonsense`,
    `-agentpath:${agent}=verbose=3,directory=${folder},duration=-1,`,
  ];
  const command = java(defaultJdk, '-Xbatch', ...options, 'CodeChurn', 3, 'a\n1 ');
  const jvm = startMapped(t, command, { cwd: folder });
  const { status, stderr } = await jvm.finish();
  assert.equal(status, 0, stderr);
  assert.match(stderr, /left out 'nonsense'[^]*closed .*\.dump after \d+/);
  assert.ok(namesInMap(jvm.pid).includes('CodeChurn$Turn0001::a?1 _[j]'));
  assert.ok(readDump(dumpsIn(folder)[0]).names.includes('CodeChurn$Turn0001.a?1 (J)J'));
  assert.ok(!fs.existsSync(`${folder}/jitsight.data`), 'nothing is recorded');
});

test('one option string gives a recording and a map', async (t) => {
  const file = path.join(scratch(), 'test.data');
  const option = `-agentpath:${agent}=perfmap,file=${file}`;
  const jvm = startMapped(t, java(defaultJdk, '-Xcheck:jni', option, 'HotLine', 0.5));
  assert.equal((await jvm.finish()).status, 0);
  assert.ok(namesInMap(jvm.pid).includes('LHotLine;::loop'));
  assert.ok((await reportJson(file)).events.cpu.samples > 0);
});

test('a jitdump closes after its duration, and jcmd gets the older result codes', async (t) => {
  const service = await startService(t);
  const [once, timed, open] = [scratch(), scratch(), scratch()];
  await succeed([compat('jitdump'), '--pid', `${service.pid}`, '-d', '0', '--directory', once]);
  assert.ok(readDump(dumpsIn(once)[0]).closed);
  await ours('perf', 'jitdump', '-p', service.pid, '-d', '0.2', '--directory', timed);
  await until('its end', async () => (await service.listed()).state === 'ready');
  assert.ok(readDump(dumpsIn(timed)[0]).closed);

  const jcmd = [path.join(defaultJdk.home, 'bin/jcmd'), `${service.pid}`, 'JVMTI.agent_load'];
  const load = async (/** @type {string} */ options) =>
    (await run([...jcmd, agent, `"${options}"`])).stdout;
  assert.match(await load('directory=/proc/none'), /return code: -31/);
  assert.match(await load(`directory=${open}`), /return code: 0/);
  assert.match(await load(`directory=${open}`), /return code: -30/);
});

test('a link at the path of the map is not followed', async (t) => {
  const victim = path.join(scratch(), 'victim');
  fs.writeFileSync(victim, 'untouched');
  const plant = ['sh', '-c', `ln -s ${victim} /tmp/perf-$$.map && exec "$@"`, 'sh'];
  const service = await startService(t, { under: plant, flags: [`-agentpath:${agent}=perfmap`] });
  assert.ok(fs.lstatSync(mapPath(service.pid)).isFile());

  fs.rmSync(mapPath(service.pid));
  fs.symlinkSync(victim, mapPath(service.pid));
  await ours('perf', 'map', '--once', '-p', service.pid);
  assert.ok(namesInMap(service.pid).includes('Interpreter'));
  assert.equal(fs.readFileSync(victim, 'utf8'), 'untouched');
});

/**
 * Checks that perf names the service's worker, both ways.
 * @param {Service} service
 */
async function assertPerfNames(service) {
  const file = path.join(scratch(), 'perf.data');
  await ours('perf', 'map', '-p', service.pid);
  await ours('perf', 'jitdump', '-p', service.pid);
  const target = ['-p', `${service.pid}`, '--', 'sleep', '0.7'];
  await perf(['record', ...cpuClock, '-k', '1', '-B', '-o', file, ...target]);
  await ours('stop', '-p', service.pid);
  const has = async (/** @type {string} */ data, /** @type {string} */ wanted) =>
    assert.ok((await generatedSamples(data)).some(({ name }) => name.startsWith(wanted)), wanted);
  await has(file, 'LSplit;::spin');
  await has(await inject(file), 'Split.spin(');
  await service.finishUnharmed();
  await has(file, 'LSplit;::spin');
}

test("root gets names for another user's JVM", { skip: noPerf || (!isRoot && 'not root') }, async (t) => {
  const service = await startService(t, { user: ordinaryUser, env: { HOME: scratch() } });
  await assertPerfNames(service);
  const { uid, mode } = fs.statSync(mapPath(service.pid));
  assert.deepEqual([uid, mode & 0o777], [0, 0o644]);
});

const noContainers = noPerf || noNamespaces || (!isRoot && 'perf enters namespaces only as root');

test('perf outside gets names for a JVM in a container', { skip: noContainers }, async (t) => {
  const service = await Service.start(t, { under: inContainer(), env: { HOME: '/tmp' } });
  const pids = fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  service.pid = Number(pids.find((pid) => parentOf(pid) === service.process.pid));
  tidyMap(t, service.pid);
  await ours('perf', 'map', '-p', service.pid);
  assert.ok(fs.statSync(`/proc/${service.pid}/root/tmp/perf-1.map`).size > 0);
  await assertPerfNames(service);
});

test('--all covers every JVM', { skip: noNamespaces }, async () => {
  const script = `"$@" >/tmp/a & first=$!; "$@" >/tmp/b & second=$!
    until grep -q ready /tmp/a && grep -q ready /tmp/b; do sleep 0.05; done
    "$0" perf map --all && "$0" perf jitdump --all --directory /tmp/dumps &&
    grep -l 'HotLine;::loop' /tmp/perf-$first.map /tmp/perf-$second.map &&
    ls /tmp/dumps/*/jit-$first.dump /tmp/dumps/*/jit-$second.dump`;
  const jvm = java(defaultJdk, 'HotLine', 100);
  const { stdout } = await succeed([...inContainer(), 'sh', '-c', script, binary, ...jvm]);
  assert.equal(stdout.trim().split('\n').length, 4, stdout);
});

test('an unwritable directory and bad options are explained, and the JVM runs on', async (t) => {
  const service = await startService(t, { flags: [`-agentpath:${agent}=directory=/proc/none`] });
  await service.process.printed(/cannot create a jitdump in '\/proc\/none'.*Choose a directory/);
  const cases = [
    [['jitdump', '--directory', '/proc/none'], /cannot create a jitdump.*Choose a directory/],
    [['jitdump', '-v', '6'], /'6' is not a level. Give 0 to 5/],
    [['jitdump', '-d', 'soon'], /'soon' is not a time/],
    [['map', 'unfoldal'], /unknown naming option 'unfoldal'. The options are msig/],
    [['map', '--all'], /either -p PID\|NAME or --all/],
  ];
  for (const [words, message] of /** @type {[string[], RegExp][]} */ (cases)) {
    const { status, stderr } = await jitsight(['perf', ...words, '-p', service.pid]);
    assert.equal(status, 1, stderr);
    assert.match(stderr, message);
  }
  await service.finishUnharmed();
});

test('at the limit of file size, a jitdump ends in a whole record', async (t) => {
  const folder = scratch();
  const service = await startService(t, { under: underLimit('-f 200') });
  const words = ['perf', 'jitdump', '-p', service.pid, '--directory', folder];
  const { status, stderr } = await jitsight(words);
  assert.equal(status, 1);
  assert.match(stderr, /cannot write .*\.dump.*Raise the JVM's 'ulimit -f'/);
  readDump(dumpsIn(folder)[0]);
  await service.finishUnharmed();
});

test('on a full disk both files stay whole, and the JVM runs on', { skip: noNamespaces }, async () => {
  const kept = scratch();
  const script = `"$@" >${kept}/out & pid=$!
    until grep -qs Interpreter /tmp/perf-$pid.map && grep -qs Interpreter /tmp/*/*.dump; do
      sleep 0.02
    done
    cat /dev/zero >/tmp/filler; wait $pid && cp /tmp/perf-$pid.map /tmp/*/*.dump ${kept}`;
  const option = `-agentpath:${agent}=unfoldall,directory=/tmp`;
  const jvm = java(defaultJdk, '-XX:-UsePerfData', option, 'CodeChurn', 60);
  const { stderr } = await succeed([...inContainer('size=16m'), 'sh', '-c', script, 'sh', ...jvm]);
  assert.match(stderr, /cannot write '\/tmp\/perf-\d+\.map': No space left.*Make room/);
  assert.match(stderr, /cannot write '.*\.dump': No space left.*Make room/);
  assert.match(fs.readFileSync(`${kept}/out`, 'utf8'), /Turn0060/);
  const [dump, , map] = fs.readdirSync(kept).sort();
  assert.ok(readDump(`${kept}/${dump}`).names.includes('Interpreter'));
  assert.ok(readMap(`${kept}/${map}`).some(({ name }) => name === 'Interpreter'));
});
