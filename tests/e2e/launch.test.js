// `jitsight record -- COMMAND`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, binary, defaultJdk, install, isRoot, java, jitsight, ordinaryUser,
  parentOf, record, reportJson, reportStacks, run, scratch, start, testOnEachJdk, until, weight,
} from './support/index.js';

const quoted = (words) => words.map((word) => `'${word}'`).join(' ');
const work = (seconds) => java(defaultJdk, 'Split', seconds);

testOnEachJdk('a command is recorded to jitsight.data with no options', async (t, jdk) => {
  const cwd = scratch();
  const result = await jitsight(['record', '--', ...java(jdk, 'Split', 0.4)], {
    cwd,
    user: ordinaryUser,
  });
  assert.equal(result.status, 0, result.stderr);
  assert.equal(result.stdout, 'done\n');
  assert.deepEqual(fs.readdirSync(cwd), ['jitsight.data']);
  const file = path.join(cwd, 'jitsight.data');
  await assertHoldsWork(file, 0.4);
  const { jvm, events } = await reportJson(file);
  assert.match(jvm.version, new RegExp(`^(1\\.)?${jdk.version}\\b`));
  assert.match(
    result.stderr,
    new RegExp(
      `wrote jitsight.data: ${events.cpu.samples} samples from process ${jvm.pid} \\(Split\\)`,
    ),
  );
});

test('input, output, arguments and exit status pass through', async () => {
  const input = 'one\nzwei ü\n';
  const words = ['-o', 'two words', '', '--', '[a,b]'];
  const result = await record([], java(defaultJdk, 'Echo', 7, ...words), { input });
  assert.equal(result.status, 7);
  assert.equal(result.stdout, input);
  assert.ok(result.stderr.includes(`arguments=7|${words.join('|')}\n`), result.stderr);
});

testOnEachJdk(
  "the user's JAVA_TOOL_OPTIONS hold, with jitsight in a folder with spaces",
  async (t, jdk) => {
    const cwd = scratch();
    const { binary } = install(path.join(cwd, "it's my tools"));
    // JDK 8 reads 1,023 bytes at most, so the longer one leaves no room for the agent.
    for (const padding of [0, 980]) {
      const env = { JAVA_TOOL_OPTIONS: `-Dpadding=${'x'.repeat(padding)} -Dgreeting="good day"` };
      const result = await run([binary, 'record', ...java(jdk, 'Echo', 0)], { cwd, env });
      assert.match(result.stderr, /^greeting=good day$/m);
      assert.match(result.stderr, /wrote jitsight.data/);
    }
  },
);

test('each JVM of a script gets a file of its own, and all are listed', async () => {
  const script = `${quoted(work(0.2))}; ${quoted(work(0.5))} & ${quoted(work(0.5))}; wait; exit 3`;
  const { file, status, stderr } = await record([], ['sh', '-c', script]);
  assert.equal(status, 3);
  await assertHoldsWork(file, 0.2);
  const further = fs.readdirSync(path.dirname(file)).filter((name) => name !== 'test.data');
  assert.equal(further.length, 2);
  for (const name of further) {
    const other = path.join(path.dirname(file), name);
    assert.equal(name, `test.${(await reportJson(other)).jvm.pid}.data`);
    assert.ok(stderr.includes(`wrote ${other}`), stderr);
    await assertHoldsWork(other, 0.5);
  }
});

test('%p and %t in the file name are the pid and the time', async () => {
  const cwd = scratch();
  await jitsight(['record', '-o', 'run-%p-%t.data', '--', ...work(0)], { cwd });
  const [name] = fs.readdirSync(cwd);
  const { pid } = (await reportJson(path.join(cwd, name))).jvm;
  assert.match(name, new RegExp(`^run-${pid}-\\d{8}-\\d{6}\\.data$`));
});

test('a relative file name holds when the command changes folder', async () => {
  const cwd = scratch();
  await jitsight(['record', '--', 'sh', '-c', `cd / && ${quoted(work(0.2))}`], { cwd });
  await assertHoldsWork(path.join(cwd, 'jitsight.data'), 0.2);
});

test('recording stops in a daemon that outlives the command, and the daemon runs on', async (t) => {
  const cwd = scratch();
  const daemon = quoted(java(defaultJdk, 'Service'));
  const script = `sleep 100 | ${daemon} | tee log & until grep -qs ready log; do sleep 0.05; done`;
  const service = new Service(start(t, [binary, 'record', '--', 'sh', '-c', script], { cwd }));
  service.pid = Number((await service.process.printed(/^ready (\d+)$/m))[1]);
  await service.process.printed(/wrote jitsight.data: \d+ samples?/);
  const file = path.join(cwd, 'jitsight.data');
  const size = fs.statSync(file).size;
  await until('the agent to rest', async () => (await service.listed()).state === 'ready');
  assert.equal(fs.statSync(file).size, size);
  assert.equal((await reportJson(file)).jvm.pid, service.pid);
});

