// `jitsight record -p`, `ps` and `stop`, on JVMs that can be attached to.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, assertHoldsWork, binary, defaultJdk, inRotation, install, isRoot, java, jitsight,
  ordinaryUser, parentOf, reportJson, reportStacks, scratch, start, succeed, testClassPath,
  testOnEachJdk, testOnJdks, until, warningCodes, weight,
} from './support/index.js';

const newFile = () => path.join(scratch(), 'test.data');
const needsRoot = { skip: !isRoot && 'needs root' };

function agentsIn(pid) {
  const maps = fs.readFileSync(`/proc/${pid}/maps`, 'utf8');
  return [...new Set(maps.match(/\/.*libjitsight.*/g))];
}

testOnEachJdk(
  'one JVM is recorded again and again, with no JDK tools and no root',
  async (t, jdk) => {
    const service = await Service.start(t, { jdk, user: ordinaryUser });
    for (const seconds of [0.5, 0.1, 0.3]) {
      const { file } = await service.record(t, { seconds, user: ordinaryUser, env: { PATH: '' } });
      await assertHoldsWork(file, seconds);
      assert.equal((await reportJson(file)).jvm.pid, service.pid);
    }
    assert.ok(!fs.existsSync(`/tmp/.attach_pid${service.pid}`));
    await service.finishUnharmed();
  },
);

test('recordings leave no descriptor, timer or thread behind', async (t) => {
  const service = await Service.start(t);
  const held = () => ({
    descriptors: fs.readdirSync(`/proc/${service.pid}/fd`).length,
    timers: fs.existsSync(`/proc/${service.pid}/timers`)
      ? fs.readFileSync(`/proc/${service.pid}/timers`, 'utf8')
      : '',
    threads: service.threads().filter(({ name }) => name.startsWith('jitsight')).length,
  });
  // The first attach makes the JVM open a socket for good.
  await succeed([path.join(defaultJdk.home, 'bin/jcmd'), `${service.pid}`, 'VM.version']);
  await service.obey('work 0');
  const before = held();
  for (let i = 0; i < 10; i++)
    await service.record(t, { flags: ['-e', 'cpu,wall', '-i', '1ms'], seconds: 0.02 });
  await until(`no more than ${JSON.stringify(before)}`, () => {
    const { descriptors, timers, threads } = held();
    return descriptors <= before.descriptors && timers === before.timers && threads === 0;
  });
  await service.finishUnharmed();
});

testOnJdks(
  inRotation(2),
  'code compiled before the attach is called coarse, and only that',
  async (t, jdk) => {
    const warningsWith = async (flags) => {
      const service = await Service.start(t, { jdk, flags: ['-Xbatch', ...flags] });
      await service.obey('work 0.5');
      return warningCodes(await reportJson((await service.record(t)).file));
    };
    assert.ok((await warningsWith([])).includes('coarse-debug-info'));
    const fine = await warningsWith(['-XX:+UnlockDiagnosticVMOptions', '-XX:+DebugNonSafepoints']);
    assert.ok(!fine.includes('coarse-debug-info'));
  },
);

test('record returns when the time is up', async (t) => {
  const service = await Service.start(t);
  const file = newFile();
  const result = await jitsight([
    'record',
    '-p',
    service.pid,
    '-e',
    'wall@10ms',
    '-d',
    '0.5',
    '-o',
    file,
  ]);
  assert.equal(result.status, 0, result.stderr);
  assert.equal(result.stdout, '');
  const slept = weight(await reportStacks(file), 'Service.sleepForever');
  assert.ok(slept >= 40, `${slept} samples of 10 ms in half a second`);
  await service.finishUnharmed();
});

test('record returns with a whole file when the JVM ends', async (t) => {
  const service = await Service.start(t);
  const file = newFile();
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-o', file]);
  await recorder.printed(/recording process/);
  await service.obey('work 0.3');
  await service.finishUnharmed();
  const result = await recorder.ended;
  assert.equal(result.status, 0);
  assert.match(result.stderr, /wrote .*: \d+ samples/);
  await assertHoldsWork(file, 0.3);
});

testOnJdks(inRotation(2), '--detach records until stop, and ps shows it', async (t, jdk) => {
  const service = await Service.start(t, { jdk });
  const file = newFile();
  const { version, ...row } = await service.listed();
  assert.deepEqual(row, { user: os.userInfo().username, state: 'ready', name: 'Service' });
  assert.match(version, new RegExp(`^(1\\.)?${jdk.version}\\b`));

  await succeed([binary, 'record', '--detach', '-p', `${service.pid}`, '-o', file]);
  assert.equal((await service.listed()).state, 'recording');
  await service.obey('work 0.3');

  const second = await jitsight(['record', '-p', service.pid, '-o', file]);
  assert.equal(second.status, 1);
  assert.match(second.stderr, /already.*stop/);

  const stopped = await succeed([binary, 'stop', '-p', `${service.pid}`]);
  assert.ok(stopped.stderr.includes(file), stopped.stderr);
  assert.deepEqual(fs.readdirSync(path.dirname(file)), ['test.data']);
  await assertHoldsWork(file, 0.3);
  await until('the agent to rest', async () => (await service.listed()).state === 'ready');
  await service.finishUnharmed();
});

