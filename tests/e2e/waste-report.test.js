// Reports of waste, from recordings with known contents.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary, defaultJdk, jitsight, reportJson, reportStacks, scratch, succeed, warningCodes, wasteEvents,
} from './support/index.js';
import { writeRecording } from './support/recordings.js';

const clear = ['interpreted:app.A.main', 'c2:app.A.clear', 'inlined:java.util.Arrays.fill'];
const write = ['interpreted:app.A.main', 'c1:app.A.write'];
const verdicts = [
  { frames: clear, again: write, weight: 60 },
  { frames: write, again: write, weight: 20, thread: 'worker', second: 5 },
  { frames: write, weight: 120 },
];
const cpu = [{ frames: write, weight: 9 }];
const file = writeRecording({ cpu, ...Object.fromEntries(wasteEvents.map((e) => [e, verdicts])) });

async function text(...flags) {
  return (await succeed([binary, 'report', file, ...flags])).stdout;
}

/** A folder with app/A.java, whose line 7 is `code`. */
function sourcesWith(code, start = '', lineEnd = '\n') {
  const folder = scratch();
  const lines = [`${start}package app;`, '', '', '', '', '\tbefore();', `\t${code}`, '\tafter();'];
  fs.mkdirSync(path.join(folder, 'app'));
  fs.writeFileSync(path.join(folder, 'app/A.java'), lines.join(lineEnd), 'latin1');
  return folder;
}

test('JSON has the fraction, the counts and the ranked pairs', async () => {
  const { events } = await reportJson(file, '-e', ' Waste');
  assert.deepEqual(Object.keys(events), wasteEvents);
  const { findings, margin, counts, ...dead } = events['dead-store'];
  assert.deepEqual(
    [dead.sampler, dead.weighting, dead.samples, dead.verdicts, dead.fraction],
    ['look-ahead', 'time', 800, 200, 0.4],
  );
  // Wilson's interval for 80 of 200 is 0.3346 to 0.4692.
  assert.equal(margin.toFixed(4), '0.0692');
  assert.equal(counts['later-count'], 3);
  assert.deepEqual(findings.map(({ share }) => share), [0.75, 0.25]);
  assert.equal(findings[0].time_at_stake.toFixed(6), (0.8 * 0.3).toFixed(6));
  assert.deepEqual(findings[0].first.at(-1), {
    method: 'java.util.Arrays.fill', file: 'A.java', line: 7, kind: 'inlined', trust: 'reported',
  });
  assert.equal(findings[0].first_blamed.method, 'app.A.clear');
  assert.equal(findings[0].second.at(-1).method, 'app.A.write');
});

test('every statement about dead stores speaks of this thread only', async () => {
  const { meaning, findings } = (await reportJson(file)).events['dead-store'];
  for (const words of [meaning, ...findings.map((finding) => finding.meaning)]) {
    assert.match(words, /not read by this thread/);
  }
  assert.match(await text('-e', 'dead_store'), /^dead-store: 40\.0% ± 7\.0 of stores are not read by this thread/m);
});

test("the text points at the program's own frame, and shows unknown counts", async () => {
  const report = await text('-e', 'dead-store');
  assert.match(report, /^1\. +75\.0% of the waste, 24\.0% of the Java time at stake \(60 verdicts\)/m);
  assert.match(report, /Arrays\.fill \(A\.java:7\) {2}inlined, reported\n +-> app\.A\.clear \(A\.java:7\) {2}c2, exact/);
  assert.match(report, /later-count 3/);
});

test('collapsed has the dead store of a pair, but the silent one', async () => {
  const leaves = async (event) =>
    (await reportStacks(file, '-e', event)).map(({ frames, weight }) => `${frames.at(-1)} ${weight}`);
  assert.deepEqual(await leaves('dead-store'), ['java.util.Arrays.fill 60', 'app.A.write 20']);
  assert.deepEqual(await leaves('silent-store'), ['app.A.write 80']);
});

test('too few verdicts give a statement, and no ranking', async () => {
  const report = await reportJson(file, '--thread', 'worker', '-e', 'silent-store');
  assert.deepEqual(report.events['silent-store'].findings, []);
  assert.deepEqual(warningCodes(report), ['too-few-verdicts', 'no-machine-code']);
  const words = await text('--from', '4s', '-e', 'silent-store');
  assert.match(words, /too few verdicts to rank, 20 of/);
  assert.doesNotMatch(words, /app\.A|±/);
});

test('-e waste on a recording without it names the events that there are', async () => {
  const { status, stderr } = await jitsight(['report', writeRecording({ cpu }), '-e', 'waste']);
  assert.equal(status, 1);
  assert.match(stderr, /no event 'waste'\. It has cpu/);
});

test('--source shows the lines from a folder, a jar, a module of src.zip or a list', async () => {
  const folder = sourcesWith('store();');
  const module = scratch();
  fs.cpSync(folder, path.join(module, 'java.base'), { recursive: true });
  const archives = [folder, module].map((from) => [from, path.join(scratch(), 'src.zip')]);
  for (const [from, archive] of archives) {
    await succeed([path.join(defaultJdk.home, 'bin/jar'), 'cf', archive, '-C', from, '.']);
  }
  const roots = [`${folder}/`, `${folder}/app`, `${folder}/app/A.java`, `${scratch()}:${folder}`];
  for (const root of [...roots, ...archives.map(([, archive]) => archive)]) {
    assert.match(await text('--source', root), / 6 \| before\(\);\n +7 > store\(\);\n +8 \| after/, root);
  }
  const { events } = await reportJson(file, '--source', folder);
  assert.equal(events['dead-store'].findings[0].second.at(-1).source, 'store();');
});

test('a source file from Windows, in Latin-1 and with escapes, stays plain text', async () => {
  const folder = sourcesWith('say("caf\xe9 \x1b[2J");', '\xef\xbb\xbf', '\r\n');
  assert.match(await text('--source', folder), / 7 > say\("caf\? \?\[2J"\);\n/);
});

test('a missing source file gives a warning, and an unreadable root an error', async () => {
  const { warnings } = await reportJson(file, '--source', scratch());
  assert.match(warnings.find(({ code }) => code === 'missing-source').message, /A\.java was not found/);
  for (const root of [path.join(scratch(), 'absent'), file, '/dev/null']) {
    const { status, stderr } = await jitsight(['report', file, '--source', root]);
    assert.equal(status, 1);
    assert.match(stderr, /--source: cannot read .*Name a folder/);
  }
});
