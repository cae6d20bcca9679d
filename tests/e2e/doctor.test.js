// What doctor says is compared with what recording then does.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  Service, binary, defaultJdk, java, jitsight, nativeHelper, ordinaryUser, record, reportJson, start,
  succeed,
} from './support/index.js';

/** By subject. A later section's answer replaces an earlier one's. */
function answers(text) {
  const rows = [...text.matchAll(/^ {2}(\w[a-z ]*?) +(yes|no|unknown) /gm)];
  return Object.fromEntries(rows.map(([, subject, answer]) => [subject, answer]));
}

test('its answers for an ordinary user are what a recording finds', async () => {
  const user = ordinaryUser;
  const said = answers((await succeed([binary, 'doctor'], { user })).stdout);
  const subjects = ['perf events', 'kernel frames', 'counters', 'named events', 'pmu sampler', 'watchpoints', 'attach'];
  assert.deepEqual(Object.keys(said), subjects);

  const cpu = await record(['-i', '1ms'], java(defaultJdk, 'Stress', 'io', 1), { user });
  const { sampler, methods } = (await reportJson(cpu.file)).events.cpu;
  assert.equal(said['perf events'] === 'yes', sampler === 'cpu-clock');
  const hasKernelNames = methods.some(({ method, kinds }) => kinds.kernel && method[0] !== '[');
  assert.equal(said['kernel frames'] === 'yes', hasKernelNames);

  const waste = await record(['-e', 'waste'], java(defaultJdk, 'WasteCases', 'fields', 0.1), { user });
  assert.equal(said.watchpoints === 'yes', waste.status === 0);
});

test('where perf events are denied, each lack has a fix', async () => {
  const { stdout } = await succeed([nativeHelper('deny_perf'), binary, 'doctor']);
  const said = answers(stdout);
  assert.deepEqual(
    [said['perf events'], said['kernel frames'], said.counters, said.watchpoints],
    ['no', 'no', 'unknown', 'no'],
  );
  assert.ok(stdout.match(/fix: .*seccomp/g).length >= 4, stdout);
});

test('-p leaves a JVM undisturbed, and says that it can be attached to', async (t) => {
  const service = await Service.start(t);
  const { stdout } = await succeed([binary, 'doctor', '-p', `${service.pid}`]);
  assert.equal(answers(stdout.split(`Process ${service.pid}:`)[1]).attach, 'yes');
  await service.finishUnharmed();
});

test("-p reports the JVM's own obstacles, not jitsight's", async (t) => {
  const service = await Service.start(t, {
    flags: ['-XX:+DisableAttachMechanism'],
    under: [nativeHelper('deny_perf')],
  });
  const { stdout } = await succeed([binary, 'doctor', '-p', `${service.pid}`]);
  assert.equal(answers(stdout).attach, 'no');
  assert.match(stdout, /DisableAttachMechanism/);
  assert.notEqual(answers(stdout).watchpoints, 'yes');
  await service.finishUnharmed();
});

test('-p names a process that is no JVM, and refuses one that does not exist', async (t) => {
  const { pid } = start(t, ['sleep', '60']);
  assert.match((await jitsight(['doctor', '-p', pid])).stdout, /attach +no +no JVM/);
  const { status, stderr } = await jitsight(['doctor', '-p', 2 ** 22 + 1]);
  assert.equal(status, 1);
  assert.match(stderr, /jitsight ps/);
});
