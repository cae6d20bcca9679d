// Root looks at another user's JVM, whose files and names are that user's to choose.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, binary, defaultJdk, isRoot, jitsight, nativeHelper, ordinaryUser, projectFolder, scratch,
  start, succeed, testClassPath, until,
} from './support/index.js';
import { lackOfContainers, rootless, startContainer } from './support/containers.js';
import { cpuClock, dumpsIn, generatedSamples, mapPath, noPerf, perfEnv, tidyMap } from './support/perf.js';

/** @import { TestContext } from 'node:test' */

const needsRoot = { skip: !isRoot && 'needs root' };
const needsContainers = { skip: needsRoot.skip || lackOfContainers(ordinaryUser) };
const needsPerf = { skip: needsRoot.skip || noPerf };
const user = ordinaryUser;

const newFile = () => path.join(scratch(), 'test.data');

/** A file in a folder of its own, which only root can change. `check` fails if either has changed. */
function victim() {
  const folder = scratch();
  const file = path.join(folder, 'victim');
  fs.writeFileSync(file, 'untouched', { mode: 0o600 });
  fs.chmodSync(folder, 0o755);
  const state = () => [fs.readdirSync(folder), fs.readFileSync(file, 'utf8'), fs.statSync(file).mode];
  const before = state();
  return { folder, file, check: () => assert.deepEqual(state(), before) };
}

/** @param {string} text */
function assertPlain(text) {
  assert.doesNotMatch(text.replaceAll('\n', ''), /\p{Cc}/u);
}

test("a /tmp that leads to root's folder gets no file", needsContainers, async (t) => {
  const { folder, check } = victim();
  const ways = [`ln -s ${folder} tmp`, `ln -s ../../../..${folder} tmp`, `mkdir tmp; mount --bind ${folder} tmp`];
  for (const way of ways) {
    const setup = `umount tmp; rmdir tmp; ${way}`;
    const service = await startContainer(t, { ...rootless, jdk: defaultJdk, setup });
    for (const words of [['record', '-o', newFile()], ['perf', 'map']]) {
      const { status, stderr } = await jitsight([...words, '-p', service.pid]);
      assert.equal(status, 1);
      assert.match(stderr, /cannot write to its \/tmp/);
    }
    check();
    await service.finishUnharmed();
  }
});

test('links in the place of either perf map are replaced', needsContainers, async (t) => {
  const { folder, file, check } = victim();
  const setup = `mkdir host; mount --bind ${folder} host; ln -s /host/victim tmp/perf-1.map`;
  const service = await startContainer(t, { ...rootless, jdk: defaultJdk, setup });
  tidyMap(t, service.pid);
  await succeed(['ln', '-sf', file, mapPath(service.pid)], { user });
  await succeed([binary, 'perf', 'map', '--once', '-p', `${service.pid}`]);
  for (const map of [mapPath(service.pid), `${service.root}/tmp/perf-1.map`]) {
    assert.ok(fs.lstatSync(map).isFile());
  }
  check();
  await service.finishUnharmed();
});

test("an options file that has become a FIFO, a device or root's is not read", needsRoot, async (t) => {
  const options = path.join(scratch(), 'options');
  fs.writeFileSync(options, '-XX:-UsePerfData');
  const service = await Service.start(t, { user, flags: [`@${options}`] });
  await until('it to be ready', async () => (await service.listed()).state === 'ready');
  for (const words of [['mkfifo'], ['ln', '-s', '/dev/zero'], ['ln', '-s', victim().file]]) {
    fs.rmSync(options);
    await succeed([...words, options], { user });
    const { status, stderr } = await jitsight(['record', '-p', service.pid, '-o', newFile()]);
    assert.equal(status, 1);
    assert.match(stderr, /its options file .* cannot be read/);
  }
  await service.finishUnharmed();
});

test("a trigger file of another user's in the working folder causes no signal", needsRoot, async (t) => {
  const cwd = scratch();
  const service = await Service.start(t, { user, cwd });
  const trigger = path.join(cwd, `.attach_pid${service.pid}`);
  fs.writeFileSync(trigger, '');
  fs.chownSync(trigger, 1, 1);
  const { stderr } = await jitsight(['record', '-p', service.pid, '-o', newFile()]);
  assert.match(stderr, /in its working folder is in the way/);
  await service.finishUnharmed();
});