test('a JVM that starts after the command has ended runs as if there were no agent', async () => {
  const cwd = scratch();
  const saved = await jitsight(['record', '--', 'printenv', 'JAVA_TOOL_OPTIONS'], { cwd });
  const env = { JAVA_TOOL_OPTIONS: saved.stdout.trim() };
  const late = await run(work(0), { cwd, env });
  assert.equal(late.stdout, 'done\n');
  assert.match(late.stderr, /^Picked up JAVA_TOOL_OPTIONS: .*\n$/);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test(
  'a JVM that the command runs as another user is recorded',
  { skip: !isRoot && 'needs root' },
  async () => {
    const asNobody = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
    const { file } = await record([], [...asNobody, ...work(0.2)]);
    await assertHoldsWork(file, 0.2);
  },
);

test('--duration ends the recording, and not the command', async (t) => {
  const file = path.join(scratch(), 'test.data');
  const service = await Service.start(t, {
    under: [binary, 'record', '-d', '200ms', '-o', file, '--'],
  });
  await until('the recording to end', async () => (await service.listed()).state === 'ready');
  await service.obey('work 0.2');
  await service.finishUnharmed();
  const stacks = await reportStacks(file);
  assert.ok(weight(stacks) > 0);
  assert.equal(weight(stacks, 'Split.work'), 0);
});

test('--depth keeps the leaf end of a deeper stack, and marks it', async () => {
  const { file } = await record(['--depth', '2'], java(defaultJdk, '-Xint', 'Split', 0.3));
  const stacks = (await reportStacks(file)).map(({ frames }) => frames.join(';'));
  assert.ok(stacks.includes('[truncated];Split.sixty;Split.spin'), stacks.join('\n'));
});

test('--delay leaves out what comes before it', async () => {
  const { file, status } = await record(['--delay', '1h'], work(0.2));
  assert.equal(status, 0);
  assert.equal((await reportJson(file)).events.cpu.samples, 0);
});

for (const [signal, status] of [
  ['SIGTERM', 143],
  ['SIGINT', 130],
  ['SIGHUP', 129],
]) {
  test(`${signal} to jitsight reaches the command, and the file is whole`, async (t) => {
    const file = path.join(scratch(), 'test.data');
    const service = await Service.start(t, { under: [binary, 'record', '-o', file, '--'] });
    await service.obey('work 0.2');
    service.process.child.kill(signal);
    const result = await service.process.ended;
    assert.equal(result.status, status);
    assert.match(result.stderr, /wrote .*test.data: \d+ samples/);
    await assertHoldsWork(file, 0.2);
  });
}

test('a signal that ends the command ends jitsight too', async () => {
  assert.equal((await record([], ['sh', '-c', 'kill -USR1 $$'])).signal, 'SIGUSR1');
});

test('the JVM runs on, unrecorded, when jitsight is killed', async (t) => {
  const file = path.join(scratch(), 'test.data');
  const under = ['sh', '-c', '"$@"; exec sleep 100', 'sh', binary, 'record', '-o', file, '--'];
  const service = await Service.start(t, { under });
  await service.obey('work 0.2');
  process.kill(parentOf(service.pid), 'SIGKILL');
  await until('the recording to end', async () => (await service.listed()).state === 'ready');
  await service.obey('work 0.4');
  await assertHoldsWork(file, 0.2);
});

test('a terminal gets a live progress line, and a pipe gets none', async (t) => {
  const cwd = scratch();
  const command = `stty rows 24 cols 80; ${quoted([binary, 'record', '--', ...java(defaultJdk, 'Service')])}`;
  const terminal = start(t, ['script', '-qec', command, '/dev/null'], {
    cwd,
    env: { TERM: 'xterm' },
  });
  await terminal.printed(/\[24H\r.\[Kjitsight: cpu@10ms \d+s, [1-9]\d* samples/);
  const { stdout } = await terminal.finish('\x04');
  const afterProgress = stdout.slice(stdout.lastIndexOf('cpu@10ms'));
  assert.ok(afterProgress.includes('\x1b[r'), 'the whole screen should scroll again');

  const { stderr } = await record([], work(0));
  assert.ok(!stderr.includes('\r') && !stderr.includes('\x1b'), stderr);
});
