// Programs whose costly objects are known by construction: see ObjectCases.java.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  agent, binary, defaultJdk, full, inRotation, java, jitsight, lineOf, nativeHelper, programsFolder,
  record, reportJson, reportStacks, scenarios, scratch, succeed, testOnJdks, testWithWatchpoints, weight,
} from './support/index.js';

const samplingAllocations = [11, 17, 21, 25, 26, 27];
const line = (/** @type {string} */ mark) => lineOf('ObjectCases', `// ${mark}`);
const zgc = ['-XX:+UnlockExperimentalVMOptions', '-XX:+UseZGC'];

/**
 * With look-ahead also where there are counters, and otherwise at the default settings.
 * @param {string} events
 * @param {string[]} command
 */
async function recorded(events, command) {
  const result = await record(['-e', events, '--sampler', 'look-ahead'], command);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return result;
}

/** @param {any} finding */
function outline({ class: type, field, site, first_blamed: first, second_blamed: second }) {
  return { type, field, site, first: first?.line, second: second.line };
}

const theChase = {
  type: 'ObjectCases$Node',
  field: 'next',
  site: 'inferred',
  first: line("the ring's nodes"),
  second: line('the chase'),
};

/** @type {Record<string, {flags: string[], versions?: number[], fullOnly?: boolean}>} */
const heaps = {
  G1: { flags: ['-XX:+UseG1GC'] },
  Parallel: { flags: ['-XX:+UseParallelGC'] },
  ZGC: { flags: zgc },
  'compact headers': { flags: ['-XX:+UseCompactObjectHeaders'], versions: [25, 26, 27] },
  'ZGC and compact headers': { flags: [...zgc, '-XX:+UseCompactObjectHeaders'], versions: [25, 26, 27], fullOnly: true },
  'plain references': { flags: ['-XX:-UseCompressedOops'], fullOnly: true },
  'a heap base': { flags: ['-XX:HeapBaseMinAddress=40g', '-XX:ObjectAlignmentInBytes=16'], fullOnly: true },
  Serial: { flags: ['-XX:+UseSerialGC'], fullOnly: true },
  Shenandoah: { flags: ['-XX:+UseShenandoahGC'], versions: [17, 21, 25, 26, 27], fullOnly: true },
};

for (const [name, { flags, versions = samplingAllocations, fullOnly }] of Object.entries(heaps)) {
  if (fullOnly && !full) continue;
  const title = `a chase with ${name} is blamed on its class, field and both lines`;
  testOnJdks(inRotation(1, versions), title, async (t, jdk) => {
    const { file } = await recorded('objects', java(jdk, '-Xmx1g', ...flags, 'ObjectCases', 'chase', 1));
    const { events, recordings } = await reportJson(file);
    const [top] = events.objects.findings;
    t.diagnostic(`${(100 * top.share).toFixed(1)}% of ${events.objects.samples} samples`);
    assert.deepEqual(outline(top), theChase);
    assert.equal(top.first.at(-1).line, theChase.first);
    assert.ok(recordings[0].gc_pauses >= 3);
  });
}

// With no young collection, which would sort them, they stay in the order of their making.
testWithWatchpoints(inRotation(1, samplingAllocations), 'nodes of two sites that lie mixed are told apart', async (t, jdk) => {
  const { file } = await recorded('objects', java(jdk, '-Xmx1g', '-Xmn600m', '-XX:+UseSerialGC', 'ObjectCases', 'mixed', 4));
  const [top] = (await reportJson(file, '--include', 'ObjectCases.follow')).events.objects.findings;
  t.diagnostic(`${(100 * top.share).toFixed(1)}% of the chase, where 40% of the nodes are that site's`);
  assert.deepEqual(outline(top), theChase);
});

const tiers = { 'compiled code': [], C1: ['-XX:TieredStopAtLevel=1'], 'the interpreter': ['-Xint'] };

for (const [tier, flags] of Object.entries(tiers)) {
  const title = `static and inherited fields and elements are named in ${tier}`;
  testWithWatchpoints(inRotation(tier === 'compiled code' ? 2 : 1), title, async (t, jdk) => {
    const { file } = await recorded('objects@500us,cpu@500us', java(jdk, '-Xmx256m', ...flags, 'ObjectCases', 'members', 0.7));
    const ticks = (await reportJson(file)).events.objects.counts['java-ticks'];
    assert.ok(ticks > 0.5 * 0.7 / 500e-6, `only ${ticks} ticks arrived beside those of cpu`);
    const walk = (await reportJson(file, '--include', 'ObjectCases.walk')).events.objects.findings[0];
    const site = jdk.version === 8 ? { site: 'unknown', first: undefined } : { site: 'observed', first: line('the walked array') };
    assert.deepEqual(outline(walk), { type: 'int[]', field: null, second: line('each step'), ...site });
    const { findings } = (await reportJson(file, '--include', 'ObjectCases.count')).events.objects;
    // Both are volatile and get the same work, so each has half of the time.
    for (const name of ['ObjectCases$Derived.inherited', 'static ObjectCases$Statics.counter']) {
      const found = findings.find((/** @type {any} */ f) => `${f.static ? 'static ' : ''}${f.class}.${f.field}` === name);
      assert.ok(found?.share > 0.15, `${name} has a share of ${found?.share ?? 0}`);
    }
  });
}