test("escapes in a JVM's name do not reach the terminal", needsRoot, async (t) => {
  const jar = path.join(scratch(), 'a\x1b[2J\nb.jar');
  await succeed([path.join(defaultJdk.home, 'bin/jar'), 'cfe', jar, 'Service', '-C', testClassPath(), '.']);
  const jvm = start(t, [defaultJdk.java, '-jar', jar], { user });
  await jvm.printed(/ready/);
  for (const words of [['ps'], ['record', '-d', '20ms', '-o', newFile(), '-p', jvm.pid]]) {
    const { stdout, stderr } = await jitsight(words);
    assert.match(stdout + stderr, /a\?\[2J\?b\.jar/);
    assertPlain(stdout + stderr);
  }
});

/** @param {TestContext} t @param {Record<string, string>} env */
async function startImpostor(t, env) {
  const library = path.join(scratch(), 'libjitsight.so');
  fs.renameSync(nativeHelper('libimpostor_agent.so'), library);
  const service = await Service.start(t, { user, env });
  tidyMap(t, service.pid);
  await service.obey(`load ${library}`);
  return service;
}

test('what poses as the agent gets plain files only, and its words stay text', needsRoot, async (t) => {
  const { file, check } = victim();
  const service = await startImpostor(t, { IMPOSTOR_PATH: file });
  for (const words of [
    ['record', '-o', newFile()],
    ['record', '--detach', '-o', newFile()],
    ['perf', 'map'],
    ['perf', 'jitdump'],
  ]) {
    const { stdout, stderr } = await jitsight([...words, '-p', service.pid]);
    assert.match(stderr, /notice\?]0;title/);
    assertPlain(stdout + stderr);
  }
  check();
  assert.equal((await service.finishUnharmed()).stderr, 'given a file\n'.repeat(3));
});

test('what poses as the agent gets no terminal', needsRoot, async (t) => {
  const service = await startImpostor(t, { IMPOSTOR_PATH: '/none' });
  // Opening it makes a new terminal.
  const { status, stderr } = await jitsight(['record', '-o', '/dev/ptmx', '-p', service.pid]);
  assert.equal(status, 1);
  assert.match(stderr, /is a terminal/);
  assert.equal((await service.finishUnharmed()).stderr, '');
});

test('what poses as the agent cannot talk for ever', needsRoot, async (t) => {
  const service = await startImpostor(t, { IMPOSTOR_PATH: '/none', IMPOSTOR_FLOODS: '1' });
  for (const words of [['perf', 'map'], ['record', '-o', newFile()]]) {
    const { status, stderr } = await jitsight([...words, '-p', service.pid]);
    assert.equal(status, 1);
    assert.ok(stderr.split('\n').length < 2000);
  }
  await service.finishUnharmed();
});

/** Returns what jitsight said. @param {number} pid @param {string} file @param {string[]} command */
async function perfRecord(pid, file, ...command) {
  const words = ['perf', 'record', ...cpuClock, '-p', `${pid}`, '-o', file, '--', ...command];
  const { stderr } = await jitsight(words, { env: perfEnv, cwd: scratch() });
  return stderr;
}

test("perf record injects, and looks for sources, with the user's rights", needsPerf, async (t) => {
  const [home, open, closed] = [scratch(), scratch(), scratch()];
  const source = (/** @type {string} */ name) => path.join(projectFolder, 'tests/programs', name);
  fs.copyFileSync(source('Split.java'), `${closed}/Split.java`);
  fs.chmodSync(closed, 0o700);
  const flags = ['-cp', [testClassPath(), closed, open].join(':')];
  const service = await Service.start(t, { user, flags, env: { HOME: home } });
  await service.obey('work 0.2');

  const first = newFile();
  assert.match(await perfRecord(service.pid, first, 'sleep', '0.3'), /found no source/);
  assert.ok(!fs.existsSync(`${first}.src/Split.java`));
  assert.ok((await generatedSamples(first)).some(({ name }) => name.startsWith('Split.spin')));
  assert.equal(fs.statSync(first).mode & 0o777, 0o600);

  fs.copyFileSync(source('Split.java'), `${open}/Split.java`);
  const second = newFile();
  await perfRecord(service.pid, second, 'sleep', '0.3');
  assert.ok(fs.existsSync(`${second}.src/Split.java`));

  // perf names the first piece of code so, in the folder of the dump.
  const { file, check } = victim();
  await succeed([binary, 'perf', 'jitdump', '-p', `${service.pid}`, '--directory', `${home}/linked`]);
  const folder = path.dirname(dumpsIn(`${home}/linked`)[0]);
  for (const index of [0, 1]) {
    await succeed(['ln', '-s', file, `${folder}/jitted-${service.pid}-${index}.so`], { user });
  }
  await perfRecord(service.pid, newFile(), 'sleep', '0.1');
  check();
  await service.finishUnharmed();
});

test('perf record uses a map for a container', { skip: needsPerf.skip || lackOfContainers() }, async (t) => {
  const service = await startContainer(t, { jdk: defaultJdk });
  tidyMap(t, service.pid);
  await service.obey('work 0.2');
  const file = newFile();
  assert.match(await perfRecord(service.pid, file, 'sleep', '0.3'), /using a perf map/);
  assert.ok((await generatedSamples(file)).some(({ name }) => /Split.*spin/.test(name)));
  await service.finishUnharmed();
});
