// `record -- COMMAND` around a JVM that cannot load the agent.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  assertHoldsWork, defaultJdk, install, java, projectFolder, record, run, scratch, succeed,
} from './support/index.js';

const skip = spawnSync('musl-gcc', ['--version']).status !== 0 && 'musl-gcc is absent';

/** A musl program that loads an agent as HotSpot does. @param {string} name */
async function muslJvm(name) {
  const file = path.join(scratch(), name);
  await succeed(['musl-gcc', '-o', file, path.join(projectFolder, 'tests/native/mock_jvm.c')]);
  return file;
}

test('a musl JVM is refused before it starts, also through PATH', { skip }, async () => {
  const jvm = await muslJvm('java');
  for (const name of [jvm, 'java']) {
    const result = await record([], [name], { env: { PATH: `/absent:${path.dirname(jvm)}` } });
    assert.deepEqual([result.status, result.stdout], [1, '']);
    assert.match(result.stderr, /did not start .*java.*musl.*a JDK for glibc/);
    assert.ok(!fs.existsSync(result.file));
  }
});

test('a musl JVM in a script says why and runs on, and the next is recorded', { skip }, async () => {
  const jvm = await muslJvm('java');
  const result = await record([], ['sh', '-c', '"$0" && "$@"', jvm, ...java(defaultJdk, 'Split', 0.3)]);
  assert.deepEqual([result.status, result.stdout], [0, 'main ran\ndone\n'], result.stderr);
  assert.match(result.stderr, /runs on, unrecorded: it uses musl/);
  await assertHoldsWork(result.file, 0.3);

  const { agent } = install(scratch());
  const direct = await run([jvm], { env: { JAVA_TOOL_OPTIONS: `-agentpath:${agent}=` } });
  assert.equal(direct.status, 1, 'the agent itself would have ended it');
});

test('a musl program that is no launcher is run', { skip }, async () => {
  const result = await record([], [await muslJvm('service')]);
  assert.deepEqual([result.status, result.stdout], [0, 'main ran\n'], result.stderr);
});

test('a 32-bit launcher is refused before it starts', async () => {
  const header = Buffer.alloc(64);
  header.write('\x7fELF\x01\x01\x01', 'latin1');
  header.writeUInt16LE(3, 18); // EM_386
  const javac = path.join(scratch(), 'javac');
  fs.writeFileSync(javac, Buffer.concat([header, Buffer.from('libjli.so\0')]), { mode: 0o755 });
  const result = await record([], [javac]);
  assert.equal(result.status, 1);
  assert.match(result.stderr, /did not start .*javac.*32-bit JVM/);
});

test('a JVM whose glibc is too old for the agent says so, and runs on', async () => {
  const cwd = scratch();
  const { binary, agent } = install(cwd);
  const bytes = fs.readFileSync(agent, 'latin1');
  fs.writeFileSync(agent, bytes.replace('GLIBC_2.14\0', 'GLIBC_9.99\0'), 'latin1');
  const result = await run([binary, 'record', '--', ...java(defaultJdk, 'Split', 0.1)], { cwd });
  assert.deepEqual([result.status, result.stdout], [0, 'done\n'], result.stderr);
  assert.match(result.stderr, /runs on, unrecorded: it cannot load the agent: .*GLIBC_9\.99/);
});
