// JVMs in containers: from the host, from inside, and from a sidecar.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  assertHoldsWork, binary, defaultJdk, full, inRotation, isRoot, jitsight, lackOfWatchpoints, nativeHelper,
  ordinaryUser, reportJson, reportStacks, run, scratch, start, succeed, testClassPath, testOnJdks,
  until, weight,
} from './support/index.js';
import {
  asConfinedRoot, asUser, filter, lackOfContainers, rootless, startContainer,
} from './support/containers.js';
import { mapPath, tidyMap } from './support/perf.js';

/** @import { TestContext } from 'node:test' */
/** @import { Container } from './support/containers.js' */
/** @typedef {Awaited<ReturnType<typeof startContainer>>} Contained */

const newFile = () => path.join(scratch(), 'test.data');

/**
 * @param {string} title
 * @param {Omit<Container, 'jdk'>} container
 * @param {(t: TestContext, service: Contained) => Promise<unknown>} body
 */
function testContainer(title, container, body) {
  const lack = !isRoot && container.uid && 'only root can map a second user';
  testOnJdks(inRotation(1), title, async (t, jdk) => {
    const skip = lack || lackOfContainers(container.owner);
    if (skip) return t.skip(skip);
    const service = await startContainer(t, { jdk, ...container });
    const mounts = () => fs.readFileSync(`/proc/${service.pid}/mountinfo`, 'utf8');
    const before = mounts();
    await body(t, service);
    if (!container.tmp?.startsWith('ro')) assert.equal(mounts(), before);
    const isTheJvms = (/** @type {string} */ name) => /^(hsperfdata_|\.java_pid)/.test(name);
    assert.deepEqual(fs.readdirSync(`${service.root}/tmp`).filter((name) => !isTheJvms(name)), []);
    await service.finishUnharmed();
  });
}

/** @param {Contained} service */
function agentIn(service) {
  const files = fs.readFileSync(`/proc/${service.pid}/maps`, 'utf8').match(/\/.*libjitsight.*/g);
  assert.equal(new Set(files).size, 1);
  return files?.[0] ?? '';
}

/** @type {[string, Omit<Container, 'jdk'>, typeof ordinaryUser][]} */
const setups = [
  ['root, and a JVM of another user', { uid: 1000 }, undefined],
  ['root, and mapped ids in a chroot', { ...rootless, uid: 1000, chroot: true }, undefined],
  ['an ordinary user, and a rootless container', rootless, ordinaryUser],
  ['an ordinary user, and a subordinate id', { ...rootless, uid: 1000 }, ordinaryUser],
];

for (const [who, container, user] of setups) {
  // The tests further down have a plain /tmp.
  for (const tmp of full || container.chroot ? ['rw', 'noexec'] : ['noexec']) {
    testContainer(`${who}: /tmp is ${tmp}`, { ...container, tmp }, async (t, service) => {
      const { file } = await service.record(t, { user, seconds: 0.2 });
      await assertHoldsWork(file, 0.2);
      assert.equal(fs.statSync(file).uid, user?.uid ?? process.geteuid?.());
      assert.match(agentIn(service), /\(deleted\)$/);

      // The second time, the agent is there but its file is not.
      const detached = newFile();
      await succeed([binary, 'record', '--detach', '-p', `${service.pid}`, '-o', detached], { user });
      await service.obey('work 0.1');
      const status = await succeed([binary, 'status', '-f', 'json', '-p', `${service.pid}`], { user });
      assert.equal(JSON.parse(status.stdout).recording.file, detached);
      const { stderr } = await succeed([binary, 'stop', '-p', `${service.pid}`], { user });
      assert.ok(stderr.includes(` ${detached}`), stderr);
      await assertHoldsWork(detached, 0.1);
      agentIn(service);
    });
  }
}

