// Perf events by name, and JXPerf's option strings.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { measured, serveEvents } from './support/events.js';
import {
  agent, assertNear, compat, defaultJdk, inRotation, java, jitsight, ordinaryUser, record, reportJson,
  reportStacks, run, scratch, start, testOnJdks, warningCodes, weight,
} from './support/index.js';

const { stdout: doctor } = await jitsight(['doctor']);
const usable = /^ {2}named events +yes +([^]*?)\n {2}\S/m.exec(doctor)?.[1].split(/[,\s]+/) ?? [];
const needing = (name) => ({ skip: !usable.includes(name) && `${name} cannot be sampled here` });
const paranoid = Number(fs.readFileSync('/proc/sys/kernel/perf_event_paranoid', 'utf8'));

async function assertFaults(t, file, event, output) {
  const { much, little } = measured(output);
  const { period } = (await reportJson(file)).events[event];
  const stacks = await reportStacks(file, '-e', event);
  const [inMuch, inLittle] = ['Events.touchMuch', 'Events.touchLittle'].map((frame) => period * weight(stacks, frame));
  t.diagnostic(`${event}: ${inMuch} and ${inLittle}; the kernel counted ${much} and ${little}`);
  assertNear(inMuch / (inMuch + inLittle), much / (much + little), 0.05, 'the share of touchMuch');
  assertNear((inMuch + inLittle) / (much + little), 1, 0.15, "the faults, over the kernel's count");
}

testOnJdks(inRotation(2), 'several perf events at once give the stacks that fault', async (t, jdk) => {
  if (!usable.includes('page-faults')) return t.skip('perf events are denied');
  const events = 'Page_Faults,minor-faults:u:precise=0@1,cpu';
  const { file, status, stdout, stderr } = await record(['-e', events], java(jdk, 'Events', 'faults'));
  assert.equal(status, 0, stderr);
  await assertFaults(t, file, 'page-faults', stdout);
  // So many signals would stall the thread, so its period is stretched.
  await assertFaults(t, file, 'minor-faults:u:precise=0', stdout);
});

test('context-switches gives the stacks that sleep', needing('context-switches'), async () => {
  const { file } = await record(['-e', 'context-switches@1'], java(defaultJdk, 'Events', 'switches'));
  const stacks = await reportStacks(file);
  const [much, little] = ['Events.sleepMuch', 'Events.sleepLittle'].map((frame) => weight(stacks, frame));
  assertNear(much / (much + little), 0.75, 0.07, 'the share of sleepMuch');
  assert.ok(much + little >= 400 && much + little < 1600, `800 sleeps have ${much + little} samples`);
});

const mayDeny = paranoid === 2 && (ordinaryUser || !usable.includes('context-switches'));
test('context-switches says so where the kernel is denied', { skip: !mayDeny && 'nobody is denied it' }, async () => {
  const { status, stderr } = await record(['-e', 'context-switches'], ['true'], { user: ordinaryUser });
  assert.notEqual(status, 0);
  assert.match(stderr, /^jitsight: .*sampling the kernel is denied.*paranoid=1.*-e wall.*page-faults.*\n$/);
});

test('cycles and instructions find the work', needing('cycles'), async () => {
  const { file } = await record(['-e', 'cycles@1000003,instructions'], java(defaultJdk, 'Events', 'alloc'));
  for (const event of ['cycles', 'instructions']) {
    const stacks = await reportStacks(file, '-e', event, '--thread', 'main');
    assert.ok(weight(stacks, 'Events.allocate') > 0.3 * weight(stacks), event);
  }
});

test('a missing counter gets one message, which names what works', {
  skip: (usable.includes('cache-misses') || usable.length === 0) && 'it is not missing here',
}, async () => {
  const { status, stderr } = await record(['-e', 'cpu,cache-misses:precise=2@1000'], ['echo', 'ran']);
  assert.notEqual(status, 0);
  assert.match(stderr, /^jitsight: this machine has no counter for 'cache-misses:precise=2'.*-e objects.*page-faults.*\n$/);
});