test('a clock goes on at once when its first tick merges with that of cpu', async () => {
  const preload = ['env', `LD_PRELOAD=${nativeHelper('libmerge_first_ticks.so')}`];
  const { file } = await recorded('objects@500us,cpu@500us', [...preload, ...java(defaultJdk, 'ObjectCases', 'padded', 0.25)]);
  const ticks = (await reportJson(file)).events.objects.counts['java-ticks'];
  assert.ok(ticks > 0.5 * 2 * 0.25 / 500e-6, `its two threads had ${ticks} ticks`);
});

testOnJdks(inRotation(1, samplingAllocations), 'the planted bloat ranks first, in every format', async (t, jdk) => {
  const { file } = await recorded('objects', java(jdk, '-Xmx512m', 'ObjectCases', 'bloat', 2));
  const { bloat: [top], metric, samples } = (await reportJson(file)).events.objects;
  assert.deepEqual([top.class, top.first_blamed.line], ['ObjectCases$Entry', line('the bloat')]);
  assert.ok(Math.abs(top.allocation_share - 1 / 3) < 0.12, `it made ${top.allocation_share} of the objects`);
  assert.equal(metric, 'stall time (estimated)');
  assert.equal(weight(await reportStacks(file)), samples);
  const costly = (await reportJson(file)).findings.filter(({ rule }) => rule === 'costly-object');
  assert.ok(costly.some(({ evidence }) => evidence.member === 'ObjectCases$Entry.amount'), JSON.stringify(costly));

  const { stdout } = await jitsight(['report', file, '--source', programsFolder]);
  assert.match(stdout, /of the stall time \(estimated\): ObjectCases\$Entry\.amount/);
  assert.match(stdout, /> +entries\[i\] = new Entry\(\)/);
  assert.match(stdout, /^Bloat.*\n.*\n.* ObjectCases\$Entry at ObjectCases\.bloat /m);
  assert.doesNotMatch(stdout, /miss/i);
});

test('the counter path names the object at the sampled address', async () => {
  const file = path.join(scratch(), 'test.data');
  const option = `-agentpath:${agent}=event=objects@100us,sampler=pmu,pmu-event=page-faults,file=${file}`;
  const flags = [option, '-Djdk.lang.Process.launchMechanism=FORK', '-Xmx64m'];
  await succeed(java(defaultJdk, ...flags, 'WasteCases', 'faults', 0.5));
  const found = (await reportJson(file, '--include', 'WasteCases.faults')).events.objects;
  assert.deepEqual([found.sampler, found.metric], ['pmu', 'page faults']);
  assert.match(found.findings[0].class, /^\w+\[\]$/);
  assert.equal(found.findings[0].second_blamed.file, 'WasteCases.java');
});

const hasCounters = /pmu sampler +yes /.test((await jitsight(['doctor'])).stdout);

test('with counters the metric is cache misses', { skip: !hasCounters && 'this machine has no precise counters' }, async () => {
  const { file } = await record(['-e', 'objects'], java(defaultJdk, '-Xmx1g', 'ObjectCases', 'chase', 3));
  const { metric, findings } = (await reportJson(file)).events.objects;
  assert.equal(metric, 'cache misses');
  assert.deepEqual(outline(findings[0]), theChase);
});

test('objects needs neither watchpoints nor perf events', async () => {
  const file = path.join(scratch(), 'test.data');
  const command = java(defaultJdk, '-Xmx256m', 'ObjectCases', 'members', 1);
  await succeed([nativeHelper('deny_perf'), binary, 'record', '-e', 'objects', '-o', file, '--', ...command]);
  const [top] = (await reportJson(file, '--include', 'ObjectCases.walk')).events.objects.findings;
  assert.deepEqual([top.class, top.first_blamed.line], ['int[]', line('the walked array')]);
});

const nodeList = '/sys/devices/system/node/online';
const hasOneNode = !fs.existsSync(nodeList) || /^\d+$/.test(fs.readFileSync(nodeList, 'utf8').trim());

