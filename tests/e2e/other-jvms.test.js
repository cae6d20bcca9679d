// `record -- COMMAND` around a JVM that cannot load the agent, or is hard to reach.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  assertHoldsWork, defaultJdk, inRotation, install, java, projectFolder, record, run, scratch,
  succeed, testClassPath, testOnJdks,
} from './support/index.js';

const skip = spawnSync('musl-gcc', ['--version']).status !== 0 && 'musl-gcc is absent';

/** A musl program that loads an agent as HotSpot does. @param {string} name */
async function muslJvm(name) {
  const file = path.join(scratch(), name);
  await succeed(['musl-gcc', '-o', file, path.join(projectFolder, 'tests/native/mock_jvm.c')]);
  return file;
}

test('a musl JVM runs unrecorded, also through PATH', { skip }, async () => {
  const jvm = await muslJvm('java');
  for (const name of [jvm, 'java']) {
    const result = await record([], [name], { env: { PATH: `/absent:${path.dirname(jvm)}` } });
    assert.deepEqual([result.status, result.stdout], [0, 'main ran\n']);
    assert.match(result.stderr, /^jitsight: process \d+ was not recorded: .*musl.*a JDK for glibc\.\n$/);
    assert.ok(!fs.existsSync(result.file));
  }
});

test('a musl JVM in a script says why and runs on, and the next is recorded', { skip }, async () => {
  const jvm = await muslJvm('java');
  const result = await record([], ['sh', '-c', '"$0" && "$@"', jvm, ...java(defaultJdk, 'Split', 0.3)]);
  assert.deepEqual([result.status, result.stdout], [0, 'main ran\ndone\n'], result.stderr);
  assert.match(result.stderr, /was not recorded: it uses musl/);
  await assertHoldsWork(result.file, 0.3);

  const { agent } = install(scratch());
  const direct = await run([jvm], { env: { JAVA_TOOL_OPTIONS: `-agentpath:${agent}=` } });
  assert.equal(direct.status, 1, 'the agent itself would have ended it');
});

test('a musl program that is no launcher is run', { skip }, async () => {
  const result = await record([], [await muslJvm('service')]);
  assert.deepEqual([result.status, result.stdout], [0, 'main ran\n'], result.stderr);
});

test('a 32-bit JVM runs unrecorded, also in a script', async (t) => {
  const jvm = path.join(scratch(), 'java');
  const source = path.join(projectFolder, 'tests/native/mock_jvm_32.c');
  const built = await run(['cc', '-m32', '-nostdlib', '-rdynamic', '-o', jvm, source, '/usr/lib32/libc.so.6']);
  if (built.status !== 0 || spawnSync(jvm).status !== 0) return t.skip('32-bit programs do not run here');
  assert.equal((await run([jvm], { env: { JAVA_TOOL_OPTIONS: '-agentpath:any.so' } })).status, 1);
  for (const command of [[jvm], ['sh', '-c', '"$0"; exit', jvm]]) {
    const result = await record([], command, { env: { JAVA_TOOL_OPTIONS: '-Dusers=own' } });
    assert.deepEqual([result.status, result.stdout], [0, 'main ran\n'], result.stderr);
    assert.match(result.stderr, /^jitsight: process \d+ was not recorded: it is a 32-bit JVM.*\n$/);
  }
});

testOnJdks([17, ...inRotation(2, [21, 25, 26, 27])], 'a JVM that dumps a class archive runs, and dumps it', async (t, jdk) => {
  const cwd = scratch(), archive = path.join(cwd, 'a.jsa'), option = `-XX:ArchiveClassesAtExit=${archive}`;
  await succeed([path.join(defaultJdk.home, 'bin/jar'), 'cf', 'app.jar', '-C', testClassPath(), 'Split.class'], { cwd });
  fs.writeFileSync(path.join(cwd, 'options'), `# -Xshare:dump\r\n-Xmx64m "${option}"\r\n`);
  const program = (...flags) => [jdk.java, ...flags, '-cp', 'app.jar', 'Split', '0'];
  for (const [command, env] of [
    [program(option)],
    [['sh', '-c', '"$@"; exit', 'sh', ...program('@options')]],
    [program(), { JDK_JAVA_OPTIONS: option }],
    ...(jdk.version > 17 ? [[program('-XX:+AutoCreateSharedArchive', `-XX:SharedArchiveFile=${archive}`)]] : []),
  ]) {
    const { status, stdout, stderr } = await record([], command, { cwd, env });
    assert.equal(status, 0, stderr);
    assert.match(stdout, /^done$/m);
    assert.match(stderr, /was not recorded: it has -XX:(ArchiveClassesAtExit|\+AutoCreate).* class archive/);
    assert.doesNotMatch(stderr, /no JVM/);
    fs.rmSync(archive);
  }
});

test('a script that only mentions such an option has its other JVMs recorded', async () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'options'), '# -XX:ArchiveClassesAtExit=a.jsa\n');
  const command = java(defaultJdk, '@options', '-Dnext=-Xshare:dump', 'Split', 0.3);
  const { file } = await record([], ['sh', '-c', '"$@"; exit', '-Xshare:dump', ...command], { cwd });
  await assertHoldsWork(file, 0.3);
});

const canUnshare = { skip: spawnSync('unshare', ['-rnm', 'true']).status !== 0 && 'namespaces cannot be made here' };

test('a JVM in another network namespace is recorded', canUnshare, async () => {
  const { file } = await record([], ['unshare', '-rn', ...java(defaultJdk, 'Split', 0.3)]);
  await assertHoldsWork(file, 0.3);
});

test('one that has a /tmp of its own too runs, and says why it is not', canUnshare, async () => {
  const cwd = scratch();
  // The test's files are in /tmp too, so they are put back.
  const script = `cd "$0" && mount -t tmpfs none /tmp && mkdir -p "$0" && mount --no-canonicalize --rbind /proc/self/cwd "$0" && exec "$@"`;
  const { status, stdout, stderr } = await record([], ['unshare', '-rnm', 'sh', '-c', script, path.dirname(cwd), ...java(defaultJdk, 'Split', 0)]);
  assert.deepEqual([status, stdout], [0, 'done\n'], stderr);
  assert.match(stderr, /shares neither the network namespace nor the \/tmp/);
});

test('a JVM whose glibc is too old for the agent says so, and runs on', async () => {
  const cwd = scratch();
  const { binary, agent } = install(cwd);
  const bytes = fs.readFileSync(agent, 'latin1');
  fs.writeFileSync(agent, bytes.replace('GLIBC_2.14\0', 'GLIBC_9.99\0'), 'latin1');
  const result = await run([binary, 'record', '--', ...java(defaultJdk, 'Split', 0.1)], { cwd });
  assert.deepEqual([result.status, result.stdout], [0, 'done\n'], result.stderr);
  assert.match(result.stderr, /was not recorded: it cannot load the agent: .*GLIBC_9\.99/);
});
