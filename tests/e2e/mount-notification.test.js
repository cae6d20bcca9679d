// HotSpot's notification of JVMTI at each mount of a virtual thread, read from the JVM's memory.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { javaWithApi } from './support/java-api.js';
import {
  Service, agent, binary, inRotation, java, jitsight, reportStacks, scratch, start, succeed,
  testOnJdks, weight,
} from './support/index.js';

const versions = [21, 25, 26, 27];

function isNotifying(pid) {
  const maps = fs.readFileSync(`/proc/${pid}/maps`, 'utf8');
  // The agent maps the file too while it reads its symbols, but in one piece.
  const [, base, library] = /^([0-9a-f]+)-\S+ \S+ 0+ .* (\S+\/libjvm\.so)\n\S+ \S+ 0*[1-9a-f]\w* .* \2$/m.exec(maps);
  const symbols = execFileSync('nm', [library], { encoding: 'utf8', maxBuffer: 1 << 26 });
  const [, offset] = /^([0-9a-f]+) b \w+_notify_jvmti_eventsE$/m.exec(symbols);
  const memory = fs.openSync(`/proc/${pid}/mem`, 'r'), flag = Buffer.alloc(1);
  fs.readSync(memory, flag, 0, 1, BigInt(`0x${base}`) + BigInt(`0x${offset}`));
  fs.closeSync(memory);
  return flag[0] !== 0;
}

testOnJdks(versions, 'it stays off during and after an attach, until an event says that it needs it', async (t, jdk) => {
  const { pid } = start(t, java(jdk, 'Yielding', 600));
  const cwd = scratch();
  const attach = (...flags) => succeed([binary, 'record', '-p', `${pid}`, ...flags], { cwd });
  const { stderr } = await attach('--detach', '-e', 'cpu,wall,waste,page-faults');
  assert.doesNotMatch(stderr, /virtual threads/);
  assert.equal(isNotifying(pid), false);
  await succeed([binary, 'stop', '-p', `${pid}`]);
  await attach('-d', '0.5', '-i', '1ms');
  assert.ok(weight(await reportStacks(path.join(cwd, 'jitsight.data')), 'Yielding.yieldOften') > 0);
  t.after(() => fs.rmSync(`/tmp/perf-${pid}.map`, { force: true }));
  await succeed([binary, 'perf', 'map', '--once', '-p', `${pid}`]);
  assert.equal(isNotifying(pid), false);

  assert.match((await attach('-d', '0.5', '-e', 'alloc@16k,lock')).stderr, /alloc needs all of JVMTI, so virtual threads switch more slowly/);
  assert.equal(isNotifying(pid), true);
  assert.ok(weight(await reportStacks(path.join(cwd, 'jitsight.data'), '-e', 'alloc'), 'Yielding.yieldOften') > 0);
  assert.doesNotMatch((await attach('-d', '0.1', '-e', 'lock')).stderr, /virtual threads/);
});

testOnJdks([21, ...inRotation(1, versions.slice(1))], 'it stays off in a JVM that is launched', async (t, jdk) => {
  const file = path.join(scratch(), 'test.data');
  for (const how of [{ under: [binary, 'record', '-o', file, '--'] }, { flags: [`-agentpath:${agent}=file=${file}`] }]) {
    const service = await Service.start(t, { jdk, ...how });
    assert.equal(isNotifying(service.pid), false);
    assert.equal((await jitsight(['stop', '-p', service.pid])).status, 0);
    assert.equal(isNotifying(service.pid), false);
    await service.finishUnharmed();
  }
});

testOnJdks([21, ...inRotation(1, versions.slice(1))], 'and in one that records itself, with spans', async (t, jdk) => {
  const file = path.join(scratch(), 'test.data');
  const program = start(t, [...javaWithApi(jdk, 'tests/programs/api/OnVirtualThread.java'), file]);
  await program.printed(/^stopped$/m);
  assert.equal(isNotifying(program.pid), false);
  assert.equal((await program.finish()).status, 0);
  const [inSpan, all] = [await reportStacks(file, '--span', 'request'), await reportStacks(file)];
  assert.ok(weight(all, 'OnVirtualThread.work') > 100);
  assert.equal(weight(inSpan, 'OnVirtualThread.work'), weight(all, 'OnVirtualThread.work'));
});

testOnJdks([25], 'a stripped JVM is recorded, after a word on the cost', async (t, jdk) => {
  const folder = scratch();
  // The launcher and the JVM find the JDK by their own true paths, so only those are copied.
  await succeed(['cp', '-rs', `${jdk.home}/.`, folder]);
  for (const file of ['bin/java', 'lib/libjli.so', 'lib/server/libjvm.so']) {
    fs.rmSync(path.join(folder, file));
    await succeed(['strip', '-o', path.join(folder, file), path.join(jdk.home, file)]);
  }
  const service = await Service.start(t, { jdk: { ...jdk, java: path.join(folder, 'bin/java') } });
  const { file, stderr } = await service.record(t);
  assert.match(stderr, /stripped.*virtual threads switch more slowly[^]*recording process/);
  assert.ok(weight(await reportStacks(file), 'Split.work') > 0);
  await service.finishUnharmed();
});
