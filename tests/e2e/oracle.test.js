// A short run of the stack oracle. bench/oracle.js is the long one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defaultJdk, inRotation, testOnJdks } from './support/index.js';
import { generateProgram } from './support/oracle-program.js';
import { recordGenerated, Tally } from './support/oracle.js';

for (const seed of [1, 2, 3]) {
  testOnJdks(inRotation(1, [11, 17, 21, 25, 26, 27]), `program ${seed} has no impossible exact frame`, async (t, jdk) => {
    const { program, stacks, run } = await recordGenerated(jdk, seed, 1, '250us');
    const { samples, broken, faults } = new Tally().add(program, stacks, run);
    assert.ok(samples > 150, `only ${samples} samples`);
    assert.ok(broken <= 5 + samples / 100, `${broken} of ${samples} are broken`);
    assert.deepEqual(faults.filter(({ trust }) => trust === 'exact'), []);
  });
}

test('the oracle notices a frame that is lost, doubled or out of its phase', async () => {
  const { program, stacks } = await recordGenerated(defaultJdk, 1, 0.3, '1ms');
  const faultsOf = (frames) => new Tally().add(program, [{ frames, weight: 1 }], '').faults.length;
  const isExactOwn = (frame) => /^Oracle\.[a-z]+\d+:\d+$/.test(frame ?? '') && !frame.includes('recursive');
  const possible = stacks.map(({ frames }) => frames).filter((frames) => faultsOf(frames) === 0);
  let changes = 0;
  for (const frames of possible) {
    for (let i = 1; i < frames.length; ++i) {
      if (!isExactOwn(frames[i]) || !isExactOwn(frames[i + 1])) continue;
      const [above, below] = [frames.slice(0, i), frames.slice(i + 1)];
      assert.equal(faultsOf([...above, ...below]), 1, `without ${frames[i]}: ${frames}`);
      assert.equal(faultsOf([...above, frames[i], frames[i], ...below]), 1, `${frames[i]} twice: ${frames}`);
      ++changes;
    }
  }
  assert.ok(changes > 20, `only ${changes} frames were changed`);

  // A decoy runs in the first phase only. This stack is built from the program's own calls.
  const pathTo = (method, wanted, phase) => {
    if (method.name.includes(wanted)) return [method.name];
    for (const { line, calls = [] } of method.statements) {
      for (const { target, route, mode, phases } of calls) {
        const isOpen = !route && mode === undefined && (!phases || phases.includes(phase) || target.name.includes(wanted));
        const rest = isOpen && (target.phase ?? phase) === phase && pathTo(target, wanted, phase);
        if (rest) return [`${method.name}:${line}`, ...rest];
      }
    }
    return undefined;
  };
  const simple = Array.from({ length: 50 }, (_, seed) => generateProgram(seed))
    .find(({ main }) => pathTo(main, 'decoy', 0) && pathTo(main, 'decoy', 1));
  const inPhase = (phase) => new Tally().add(simple, [{ frames: pathTo(simple.main, 'decoy', phase), weight: 1 }], '');
  assert.deepEqual([inPhase(0).faults.length, inPhase(1).faults.length], [0, 1]);
});