/** Runs a JVM with the agent, and reads the file that it leaves. */
async function withOptions(options, ...words) {
  const cwd = scratch();
  const result = await run(java(defaultJdk, `-agentpath:${agent}=${options}`, ...words), { cwd });
  assert.equal(result.status, 0, result.stderr);
  return { ...result, file: path.join(cwd, 'jitsight.data') };
}

test("JXPerf's Generic and Heap record with no preload", needing('page-faults'), async (t) => {
  const generic = await withOptions('Generic::page-faults:precise=0@11', 'Events', 'faults');
  await assertFaults(t, generic.file, 'page-faults:precise=0', generic.stdout);
  const { alloc } = (await reportJson((await withOptions('heap', 'Events', 'alloc')).file)).events;
  assert.equal(alloc.period, 1 << 20);
  assert.equal(alloc.sites[0].frame.method, 'Events.small');
});

const canWatch = { skip: !/^ {2}watchpoints +yes/m.test(doctor) && 'there are no watchpoints here' };

test("JXPerf's SilentStore takes doubles within 1% for equal, and says what it samples with", canWatch, async () => {
  const drift = ['-XX:CompileCommand=dontinline,Drift::*', 'Drift'];
  const fractionIn = async (file, method) =>
    (await reportJson(file, '--include', `Drift.${method}`)).events['silent-store'].fraction;
  const { file, stderr } = await withOptions('SilentStore::NO_SUCH_EVENT:ALL_STORES:precise=2@100000', ...drift);
  assert.match(stderr, /^jitsight: .*'NO_SUCH_EVENT:ALL_STORES:precise=2'.*look-ahead.*\n$/);
  assert.ok(warningCodes(await reportJson(file)).includes('counter-replaced'));
  assert.ok(await fractionIn(file, 'creepDoubles') > 0.9);
  assert.ok(await fractionIn(file, 'creepFloats') > 0.9);
  assert.ok(await fractionIn(file, 'leapDoubles') < 0.1);
  assert.ok(await fractionIn(file, 'creepLongs') < 0.1);
  const exact = await withOptions('event=silent-store@1ms', ...drift);
  assert.ok(await fractionIn(exact.file, 'creepDoubles') < 0.1);
});

test("JXPerf's other modes record their events", canWatch, async () => {
  const [loads, stores] = ['LOADS', 'STORES'].map((kind) => `MEM_UOPS_RETIRED:ALL_${kind}:precise=2@100000`);
  const misses = 'MEM_LOAD_UOPS_RETIRED:L1_MISS:precise=2@100000';
  for (const [options, events] of [
    [`DeadStore::${stores}`, ['dead-store']],
    [`SilentLoad::${loads}`, ['redundant-load']],
    [`ReuseDistance::${loads},ReuseDistance::${stores}`, ['reuse']],
    [`DataCentric::${misses}`, ['objects', 'alloc']],
    [`Numa::${misses}`, ['numa']],
    ['AllocTimes', ['alloc']],
  ]) {
    const { file } = await withOptions(options, 'Events');
    assert.deepEqual(Object.keys((await reportJson(file)).events), events, options);
  }
});

test('run_attach.sh records the mode in MODE', async (t) => {
  const program = await serveEvents(t, defaultJdk, 'Events');
  const cwd = scratch();
  const script = start(t, [compat('run_attach.sh'), '600', `${program.process.pid}`], { cwd, env: { MODE: 'Heap' } });
  await script.printed(/recording process/);
  await program.run('alloc');
  await program.process.finish();
  assert.equal((await script.ended).status, 0);
  assert.equal((await reportJson(path.join(cwd, 'jitsight.data'))).events.alloc.sites[0].frame.method, 'Events.small');
});

test("JXPerf's suffixes start and stop a recording in a running JVM", async (t) => {
  const program = await serveEvents(t, defaultJdk, 'Events');
  const file = path.join(scratch(), 'test.data');
  const jcmd = path.join(defaultJdk.home, 'bin/jcmd');
  const load = (options) => run([jcmd, `${program.process.pid}`, 'JVMTI.agent_load', agent, `"${options}"`]);
  await load(`Heaps,file=${file}`);
  await program.run('alloc');
  await load('Heapp');
  assert.ok((await reportJson(file)).recordings[0].finished);
  assert.equal((await reportJson(file)).events.alloc.sites[0].frame.method, 'Events.small');
});
