// No signal of ours ends a system call early, and time in the kernel is recorded all the same.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import {
  assertNear, binary, defaultJdk, full, inRotation, isRoot, java, nativeHelper, ordinaryUser, record,
  reportJson, reportStacks, testOnJdks, warningCodes, weight,
} from './support/index.js';
import { callingSystem, numbersIn } from './support/undisturbed.js';

const needsKernel = { skip: !/kernel frames +yes/.test(spawnSync(binary, ['doctor'], { encoding: 'utf8' }).stdout) && 'the kernel may not be sampled' };
const asOldKernel = ['setarch', '--uname-2.6'];

async function recordUnharmed(events, command, leastCalls, options) {
  const result = await record(['-e', events], command, options);
  assert.equal(result.status, 0, result.stderr);
  const [early, calls] = numbersIn(result.stdout, /(\d+) of (\d+) calls ended early/);
  assert.equal(early, 0, `of ${calls} calls`);
  assert.ok(calls >= leastCalls, `only ${calls} calls`);
  return result;
}

async function assertWaitOfOneSecond(file) {
  const seconds = 0.005 * weight(await reportStacks(file, '-e', 'wall'), 'Undisturbed.waitOneSecond');
  assertNear(seconds, 1, 0.1, 'a wait of 1 s');
}

// /proc counts the kernel's ticks. 300 of them give the share a standard error of 0.02.
const exchanged = full ? 1_000_000 : 450_000;

async function assertExchange(t, jdk, events, options) {
  const { file, stdout } = await recordUnharmed(events, callingSystem(jdk, 'exchange', exchanged), exchanged, options);
  const report = await reportJson(file, '--thread', 'caller-*');
  if (report.events.cpu) {
    const ticks = [...stdout.matchAll(/^ticks (\d+) (\d+)$/gm)];
    const [user, kernel] = [1, 2].map((column) => ticks.reduce((sum, row) => sum + Number(row[column]), 0));
    t.diagnostic(`kernel ${report.events.cpu.split.kernel.toFixed(3)}, by /proc ${(kernel / (user + kernel)).toFixed(3)}`);
    assertNear(report.events.cpu.split.kernel, kernel / (user + kernel), 0.1, "the kernel's share");
  }
  await assertWaitOfOneSecond(file);
}

for (const [who, user] of [['as root', undefined], ['as an ordinary user', ordinaryUser]]) {
  testOnJdks([8, 17, 25], `no call ends early under cpu, wall and waste, ${who}`, (t, jdk) =>
    who === 'as root' && !isRoot ? t.skip('needs root') : assertExchange(t, jdk, 'cpu@1ms,wall@5ms,waste', { user }),
  );
}

// /proc is no judge here. It books a tick that was held off until a call returned as user time, and
// a timer books it as the call's. In `exchange` those are a tenth of all ticks.
test('nor where perf events are denied', async () => {
  const denied = (name, amount) => [nativeHelper('deny_perf'), ...callingSystem(defaultJdk, name, amount)];
  const exchange = await recordUnharmed('cpu@1ms,wall@5ms', denied('exchange', exchanged), exchanged);
  await assertWaitOfOneSecond(exchange.file);

  const { file, stdout } = await recordUnharmed('cpu@1ms', denied('zeros', 2), 100);
  const { cpu } = (await reportJson(file, '--thread', 'main')).events;
  const [seconds] = numbersIn(stdout, /kernel ([\d.]+)/);
  assertNear(0.001 * cpu.samples * cpu.split.kernel, seconds, 0.18, 'the seconds in the kernel');
});

test('nor under perf events that count in the kernel', needsKernel, async (t) => {
  const events = 'context-switches@3,page-faults@1,cpu-clock@500k';
  if (/before Linux 6.11/.test((await record(['-e', events], ['true'])).stderr)) return t.skip('needs Linux 6.11');
  const { file } = await recordUnharmed(events, callingSystem(defaultJdk, 'exchange', 100_000), 100_000);
  // Each of its rounds sleeps at least once, in nanosleep.
  const switches = await reportStacks(file, '-e', 'context-switches', '--include', 'Undisturbed.ask');
  assert.ok(3 * weight(switches, 'schedule') > 0.5 * 100_000 / 18, `${weight(switches)} samples`);
});

test('a long call has its time, its callers and its kernel frames', needsKernel, async () => {
  const { file, stdout } = await recordUnharmed('cpu@2ms', callingSystem(defaultJdk, 'zeros', 2), 100);
  const stacks = await reportStacks(file);
  const [seconds] = numbersIn(stdout, /kernel ([\d.]+)/);
  const inKernel = stacks.filter(({ frames }) => frames.includes('Undisturbed.inKernel'));
  // Each of the 20 to 40 phases can gain or lose one tick of the kernel, of 10 ms at most.
  assertNear(0.002 * weight(inKernel), seconds, 0.18, 'the seconds in the call');
  assert.ok(weight(inKernel, 'vfs_read') > 0.85 * weight(inKernel), JSON.stringify(inKernel));
  assert.equal(weight(stacks.filter(({ frames }) => frames.includes('Undisturbed.inJava')), 'vfs_read'), 0);
});

test('a kernel whose timers would interrupt gets none there, and its time is still counted', async () => {
  const { file, stdout } = await recordUnharmed('cpu@2ms,wall@5ms', [...asOldKernel, ...callingSystem(defaultJdk, 'zeros', 2)], 100);
  const report = await reportJson(file, '--thread', 'main');
  const [seconds] = numbersIn(stdout, /kernel ([\d.]+)/);
  assertNear(0.002 * report.events.cpu.samples * report.events.cpu.split.kernel, seconds, 0.18, 'the seconds in the kernel');
  assert.ok(warningCodes(report).includes('kernel-time-unplaced'));

  const refused = spawnSync('setarch', ['--uname-2.6', binary, 'record', '-e', 'context-switches', '--', 'echo', 'ran'], { encoding: 'utf8' });
  assert.deepEqual([refused.status, refused.stdout], [1, '']);
  assert.match(refused.stderr, /before Linux 6\.11 .* system calls short/);
});

test("a sleeper's native frames are whole, though the kernel does not tell its frame pointer", async () => {
  const { file } = await recordUnharmed('wall@5ms', callingSystem(defaultJdk, 'exchange', 1), 1);
  const [heaviest] = (await reportStacks(file, '--thread', 'waiter')).sort((a, b) => b.weight - a.weight);
  assert.match(heaviest.frames.join(';'), /;Undisturbed\.waitOneSecond;Undisturbed\.nap;Java_Undisturbed_nap;[^;]*poll$/);
});

testOnJdks(inRotation(2, [17, 21, 25, 26, 27]), 'threads that live for 5 ms get their share', async (t, jdk) => {
  const { file, stdout } = await record(['-e', 'cpu,wall@10ms'], java(jdk, 'Undisturbed', 'short-threads', 400));
  const [cpu, wall] = numbersIn(stdout, /cpu ([\d.]+) wall ([\d.]+)/);
  for (const [event, seconds] of Object.entries({ cpu, wall })) {
    const sampled = 0.01 * weight(await reportStacks(file, '-e', event), 'Undisturbed.shortLife');
    assertNear(sampled / seconds, 1, 0.2, `the ${event} time that was sampled, over the true one`);
  }
});
