// How jitsight.jar and the agent find each other.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  agent, binary, defaultJdk, inRotation, install, reportJson, scratch, start, succeed,
  testOnEachJdk, testOnJdks,
} from './support/index.js';
import { apiJar, javaWithApi } from './support/java-api.js';

const program = (jdk, choices) => javaWithApi(jdk, 'tests/programs/api/Spans.java', choices);

function startProgram(t, jdk, choices) {
  const running = start(t, program(jdk, choices));
  const obey = async (...orders) => {
    for (const order of orders) {
      const done = `did ${order}\n`, before = running.stdout.split(done).length;
      running.child.stdin.write(`${order}\n`);
      await running.printed({ exec: (text) => text.split(done).length > before });
    }
  };
  return { running, obey, pid: `${running.pid}` };
}

async function idsIn(...files) {
  const { spans, recordings } = await reportJson(...files);
  assert.ok(recordings.every(({ finished }) => finished));
  return spans.longest.map(({ id }) => id).sort();
}

function jarAlone() {
  const jar = path.join(scratch(), 'app.jar');
  fs.copyFileSync(apiJar, jar);
  return jar;
}

testOnEachJdk('a program records itself, from several class loaders', async (t, jdk) => {
  const cwd = scratch();
  const orders = [
    'red early', 'stop', 'start event=nonsense', 'start event=cpu@1ms,file=/absent/x.data',
    'loader start event=cpu@1ms,file=one.data', 'start file=other.data', 'red own', 'loader red late', 'stop',
    'red between', 'start event=cpu@1ms,file=two.data', 'red again', 'loader stop', 'stop', 'agents',
  ];
  // JDK 8's own libraries fail that check.
  const checks = jdk.version > 8 ? ['-Xcheck:jni'] : [];
  const options = [...checks, ...(jdk.version >= 24 ? ['--enable-native-access=ALL-UNNAMED'] : [])];
  const { stdout, stderr } = await succeed([...program(jdk, { options }), ...orders], { cwd });
  const expected = [
    /^stopped false$/, /^refused: .*'nonsense'/, /^refused: .*absent/, /^refused: .*already being recorded.*one\.data/,
    /^stopped true$/, /^stopped true$/, /^stopped false$/, /^agent /,
  ];
  const lines = stdout.trimEnd().split('\n');
  assert.equal(lines.length, expected.length, stdout);
  lines.forEach((line, i) => assert.match(line, expected[i]));
  assert.equal(stderr, '');
  assert.deepEqual(fs.readdirSync(cwd).sort(), ['one.data', 'two.data']);
  assert.deepEqual(await idsIn(path.join(cwd, 'one.data')), ['late', 'own']);
  assert.deepEqual(await idsIn(path.join(cwd, 'two.data')), ['again']);
});

testOnJdks(inRotation(2), 'the jar alone is enough for a recording that comes later', async (t, jdk) => {
  const { running, obey, pid } = startProgram(t, jdk, { jar: jarAlone() });
  await obey('many 100000', 'start event=cpu');
  assert.match(running.stdout, /refused: cannot load jitsight's native library.*-Djitsight\.lib/);
  for (const name of ['first', 'second']) {
    const file = path.join(scratch(), 'test.data');
    await succeed([binary, 'record', '--detach', '-p', pid, '-e', 'cpu@1ms', '-o', file]);
    await obey(`red ${name}`, 'loader red other', 'stop', 'many 10');
    assert.deepEqual(await idsIn(file), [name, 'other'].sort());
  }
  assert.equal((await running.finish()).status, 0);
});

test('the API and the command share one agent, though each has its own copy', async (t) => {
  const other = install(scratch());
  const options = [`-Djitsight.lib=${path.dirname(other.agent)}`];
  const file = path.join(scratch(), 'test.data');
  const agentsOf = async ({ running, obey }) => {
    await obey('agents');
    return running.stdout.match(/(?<=^agent ).*/gm);
  };

  const apiFirst = startProgram(t, defaultJdk, { jar: jarAlone(), options });
  await apiFirst.obey(`start event=cpu@1ms,file=${file}`, 'red one');
  await succeed([binary, 'stop', '-p', apiFirst.pid]);
  assert.deepEqual(await idsIn(file), ['one']);
  assert.deepEqual(await agentsOf(apiFirst), [other.agent]);

  const commandFirst = startProgram(t, defaultJdk, { jar: jarAlone(), options });
  await commandFirst.obey('stop');
  await succeed([binary, 'record', '-p', commandFirst.pid, '-d', '10ms', '-o', file]);
  await commandFirst.obey(`start event=cpu@1ms,file=${file}`, 'red two', 'stop');
  assert.deepEqual(await idsIn(file), ['two']);
  assert.deepEqual(await agentsOf(commandFirst), [agent]);
});
