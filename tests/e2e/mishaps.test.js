// What goes wrong around a recording: a killed or unknown JVM, a full disk, signals in use.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, binary, defaultJdk, inRotation, java, jitsight, nativeHelper, record,
  reportJson, reportStacks, scratch, start, succeed, testOnJdks, underLimit, weight,
} from './support/index.js';

const newFile = () => path.join(scratch(), 'test.data');

testOnJdks(inRotation(2), 'after kill -9, at most the last second is missing', async (t, jdk) => {
  const file = newFile();
  const service = await Service.start(t, { jdk, under: [binary, 'record', '-o', file, '--'] });
  await service.obey('work 2.5');
  process.kill(service.pid, 'SIGKILL');
  const result = await service.process.ended;
  assert.equal(result.signal, 'SIGKILL');
  assert.match(result.stderr, /stops early: the JVM ended abruptly/);
  const seconds = weight(await reportStacks(file), 'Split.work') / 100;
  assert.ok(seconds >= 1.5, `only ${seconds} s of 2.5 s are there`);
});

test('record -p returns when the JVM is killed', async (t) => {
  const service = await Service.start(t);
  const file = newFile();
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-o', file]);
  await recorder.printed(/recording process/);
  await service.obey('work 1.3');
  service.process.child.kill('SIGKILL');
  assert.match((await recorder.ended).stderr, /the JVM ended abruptly/);
  assert.ok(weight(await reportStacks(file), 'Split.work') >= 30);
});

test('a disk that is full from the start is reported, and the JVM runs on', async (t) => {
  const service = await Service.start(t);
  const result = await jitsight(['record', '-p', service.pid, '-o', '/dev/full']);
  assert.equal(result.status, 1);
  assert.match(result.stderr, /No space left on device/);
  await assertHoldsWork((await service.record(t)).file, 0.3);
  await service.finishUnharmed();
});

test('a file that cannot grow is reported, what it has opens, and the JVM runs on', async () => {
  const command = [...underLimit('-f 100'), ...java(defaultJdk, 'Stress', 'codecache', 3)];
  const { file, status, stdout, stderr } = await record(['-i', '200us'], command);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: 'ok codecache\n' });
  assert.match(stderr, /stops early: .*File too large/);
  assert.match((await reportJson(file)).events.cpu.sampler, /^cpu-/);
});

/** A copy of a JDK whose JVM exports `field` under another name, as a later release might. */
async function jdkWithout(field) {
  const home = path.join(scratch(), 'jdk');
  await succeed(['cp', '--archive', '--symbolic-link', defaultJdk.home, home]);
  // These find the rest of the JDK from their own real path.
  for (const name of ['bin/java', 'lib/libjli.so', 'lib/server/libjvm.so']) {
    const bytes = fs.readFileSync(path.join(home, name), 'latin1');
    const renamed = bytes.replaceAll(`${field}\0`, `${field.toUpperCase()}\0`);
    fs.rmSync(path.join(home, name));
    fs.writeFileSync(path.join(home, name), renamed, { encoding: 'latin1', mode: 0o755 });
  }
  return { ...defaultJdk, java: path.join(home, 'bin/java') };
}

test('a field that the JVM lacks is named, and the JVM runs on', async (t) => {
  const jdk = await jdkWithout('_frame_size');
  const launched = await record([], java(jdk, 'Split', 0.1));
  assert.equal(launched.stdout, 'done\n');
  assert.match(launched.stderr, /was not recorded: .*_frame_size/);
  assert.ok(!fs.existsSync(launched.file));

  const service = await Service.start(t, { jdk });
  const attached = await jitsight(['record', '-p', service.pid, '-d', 1, '-o', newFile()]);
  assert.equal(attached.status, 1);
  assert.match(attached.stderr, /_frame_size/);
  await service.finishUnharmed();
});

test('a signal that a library already handles is left to it', async (t) => {
  const service = await Service.start(t);
  await service.obey(`load ${nativeHelper('libown_sigprof.so')}`);
  await assertHoldsWork((await service.record(t, { flags: ['-e', 'cpu,wall'] })).file, 0.3);

  const insisting = await jitsight([
    'record',
    '-p',
    service.pid,
    '--signal',
    'PROF',
    '-d',
    1,
    '-o',
    newFile(),
  ]);
  assert.equal(insisting.status, 1);
  assert.match(insisting.stderr, /SIGPROF/);
  await service.finishUnharmed();
});

test('a sampling signal that someone else sends is not taken for a sample', async (t) => {
  const file = newFile();
  const under = [binary, 'record', '--signal', 'PROF', '-i', '1h', '-o', file, '--'];
  const service = await Service.start(t, { under });
  for (let i = 0; i < 20; i++) {
    process.kill(service.pid, 'SIGPROF');
    await service.obey('work 0');
  }
  await service.finishUnharmed();
  assert.equal((await reportJson(file)).events.cpu.samples, 0);
});

testOnJdks(
  inRotation(2),
  "a library's SIGSEGV handler, installed before or during a recording, does no harm",
  async (t, jdk) => {
    const service = await Service.start(t, { jdk });
    await service.obey(`load ${nativeHelper('libown_sigsegv.so')}`);
    await assertHoldsWork((await service.record(t, { flags: ['-i', '1ms'] })).file, 0.3, 0.001);

    const recorder = start(t, [
      binary,
      'record',
      '-i',
      '1ms',
      '-p',
      `${service.pid}`,
      '-o',
      newFile(),
    ]);
    await recorder.printed(/recording process/);
    await service.obey(`load ${nativeHelper('libown_sigsegv.so')}`);
    await service.obey('work 0.5');
    await service.obey('overflow 3');
    recorder.signalGroup('SIGINT');
    await recorder.ended;
    await service.obey('overflow 3');
    await assertHoldsWork((await service.record(t)).file, 0.3);
    await service.obey('overflow 3');
    await service.finishUnharmed();
  },
);
