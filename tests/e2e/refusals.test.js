// Processes that must not be signalled, and requests that are refused before anything starts.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, defaultJdk, inRotation, isRoot, java, jitsight, ordinaryUser, record,
  reportJson, scratch, start, testOnEachJdk, testOnJdks, until,
} from './support/index.js';

const needsRoot = { skip: !isRoot && 'needs root' };

/** Checks the message, and that an earlier recording is left just as it was. */
async function assertRefused(args, message, options) {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'jitsight.data'), 'JITSIGHT earlier');
  const result = await jitsight(args, { cwd, ...options });
  assert.match(result.stderr, message);
  assert.ok(result.status > 0, `status ${result.status}`);
  assert.equal(result.stdout, '');
  assert.deepEqual(fs.readdirSync(cwd), ['jitsight.data']);
  assert.equal(fs.readFileSync(path.join(cwd, 'jitsight.data'), 'utf8'), 'JITSIGHT earlier');
  return result;
}

const assertNoAttach = (pid, message, options) =>
  assertRefused(['record', '-d', 1, '-p', pid], message, options);

test('a process that is no JVM is not signalled, whether or not it catches SIGQUIT', async (t) => {
  const plain = start(t, ['cat']);
  const catching = start(t, ['sh', '-c', 'trap "echo signalled" QUIT; cat']);
  for (const process of [plain, catching]) {
    await assertNoAttach(process.pid, /is not a JVM/);
    await assertRefused(['stop', '-p', process.pid], /is not a JVM/);
    assert.deepEqual(await process.finish('alive'), {
      status: 0,
      signal: null,
      stdout: 'alive',
      stderr: '',
    });
  }
});

test('a pid or name that stands for no process is refused', async () => {
  for (const pid of ['0', '-1', '99999999', '4294967297']) {
    await assertRefused(['record', `--pid=${pid}`], new RegExp(`there is no process ${pid}\\.`));
  }
  await assertNoAttach('NoSuchMain', /no running JVM is called 'NoSuchMain'/);
});

test("another user's JVM is listed, and not signalled", needsRoot, async (t) => {
  const service = await Service.start(t);
  const options = { user: ordinaryUser };
  assert.deepEqual(await service.listed(options), {
    user: 'root',
    version: '-',
    state: 'other user',
    name: 'Service',
  });
  await assertNoAttach(service.pid, /belongs to another user, root/, options);
  await service.finishUnharmed();
});

testOnEachJdk('a JVM with attach turned off is not signalled', async (t, jdk) => {
  const service = await Service.start(t, { jdk, flags: ['-XX:+DisableAttachMechanism'] });
  await assertNoAttach(service.pid, /attach turned off by -XX:\+DisableAttachMechanism/);
  assert.equal((await service.listed()).state, 'attach off');
  await service.finishUnharmed();
});

const turnedOff = '-XX:+DisableAttachMechanism';
for (const [where, flags, env] of [
  ['the command line', [turnedOff]],
  ['the environment', [], { _JAVA_OPTIONS: turnedOff }],
  ['an argument file', ['@options']],
  ['an options file', ['-XX:VMOptionsFile=options']],
]) {
  test(`with no performance data, attach turned off in ${where} is seen`, async (t) => {
    const cwd = scratch();
    fs.writeFileSync(path.join(cwd, 'options'), `-Xss1m\n${turnedOff}\n`);
    const service = await Service.start(t, { flags: ['-XX:-UsePerfData', ...flags], env, cwd });
    await assertNoAttach(service.pid, /attach turned off/);
    await service.finishUnharmed();
  });
}

test('a JVM whose options can no longer be read is not signalled', async (t) => {
  const options = path.join(scratch(), 'options');
  fs.writeFileSync(options, turnedOff);
  const service = await Service.start(t, { flags: ['-XX:-UsePerfData', `@${options}`] });
  fs.rmSync(options);
  await assertNoAttach(service.pid, /may have attach turned off.*options' cannot be read/);
  await service.finishUnharmed();
});

testOnJdks(
  inRotation(2),
  'a JVM under -Xrs that has lost its socket is not signalled',
  async (t, jdk) => {
    const service = await Service.start(t, { jdk, flags: ['-Xrs'] });
    const socket = `/tmp/.java_pid${service.pid}`;
    await until('its socket', () => fs.existsSync(socket));
    fs.rmSync(socket);
    await assertNoAttach(service.pid, /does not catch SIGQUIT|lost its attach socket/);
    await service.finishUnharmed();
  },
);

testOnEachJdk('a socket that was cleaned out of /tmp causes no thread dump', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  await service.record(t, { seconds: 0 });
  fs.rmSync(`/tmp/.java_pid${service.pid}`);
  if (jdk.version === 8) await assertNoAttach(service.pid, /lost its attach socket/);
  else await assertHoldsWork((await service.record(t)).file, 0.3);
  await service.finishUnharmed();
});

testOnJdks([21, 25, 27], 'a JVM that forbids loading agents says so', async (t, jdk) => {
  const service = await Service.start(t, { jdk, flags: ['-XX:-EnableDynamicAgentLoading'] });
  await assertNoAttach(service.pid, /EnableDynamicAgentLoading/);
  await service.finishUnharmed();
});