test('on one node, numa says that there is nothing to find', { skip: !hasOneNode && 'this machine has several nodes' }, async () => {
  const { file, stderr } = await recorded('numa', java(defaultJdk, '-Xmx256m', 'ObjectCases', 'members', 0.3));
  assert.match(stderr, /one NUMA node.*nothing to find/s);
  assert.match((await jitsight(['report', file])).stdout, /^numa: this machine has one NUMA node/m);
  const { nodes, mismatch, findings } = (await reportJson(file)).events.numa;
  assert.deepEqual({ nodes, mismatch, findings }, { nodes: 1, mismatch: 0, findings: [] });
});

test('events that share a sampler refuse two rates', async () => {
  for (const events of ['objects@1ms,numa@2ms', 'reuse@1ms,dead-store@2ms', 'reuse@1ms,false-sharing']) {
    const { status, stderr } = await record(['-e', events], ['true']);
    assert.notEqual(status, 0);
    assert.match(stderr, /one rate/);
  }
});

testWithWatchpoints(inRotation(2), 'two threads that write two fields of one line are found', async (t, jdk) => {
  const { file } = await recorded('false-sharing', java(jdk, 'ObjectCases', 'sharing', 0.7));
  const { events, findings } = await reportJson(file);
  assert.deepEqual(findings.map(({ rule }) => rule), ['false-sharing']);
  const [top] = events['false-sharing'].findings;
  t.diagnostic(`${top.samples} samples`);
  const ends = [[top.first_field, top.first_thread, top.first_blamed.line], [top.field, top.second_thread, top.second_blamed.line]];
  assert.deepEqual(ends.sort(), [['left', 'one', line('stores left')], ['right', 'other', line('stores right')]]);
  assert.deepEqual([top.class, top.first_class, top.both_ways], ['ObjectCases$Counters', 'ObjectCases$Counters', true]);
});

for (const [name, claim] of [['padded', 'padded fields'], ['true', 'fields that both threads write']]) {
  testWithWatchpoints(inRotation(1), `${claim} are no false sharing`, async (t, jdk) => {
    const { file } = await recorded('false-sharing@2ms', java(jdk, 'ObjectCases', name, 0.7));
    const { events: { 'false-sharing': found }, findings } = await reportJson(file);
    assert.deepEqual(findings, []);
    assert.ok(found.counts['watch-judged'] > 200, JSON.stringify(found.counts));
    assert.deepEqual(found.findings, []);
    if (name === 'true') assert.ok(found.truly_shared > 10);
  });
}

testWithWatchpoints(inRotation(1), 'reuse gives the time of a pass for one line, and next to none for another', async (t, jdk) => {
  const { file, stdout } = await recorded('reuse@1ms', java(jdk, 'ObjectCases', 'reuse', 2));
  const pass = Number(/pass=(\S+)/.exec(stdout)?.[1]);
  const { findings } = (await reportJson(file)).events.reuse;
  /** The share of a line's reuses in the buckets that overlap a range of seconds. */
  const within = (/** @type {string} */ mark, /** @type {number} */ from, /** @type {number} */ to) => {
    const { histogram, first_blamed: first } = findings.find((/** @type {any} */ f) => f.second_blamed.line === line(mark));
    assert.equal(first.line, line(mark));
    const near = histogram.filter((/** @type {any} */ b) => b.to_seconds > from && b.from_seconds < to);
    return near.reduce((/** @type {number} */ sum, /** @type {any} */ b) => sum + b.share, 0);
  };
  const shares = [within('once in a pass', pass / 1.5, pass * 1.5), within('again and again', 0, pass / 10)];
  t.diagnostic(`a pass takes ${pass} s; ${shares} lie where they should`);
  assert.ok(shares.every((share) => share > 0.8));
});

const stresses = full ? Object.keys(scenarios) : ['classes', 'gc', 'threadchurn', 'vthreads'];

for (const name of stresses) {
  const { versions, flags = [], status = 0 } = scenarios[name];
  testWithWatchpoints(inRotation(1, versions), `${name} behaves as unprofiled under all the access events`, async (t, jdk) => {
    const events = ['-e', 'objects,numa,reuse,false-sharing,waste', '-i', '1ms'];
    const result = await record(events, java(jdk, ...flags, 'Stress', name, 1));
    assert.equal(result.status, status, result.stdout + result.stderr);
    assert.match(result.stdout, new RegExp(`^ok ${name}$`, 'm'));
    const { objects, reuse } = (await reportJson(result.file)).events;
    assert.ok(objects.samples + reuse.samples > 0, JSON.stringify(objects.counts));
  });
}
