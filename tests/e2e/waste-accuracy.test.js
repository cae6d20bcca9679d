// Loops whose waste is known by construction: see Waste.java and WasteCases.java.
import assert from 'node:assert/strict';
import {
  assertFraction, assertTopPair, full, inRotation, java, lineOf, recordWaste, reportJson,
  testWithWatchpoints, wasteEvents,
} from './support/index.js';

const seconds = full ? 3 : 1.5;

const loops = {
  silent25: { event: 'silent-store', truth: 0.25, code: 'a[i] = i;' },
  dead50: { event: 'dead-store', truth: 0.5, code: 'a[i] = s;' },
  load50: { event: 'redundant-load', truth: 0.5, code: 'table[i] + a[i]' },
};

const tiers = { 'compiled code': [], 'C1': ['-XX:TieredStopAtLevel=1'], 'the interpreter': ['-Xint'] };

for (const [tier, flags] of Object.entries(tiers)) {
  for (const [name, { event, truth, code }] of Object.entries(loops)) {
    const title = `${name} in ${tier} gives ${100 * truth}%, on the right line`;
    testWithWatchpoints(inRotation(1), title, async (t, jdk) => {
      const file = await recordWaste(event, java(jdk, ...flags, 'Waste', name, 3));
      const found = (await reportJson(file)).events[event];
      assertFraction(t, found, truth);
      assertTopPair(found, 'Waste', lineOf('Waste', code));
    });
  }
  testWithWatchpoints(inRotation(1), `a loop with no waste in ${tier} shows none`, async (t, jdk) => {
    const file = await recordWaste('waste', java(jdk, ...flags, 'Waste', 'none', 2));
    const { events } = await reportJson(file, '--include', 'Waste.none');
    for (const event of wasteEvents) assertFraction(t, events[event], 0);
  });
}

const cases = {
  fields: { 'silent-store': 0.5 },
  statics: { 'silent-store': 0.5 },
  references: { 'silent-store': 0.5 },
  doubles: { 'silent-store': 0.5 },
  phases: { 'silent-store': 0.5 },
  sparse: { 'silent-store': 0.5 },
  distant: { 'silent-store': 0.5 },
  copy: { 'silent-store': 1 },
  fill: { 'dead-store': 1, 'silent-store': 0 },
  increments: { 'dead-store': 0, 'silent-store': 0, 'redundant-load': 0 },
  flags: { 'silent-store': 0.5, 'dead-store': 0 },
  volatiles: { 'dead-store': 0 },
  releases: { 'dead-store': 0 },
  fresh: { 'silent-store': 0 },
};

const caseFlags = {
  statics: ['-XX:CompileCommand=dontinline,WasteCases::storeStatics'],
  sparse: ['-XX:CompileCommand=dontinline,WasteCases::manySteps'],
  distant: ['-Xms512m'],
  // The call of a stub has no debug record of its own, so its caller must be a physical frame.
  copy: ['-XX:CompileCommand=dontinline,WasteCases::copy'],
  fill: ['-XX:CompileCommand=dontinline,WasteCases::fill', '-XX:+OptimizeFill'],
  // The kernel clears each new page of the heap. Watchpoints make that dear, so the thread would back off.
  fresh: ['-Xmn16m', '-Xms64m', '-Xmx64m', '-XX:+AlwaysPreTouch'],
};

for (const [name, truths] of Object.entries(cases)) {
  const claims = Object.entries(truths).map(([event, truth]) => `${100 * truth}% ${event}`);
  testWithWatchpoints(inRotation(1), `${name} gives ${claims.join(', ')}`, async (t, jdk) => {
    const command = java(jdk, ...(caseFlags[name] ?? []), 'WasteCases', name, seconds);
    const file = await recordWaste(Object.keys(truths).join(), command);
    const { events } = await reportJson(file, '--include', `WasteCases.${name}`);
    for (const [event, truth] of Object.entries(truths)) {
      assertFraction(t, events[event], truth);
      if (truth === 0) continue;
      assertTopPair(events[event], 'WasteCases', lineOf('WasteCases', `// wasted: ${name}`));
    }
  });
}

testWithWatchpoints(inRotation(1), 'a ring buffer gives no unqualified dead store', async (t, jdk) => {
  const file = await recordWaste('dead-store', java(jdk, 'WasteCases', 'ring', seconds));
  const found = (await reportJson(file, '--include', 'WasteCases.ring')).events['dead-store'];
  assert.match(found.meaning, /not read by this thread/);
  assert.ok(found.verdicts >= 100, `only ${found.verdicts} of its stores were judged`);
  for (const { meaning, first } of found.findings) {
    assert.match(meaning, /not read by this thread/);
    assert.ok(!first.some(({ method }) => method.endsWith('.lazySet')), JSON.stringify(first));
  }
});