for (const [who, container, user] of [setups[0], setups[isRoot ? 3 : 2]]) {
  testContainer(`${who}: verify and perf map`, container, async (t, service) => {
    const { pid } = service;
    tidyMap(t, pid);
    await succeed([binary, 'perf', 'map', '--once', '-p', `${pid}`], { user });
    const inner = `${service.root}/tmp/perf-1.map`;
    for (const map of [mapPath(pid), inner]) assert.match(fs.readFileSync(map, 'utf8'), /Interpreter/);
    fs.rmSync(inner);

    const verify = [binary, 'verify', '-p', `${pid}`, '-d', '0.5', '-f', 'json', 'Split.spin'];
    const { methods } = JSON.parse((await succeed(verify, { user })).stdout);
    assert.deepEqual(methods.map((/** @type {any} */ { method }) => method), ['Split.spin']);
  });

  const wasteful = { ...container, words: ['Wasteful'] };
  testContainer(`${who}: -e waste finds silent stores`, wasteful, async (t, service) => {
    const lack = lackOfWatchpoints();
    if (lack) return t.skip(lack);
    const flags = ['-e', 'waste', '-i', '1ms', '--sampler', 'look-ahead'];
    const { file } = await service.record(t, { user, flags, seconds: 0.4 });
    const { fraction, verdicts, findings } = (await reportJson(file)).events['silent-store'];
    assert.ok(verdicts >= 30 && fraction > 0.9, `${fraction} of ${verdicts} verdicts`);
    assert.equal(findings[0].second.at(-1).method, 'Wasteful.refill');
  });
}

testContainer('a detached recording rotates on the host', setups[0][1], async (_, service) => {
  const [folder, pid] = [scratch(), `${service.pid}`];
  await succeed([binary, 'record', '--detach', '--rotate', '1s', '-p', pid, '-o', `${folder}/a.data`]);
  await until('a second file', () => fs.readdirSync(folder).length >= 2);
  const isHostFolder = (/** @type {string} */ fd) => {
    const file = fs.statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false });
    return file?.isDirectory() && file.dev === fs.statSync(folder).dev;
  };
  assert.deepEqual(fs.readdirSync(`/proc/${pid}/fd`).filter(isHostFolder), []);
  await succeed([binary, 'stop', '-p', pid]);
  const [first] = fs.readdirSync(folder).sort();
  assert.ok(weight(await reportStacks(path.join(folder, first)), 'Service.serve') > 0);
});