test('stop ends a record command that is waiting', async (t) => {
  const service = await Service.start(t);
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-o', newFile()]);
  await recorder.printed(/recording process/);
  await succeed([binary, 'stop', '-p', `${service.pid}`]);
  assert.match((await recorder.ended).stderr, /wrote .*: \d+ samples?/);
  await service.finishUnharmed();
});

test('a JVM is found by the name of its jar, unless two have that name', async (t) => {
  const jar = path.join(scratch(), `Shop ${process.pid}.jar`);
  await succeed([
    path.join(defaultJdk.home, 'bin/jar'),
    'cfe',
    jar,
    'Service',
    '-C',
    testClassPath(),
    '.',
  ]);
  const first = start(t, [defaultJdk.java, '-jar', jar]);
  await first.printed(/ready/);
  const file = newFile();
  const command = ['record', '-p', ` shop ${process.pid}`, '-d', '50ms', '-o', file];
  assert.equal((await jitsight(command)).status, 0);
  assert.equal((await reportJson(file)).jvm.pid, first.pid);

  const second = start(t, [defaultJdk.java, '-jar', jar]);
  await second.printed(/ready/);
  const ambiguous = await jitsight(command);
  assert.equal(ambiguous.status, 1);
  for (const { pid } of [first, second]) assert.ok(ambiguous.stderr.includes(`${pid} (`));
});

testOnEachJdk('a JVM that has only just been started is waited for', async (t, jdk) => {
  const script = 'sleep 0.1; exec "$@"';
  const service = new Service(start(t, ['sh', '-c', script, 'sh', ...java(jdk, 'Service')]));
  await assertHoldsWork((await service.record(t, { seconds: 0.2 })).file, 0.2);
  await service.finishUnharmed();
});

for (const flag of ['-Xrs', '-XX:-UsePerfData', '-XX:+PerfDisableSharedMem']) {
  testOnJdks(inRotation(1), `a JVM with ${flag} is listed and recorded`, async (t, jdk) => {
    const service = await Service.start(t, { jdk, flags: [flag] });
    assert.equal((await service.listed()).name, 'Service');
    await assertHoldsWork((await service.record(t)).file, 0.3);
    await service.finishUnharmed();
  });
}

test('of several commands that attach at once, one records and none disturbs the JVM', async (t) => {
  const service = await Service.start(t);
  const command = () => ['record', '--detach', '-p', service.pid, '-o', newFile()];
  const results = await Promise.all([1, 2, 3, 4].map(() => jitsight(command())));
  assert.deepEqual(results.map((result) => result.status).sort(), [0, 1, 1, 1]);
  await service.finishUnharmed();
});

test('a second installation of jitsight uses the agent that is already loaded', async (t) => {
  const service = await Service.start(t);
  await service.record(t, { seconds: 0 });
  const { file } = await service.record(t, { program: install(scratch()).binary });
  await assertHoldsWork(file, 0.3);
  assert.equal(agentsIn(service.pid).length, 1);
});

test(
  "root records another user's JVM that cannot read the agent or the output",
  needsRoot,
  async (t) => {
    const service = await Service.start(t, { user: ordinaryUser });
    const home = scratch();
    const program = install(home).binary;
    fs.chmodSync(home, 0o700);
    for (const seconds of [0.2, 0.5]) {
      await assertHoldsWork((await service.record(t, { program, seconds })).file, seconds);
    }
    const [copy, ...others] = agentsIn(service.pid);
    assert.match(copy, /^\/tmp\/.* \(deleted\)$/);
    assert.deepEqual(others, []);
    await service.finishUnharmed();
  },
);

const unshare = [
  'unshare',
  ...(isRoot ? [] : ['--map-root-user']),
  '--pid',
  '--mount-proc',
  '--net',
  '--kill-child',
];
const canUnshare = spawnSync(unshare[0], [...unshare.slice(1), 'true']).status === 0;

testOnJdks(inRotation(2), 'a JVM in a container is recorded to a file outside', async (t, jdk) => {
  if (!canUnshare) return t.skip('namespaces are not allowed here');
  const script =
    'mount -t tmpfs tmpfs /tmp && cp -R . /tmp/classes && cd /tmp/classes && exec "$@"';
  const command = [...unshare, 'sh', '-c', script, 'sh', jdk.java, '-cp', '.', 'Service'];
  const service = new Service(start(t, command, { cwd: testClassPath() }));
  await service.process.printed(/^ready 1$/m);
  const { stdout } = await jitsight(['ps']);
  service.pid = Number(stdout.match(/^\d+/gm).find((pid) => parentOf(pid) === service.process.pid));
  for (const seconds of [0.2, 0.5]) {
    await assertHoldsWork((await service.record(t, { seconds })).file, seconds);
  }
  const left = fs.readdirSync(`/proc/${service.pid}/root/tmp`);
  assert.deepEqual(
    left.filter((name) => /jitsight|attach_pid/.test(name)),
    [],
  );
  await service.finishUnharmed();
});