test('a stopped JVM, a thread id and a stop with no recording are refused', async (t) => {
  const service = await Service.start(t);
  const tid = path.basename(service.threads().find(({ name }) => name === 'sleeper').folder);
  await assertNoAttach(tid, new RegExp(`is a thread of process ${service.pid}`));
  await assertRefused(['stop', '-p', service.pid], /is not being recorded/);
  service.process.child.kill('SIGSTOP');
  await until('it to stop', async () => (await service.listed()).state === 'stopped');
  await assertNoAttach(service.pid, /is stopped/);
  service.process.child.kill('SIGCONT');
  assert.ok(!fs.existsSync(`/tmp/.java_pid${service.pid}`));
  await service.finishUnharmed();
});

for (const [library, message] of [
  ['libj9vm29.so', /OpenJ9/],
  ['ld-musl-x86_64.so.1', /musl/],
]) {
  test(`a JVM that has ${library} mapped is refused`, async (t) => {
    const file = path.join(scratch(), library);
    fs.writeFileSync(file, 'a stand-in');
    const service = await Service.start(t);
    await service.obey(`map ${file}`);
    await assertNoAttach(service.pid, message);
    await service.finishUnharmed();
  });
}

function plantLink(t, target, link) {
  fs.rmSync(link, { force: true });
  fs.symlinkSync(target, link);
  t.after(() => fs.rmSync(link, { force: true }));
}

test("a link in the JVM's /tmp does not make jitsight create a file elsewhere", async (t) => {
  const service = await Service.start(t, { user: ordinaryUser });
  const elsewhere = path.join(scratch(), 'created');
  plantLink(t, elsewhere, `/tmp/.attach_pid${service.pid}`);
  await assertNoAttach(service.pid, /is in the way/);
  assert.ok(!fs.existsSync(elsewhere));
  await service.finishUnharmed();
});

test("another process that listens in the JVM's place is sent nothing", async (t) => {
  const service = await Service.start(t);
  const socket = path.join(scratch(), 'socket');
  const server = net.createServer().listen(socket);
  t.after(() => server.close());
  const received = once(server, 'connection').then(([connection]) => connection.toArray());
  plantLink(t, socket, `/tmp/.java_pid${service.pid}`);
  await assertNoAttach(service.pid, /another process listens/);
  assert.deepEqual(await received, []);
  await service.finishUnharmed();
});

for (const [flags, message] of [
  [['--colour'], /unknown option '--colour'/],
  [['-e', 'cpu,cycle'], /unknown event 'cycle'. The events are cpu, wall/],
  [['-e', 'cpu@fast'], /'fast' is not a time/],
  [['-i', '1ns'], /outside the limits/],
  [['-d', '0'], /would record nothing/],
  [['--depth', 'deep'], /not a number of frames/],
  [['--signal', 'KILL'], /cannot be used for sampling/],
  [['--detach'], /--detach needs -p/],
  [['-p', '1'], /both -p and the command/],
  [
    ['-o', 'no/such/folder.data'],
    /cannot write 'no\/such\/folder.data': its folder does not exist/,
  ],
  [['-o', '.'], /it is a folder/],
  [['-o', '/proc/out.data'], /cannot write '\/proc\/out.data'/],
]) {
  test(`record ${flags.join(' ')} is refused before the command runs`, async () => {
    await assertRefused(['record', ...flags, '--', 'touch', 'ran'], message);
  });
}

test('an output that cannot be written is refused before the JVM is touched', async (t) => {
  const service = await Service.start(t, { user: ordinaryUser });
  const args = ['record', '-p', service.pid, '-o', '/out.data'];
  await assertRefused(args, /cannot write '\/out.data': Permission denied/, { user: ordinaryUser });
  assert.ok(!fs.readFileSync(`/proc/${service.pid}/maps`, 'utf8').includes('libjitsight'));
});

test("a command that cannot be run gives a shell's exit status", async () => {
  await assertRefused(['record'], /nothing to record/);
  assert.equal(
    (await assertRefused(['record', 'no-such-java'], /cannot run 'no-such-java'/)).status,
    127,
  );
  assert.equal(
    (await assertRefused(['record', './jitsight.data'], /Permission denied/)).status,
    126,
  );
});

test('a command that starts no JVM is explained, and its status passes through', async () => {
  const { status } = await assertRefused(
    ['record', 'sh', '-c', 'exit 5'],
    /no JVM loaded the agent/,
  );
  assert.equal(status, 5);
});

test('an existing output file is kept as FILE.old', async () => {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'my run.data'), 'JITSIGHT earlier');
  const { stderr } = await jitsight(
    ['record', '-o', 'my run.data', ...java(defaultJdk, 'Split', 0.2)],
    { cwd },
  );
  assert.equal(fs.readFileSync(path.join(cwd, 'my run.data.old'), 'utf8'), 'JITSIGHT earlier');
  assert.match(stderr, /as my run.data.old\n.*\n.*jitsight report 'my run.data'\n$/);
  await assertHoldsWork(path.join(cwd, 'my run.data'), 0.2);
});

test('letter case and spaces in options do not matter', async () => {
  const flags = ['-e', ' CPU @ 5 MS, Wall', '--signal', 'sigvtalrm', '--duration=1 min'];
  const { file } = await record(flags, java(defaultJdk, 'Split', 0.2));
  assert.deepEqual(Object.keys((await reportJson(file)).events).sort(), ['cpu', 'wall']);
  await assertHoldsWork(file, 0.2, 0.005);
});