const withVarTmp = { ...rootless, tmp: 'noexec', setup: 'mkdir -p var/tmp; mount -t tmpfs v var/tmp' };
testContainer('another temporary folder is tried before a mount', withVarTmp, async (t, service) => {
  await service.record(t, { seconds: 0 });
  assert.match(agentIn(service), /^\/var\/tmp\//);
  assert.deepEqual(fs.readdirSync(`${service.root}/var/tmp`), []);
});

const twin = path.join(fs.mkdtempSync('/var/tmp/jitsight-test-'), 'libtwin.so');
process.on('exit', () => fs.rmSync(path.dirname(twin), { recursive: true }));
const withTwin = { setup: `install -D ${nativeHelper('libspin_in_container.so')} .${twin}` };
testContainer("native names are those of the container's library", withTwin, async (t, service) => {
  fs.copyFileSync(nativeHelper('libspin_on_host.so'), twin);
  const file = newFile();
  await succeed([binary, 'record', '--detach', '-p', `${service.pid}`, '-o', file]);
  await service.obey(`load ${twin}`);
  await succeed([binary, 'stop', '-p', `${service.pid}`]);
  const stacks = await reportStacks(file);
  assert.ok(weight(stacks, 'spin_in_container') >= 10, JSON.stringify(stacks));
  assert.ok(stacks.some(({ frames }) => frames.some((frame) => /^Java_.*_load0?$/.test(frame))));
  assert.equal(weight(stacks, 'spin_on_host'), 0);
});

const name = `shop-${process.pid}`;
const jar = path.join(scratch(), `${name}.jar`);
const jarTool = path.join(defaultJdk.home, 'bin/jar');
await succeed([jarTool, 'cfe', jar, 'Service', '-C', testClassPath(), '.']);
const named = {
  ...rootless,
  withInit: true,
  uid: isRoot ? 1000 : undefined,
  setup: `cp ${jar} app`,
  words: ['-jar', `${name}.jar`],
};
testContainer('ps gives both pids, and -p takes the name', named, async (t, service) => {
  const options = { user: ordinaryUser };
  const rows = (await succeed([binary, 'ps'], options)).stdout.split('\n').map((r) => r.split(/ {2,}/));
  assert.deepEqual(rows[0], ['PID', 'USER', 'JDK', 'STATE', 'NAME', 'CONTAINER']);
  const [, , version, state, main, container] = rows.find(([pid]) => pid === `${service.pid}`) ?? [];
  assert.match(version, /^\d/);
  assert.deepEqual([state, main], ['ready', `${name}.jar`]);
  assert.match(container, new RegExp(`^pid ${service.innerPid}( in [0-9a-f]{12})?$`));
  const { stderr } = await succeed([binary, 'record', '-p', name, '-d', '20ms', '-o', newFile()], options);
  assert.ok(stderr.includes(`process ${service.pid} `), stderr);
});

testContainer('with no writable /tmp, the refusal has a remedy', { tmp: 'ro' }, async (t, service) => {
  assert.equal((await service.listed()).state, 'no /tmp');
  const { status, stderr } = await jitsight(['record', '-p', service.pid, '-o', newFile()]);
  assert.equal(status, 1);
  assert.match(stderr, /cannot write to its \/tmp.*Read-only file system/);
  const remedy = /root can run '(mount .*)'/.exec(stderr)?.[1];
  assert.ok(remedy, stderr);
  if (!isRoot) return;
  await succeed(remedy.split(' '));
  await assertHoldsWork((await service.record(t)).file, 0.3);
});

/**
 * Records through a pipe, as `kubectl exec ... >FILE` would.
 * @param {TestContext} t
 * @param {Contained} service
 * @param {string[]} command The words that run jitsight.
 */
async function recordBeside(t, service, command) {
  const listed = await succeed([...command, 'ps']);
  assert.match(listed.stdout, new RegExp(`^${service.innerPid} .* ready +Service`, 'm'));
  const file = newFile();
  fs.writeFileSync(file, '');
  fs.chmodSync(file, 0o666);
  const record = [...command, 'record', '-p', 'Service', '-o', '/proc/self/fd/1'];
  const recorder = start(t, ['sh', '-c', 'exec "$@" >"$0"', file, ...record]);
  await recorder.printed(/recording process/);
  await service.obey('work 0.3');
  assert.match((await succeed([...command, 'status', '-p', 'Service'])).stdout, /^recording +cpu/m);
  await succeed([...command, 'stop', '-p', `${service.innerPid}`]);
  assert.equal((await recorder.ended).status, 0, recorder.stderr);
  await assertHoldsWork(file, 0.3);
  return { file, stderr: recorder.stderr };
}

/** @param {Contained} service @param {string[]} namespaces */
const enter = (service, ...namespaces) => [
  ...['nsenter', '-t', `${service.pid}`, ...namespaces],
  ...(isRoot ? [] : ['--user', '--preserve-credentials']),
];

for (const withInit of [false, true]) {
  const uid = withInit && isRoot ? 1000 : undefined;
  const container = { withInit, uid, filtered: true, withJitsight: true, tmp: 'noexec' };
  const title = `from inside, under seccomp, with the JVM ${withInit ? 'below' : 'as'} process 1`;
  testContainer(title, container, async (t, service) => {
    const command = [
      ...enter(service, '--pid', '--mount', '--net'),
      ...filter,
      ...(uid ? asUser(uid) : asConfinedRoot),
      '/opt/jitsight/bin/jitsight',
    ];
    const { file, stderr } = await recordBeside(t, service, command);
    assert.match(stderr, /CPU timers/);
    assert.equal((await reportJson(file)).events.cpu.sampler, 'cpu-timer');
    const waste = await run([...command, 'record', '-p', 'Service', '-e', 'waste', '-o', '/dev/null']);
    assert.equal(waste.status, 1);
    assert.match(waste.stderr, /seccomp/);
  });
}

/** It shares the pid namespace and nothing else. @param {Contained} service @param {string[]} user */
const sidecar = (service, user) => [
  ...enter(service, '--pid'),
  ...['unshare', '--mount-proc', '--net', nativeHelper('deny_perf'), ...filter.slice(1)],
  ...[...user, binary],
];

// Under -Xcheck:jni the agent may not handle SIGSEGV, and has the kernel read memory for it.
const checked = { filtered: true, words: ['-Xcheck:jni', 'Service'] };
testContainer('stacks are walked where process_vm_readv is denied', checked, async (t, service) => {
  await assertHoldsWork((await service.record(t)).file, 0.3);
});

const pod = { uid: 1000, filtered: true };
testContainer("a sidecar's root needs no CAP_SYS_PTRACE", pod, async (t, service) => {
  await recordBeside(t, service, sidecar(service, asConfinedRoot));
});

const noexecPod = { ...pod, tmp: 'noexec' };
testContainer("past a noexec /tmp, a sidecar needs the JVM's user", noexecPod, async (t, service) => {
  const refused = await run([...sidecar(service, asConfinedRoot), 'record', '-p', '1', '-o', newFile()]);
  assert.equal(refused.status, 1);
  assert.match(refused.stderr, /mounted noexec.*as the JVM's user/);
  await recordBeside(t, service, sidecar(service, asUser(1000)));
  assert.match(agentIn(service), /^\/memfd:/);
});
