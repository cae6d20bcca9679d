// The soak command itself: its plan, its judgement, and going on after it is killed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { attempt } from '../soak/attempt.js';
import { coverPairs } from '../soak/plan.js';
import { State } from '../soak/state.js';
import { judge } from '../soak/verdict.js';
import { defaultJdk, projectFolder, run, scratch, start } from './support/index.js';

test('a plan holds every pair that is possible, in few runs', () => {
  const named = (prefix, count) => Array.from({ length: count }, (_, i) => `${prefix}${i}`);
  const possible = named('s', 9).flatMap((scenario) =>
    named('j', 5).flatMap((jdk) =>
      named('c', 6).flatMap((collector) =>
        [['a', 'b'], ['c'], ['d']].map((set) => ({
          scenario, jdk, collector, events: set.filter((event) => event !== 'b' || jdk !== 'j0'),
        })),
      ),
    ),
  ).filter(({ scenario, jdk, collector }) => (scenario !== 's0' || jdk > 'j2') && (collector !== 'c5' || jdk === 'j1'));
  const parts = ({ scenario, jdk, collector, events }) => [scenario, jdk, collector, ...events];
  const plans = [0, 1].map((round) => coverPairs(possible, round));
  assert.deepEqual(coverPairs(possible, 0), plans[0]);
  assert.notDeepEqual(plans[0], plans[1]);
  for (const plan of plans) {
    assert.ok(plan.every((chosen) => possible.includes(chosen)));
    assert.ok(plan.length <= 1.25 * 9 * 6, `${plan.length} runs`);
    const chosen = plan.map(parts);
    for (const all of possible.map(parts)) {
      for (const [one, other] of all.flatMap((one) => all.map((other) => [one, other]))) {
        assert.ok(chosen.some((held) => held.includes(one) && held.includes(other)), `${one} with ${other}`);
      }
    }
  }
});

test('a scenario misses at 0.5% broken or 1% partial, however many idle samples there are', () => {
  const outcome = (scenario, flaws, failure) => ({
    run: { scenario },
    counts: {
      cpu: { samples: 1000, walks: 1000, broken: 0, partial: 0, ...flaws },
      wall: { samples: 100_000, walks: 1000, broken: 0, partial: 0 },
    },
    failure,
  });
  const rows = judge([
    outcome('a', { broken: 4, partial: 9 }),
    outcome('b', { broken: 5 }),
    outcome('c', { partial: 10 }),
    outcome('d', {}, 'crash'),
  ]);
  assert.deepEqual(rows.map(({ verdict }) => verdict), ['met', 'missed', 'missed', 'missed', 'missed']);
  assert.deepEqual([rows[0].samples, rows[0].walks], ['101,000', '2,000']);
});

for (const [failure, options, evidenceFile] of [
  ['crash', { flags: ['-Xmx8m', '-XX:+CrashOnOutOfMemoryError', '-XX:-CreateCoredumpOnCrash'] }, /^hs_err/],
  ['changed result', { flags: ['-Xmx8m'] }, /^soak\.data$/],
  ['hang', { seconds: 600, timeoutMs: 500 }, /^threads\.txt$/],
]) {
  test(`a ${failure} is noticed, and leaves evidence`, async () => {
    const evidence = path.join(scratch(), 'evidence');
    const gc = { scenario: 'gc', jdk: defaultJdk.name, collector: 'Serial', events: ['wall'] };
    const outcome = await attempt(gc, { seconds: 1, evidence, ...options });
    assert.match(outcome.failure, new RegExp(`^${failure}: `));
    assert.ok(fs.readdirSync(evidence).some((name) => evidenceFile.test(name)));
  });
}

test('results of another build are refused', () => {
  const folder = scratch();
  new State(folder, { build: 'one' }).add(1, { counts: {} });
  assert.deepEqual(new State(folder, { build: 'one' }).outcomes, { 1: { counts: {} } });
  assert.throws(() => new State(folder, { build: 'other' }), /another build.*--restart/);
});

test('a soak that is killed goes on where it was', async (t) => {
  const folder = scratch();
  const command = [process.execPath, path.join(projectFolder, 'tests/soak/main.js'), 'io', '--jdk', `${defaultJdk.version}`,
    '--seconds', '1', '--jobs', '1', '--folder', folder];
  const options = { env: { TMPDIR: scratch() } };
  const first = start(t, command, options);
  await first.printed(/^run 1: .* walks$/m);
  first.signalGroup('SIGKILL');
  await first.ended;
  const done = Object.keys(JSON.parse(fs.readFileSync(path.join(folder, 'state.json'), 'utf8')).outcomes).length;
  const second = start(t, command, options);
  assert.equal((await second.printed(/^run (\d+): /m))[1], `${done + 1}`);
  second.signalGroup('SIGTERM');

  const { status, stderr } = await run([...command, '--seconds', '2']);
  assert.equal(status, 2);
  assert.match(stderr, /another plan/);
});
