// Each way to defeat the JIT is found on its line, with its evidence, and not in its mended twin.
import assert from 'node:assert/strict';
import os from 'node:os';
import { test } from 'node:test';

import { assertNear, defaultJdk, inRotation, reportJson, testOnEachJdk, testOnJdks } from './support/index.js';
import {
  assertFinds, assertFindsNone, flagsOf, listFindings, mistakes, recordMistakes, twinOf,
} from './support/mistakes.js';

const named = (...names) => names.map((name) => mistakes.find((mistake) => mistake.name === `Jit.${name}`));
const namesOf = (cases) => cases.map(({ name }) => name);
const calls = named('areas', 'rims', 'functions', 'tooBig', 'directiveFlagged', 'huge', 'excludedFlagged');
let attaches = false;

testOnEachJdk('finds calls that are dispatched or not inlined, and methods that are not compiled', async (t, jdk) => {
  attaches = !attaches;
  const flags = calls.flatMap(({ name }) => flagsOf[name] ?? []);
  const found = await assertFinds(await recordMistakes(t, jdk, namesOf(calls), { seconds: 0.6, flags, attaches }), calls);
  const evidence = (name) => found[`Jit.${name}`].evidence;

  const { receivers } = evidence('areas');
  assert.deepEqual(receivers.map((receiver) => receiver.class).filter((name) => !/^acme\.Jit\$(Square|Disc|Strip|Wedge)$/.test(name)), []);
  assertNear(receivers.find((receiver) => receiver.class === 'acme.Jit$Square').share, 0.5, 0.3, 'the share of squares');
  assert.match(found['Jit.functions'].at.method, /^org\.apache\.commons\.math3\./);
  assert.deepEqual([evidence('tooBig').reason, evidence('tooBig').limit], ['size', 325]);
  assert.equal(evidence('directiveFlagged').reason, 'directive');
  assert.deepEqual([evidence('huge').reason, evidence('huge').tier], ['too-large', 'interpreted']);
  assert.equal(evidence('excludedFlagged').reason, 'excluded');
});

// A call within a library needs a larger share than it would have beside the others.
for (const [name, reason] of [['zeros', 'size'], ['deepFlagged', 'depth'], ['lowTierFlagged', 'tier-limit']]) {
  testOnJdks(inRotation(1), `finds the limit of ${name}`, async (t, jdk) => {
    const cases = named(name);
    const found = await assertFinds(await recordMistakes(t, jdk, namesOf(cases), { seconds: 1, flags: flagsOf[cases[0].name] }), cases);
    assert.equal(found[cases[0].name].evidence.reason, reason);
  });
}

for (const [reason, name, ...flags] of [
  ['given-up', 'Jit.phasesMended', '-XX:MaxNodeLimit=1000', '-XX:NodeLimitFudgeFactor=390'],
  ['code-cache-full', 'Ordinary.json', '-XX:ReservedCodeCacheSize=2500k', '-XX:-UseCodeCacheFlushing'],
  ['interpreter-only', 'Jit.hugeMended', '-Xint'],
]) {
  test(`names ${reason} as the reason why code is not compiled`, async (t) => {
    const { findings } = await reportJson(await recordMistakes(t, defaultJdk, [name], { seconds: 2, flags }));
    assert.equal(findings.find(({ rule }) => rule === 'not-compiled')?.evidence.reason, reason, listFindings(findings));
  });
}

const recompiled = named('callSite', 'phases', 'plugIn');

for (const mistake of recompiled) {
  testOnJdks(inRotation(1), `finds that ${mistake.name} is compiled again and again`, async (t, jdk) => {
    const found = await assertFinds(await recordMistakes(t, jdk, [mistake.name], { seconds: 2 }), [mistake]);
    const { compilations, reason } = found[mistake.name].evidence;
    assert.ok(compilations >= 9);
    assert.equal(reason, mistake.name === 'Jit.phases' && jdk.version < 27 ? 'unstable_if' : null);
  });
}

const checks = named('checks', 'casts', 'iterables');

testOnJdks(inRotation(1, [8, 11, 17, 21]), 'finds type checks that threads fight over', async (t, jdk) => {
  if (os.availableParallelism() < 2) return t.skip('it needs two CPUs');
  await assertFinds(await recordMistakes(t, jdk, namesOf(checks), { seconds: 1 }), checks);
});

testOnJdks([25], 'finds no fight where the JVM stores nothing', async (t, jdk) => {
  await assertFindsNone(await recordMistakes(t, jdk, namesOf(checks), { seconds: 0.4 }), checks);
});

testOnJdks(inRotation(2), 'finds none in the mended twins', async (t, jdk) => {
  const cases = mistakes.filter(({ file }) => file === 'Jit.java');
  await assertFindsNone(await recordMistakes(t, jdk, [...cases.map(twinOf), 'Jit.failingChecks'], { seconds: 0.4 }), cases);
});
