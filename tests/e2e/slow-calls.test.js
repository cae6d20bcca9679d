// One call in fifty is slow, for a known cause.
import assert from 'node:assert/strict';
import { openView, testInBrowser, withPage } from './support/browser.js';
import { assertNear, binary, defaultJdk, inRotation, projectFolder, reportJson, reportStacks, succeed, testOnJdks, weight } from './support/index.js';
import { causes, lackOfAsm, markedLine, placeOf, recordSlowCalls } from './support/traced.js';

const calls = 500;

function assertExplains({ traces: [trace] }, lengths, cause) {
  assert.deepEqual([trace.method, trace.calls, trace.timed_calls], ['acme.Requests.handle', calls, calls]);
  for (const [key, rank] of [['p50_seconds', calls / 2], ['p99_seconds', 0.99 * calls], ['max_seconds', calls - 1]]) {
    // The hooks lie just outside the program's own clock, and a thread that loses its CPU there changes ranks.
    const [least, most] = [0.9 * lengths[rank], 1.1 * (lengths[rank + 1] ?? lengths[rank])];
    assert.ok(trace[key] >= least && trace[key] <= most, `${key} is ${trace[key]}, and should be ${lengths[rank]}`);
  }
  // Other tests share the CPUs, so a call may truly wait for one too. bench/traces.js runs alone.
  const own = trace.slow.causes.filter(({ reason }) => reason !== 'run-queue' || cause === 'run-queue');
  const others = own.slice(1).reduce((sum, { share }) => sum + share, 0);
  const listed = JSON.stringify(trace.slow.causes.map(({ reason, share, at }) => [reason, share, placeOf(at)]));
  assert.deepEqual([own[0]?.reason, own[0] && placeOf(own[0].at)], [cause, markedLine(`slow: ${cause}`)], listed);
  assert.ok(own[0].share >= 0.85 * (own[0].share + others), listed);
  return own[0];
}

for (const [i, cause] of causes.entries()) {
  const attaches = i % 2 === 1;
  testOnJdks(inRotation(1, [8, 17, 25]), `slow calls for the reason ${cause}, ${attaches ? 'attached' : 'launched'}`, async (t, jdk) => {
    if (lackOfAsm) return t.skip(lackOfAsm);
    const { report, lengths } = await recordSlowCalls(t, jdk, cause, { calls, attaches });
    const { holder } = assertExplains(report, lengths, cause);
    if (cause === 'monitor' || cause === 'park') assert.deepEqual([holder.doing, placeOf(holder.frame)], ['sleep', markedLine(`holds: ${cause}`)]);
    const late = report.findings.filter(({ rule }) => rule === 'slow-safepoint').map(({ at }) => placeOf(at));
    assert.deepEqual(late, cause === 'safepoint' ? [markedLine('finds slow-safepoint')] : []);
  });
}

for (const cause of ['sleep', 'io', 'park']) {
  testOnJdks(inRotation(1, [21, 25, 27]), `a virtual thread's slow calls for the reason ${cause}`, async (t, jdk) => {
    if (lackOfAsm) return t.skip(lackOfAsm);
    const { report, lengths } = await recordSlowCalls(t, jdk, cause, { calls, jvmFlags: ['-Dvirtual=true'] });
    assertExplains(report, lengths, cause);
  });
}

testInBrowser('the text and the page lead with the slow calls, and a range of lengths narrows the flame graph', async (t) => {
  const { file, lengths } = await recordSlowCalls(t, defaultJdk, 'sleep', { calls });
  const { stdout } = await succeed([binary, 'report', file, '--source', `${projectFolder}/tests/programs/traced`]);
  assert.match(stdout, /^.*\n.*\n\nacme\.Requests\.handle: 500 calls, p50 .*\n[^]*?% +[\d.]+ ms +sleep +acme\.Requests\.beSlow .* → Thread\.sleep\n +\d+ > Thread\.sleep/);

  const over = lengths.filter((seconds) => seconds > 0.07).length;
  assertNear((await reportJson(file, '--span-over', '70ms')).traces[0].slow.calls, over, 1, 'the calls over 70 ms');
  const slowSamples = weight(await reportStacks(file, '-e', 'wall', '--span-over', '70ms'));

  await withPage(['report', file], '', async (page) => {
    assert.match(await page.innerText('#causes .trace'), /500 calls[^]*of the excess: sleep in Requests\.beSlow/);
    await openView(page, 'Calls');
    assert.equal(await page.locator('#slow-calls tbody tr').count(), 10);
    assert.match(await page.locator('#slow-calls .call .reason-sleep').first().getAttribute('title'), /^sleep at Requests\.beSlow/);

    await page.getByRole('link', { name: 'The slow calls in the flame graph' }).click();
    const { x, y, width } = await page.locator('#histogram').boundingBox();
    await page.mouse.move(x + 1, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width - 1, y + 20);
    await page.mouse.up();
    const inCalls = weight(await reportStacks(file, '-e', 'wall', '--span', 'Requests.handle'));
    assert.match(await page.innerText('#selected'), new RegExp(`^${inCalls} samples`));
  });
  await withPage(['report', file], 'view=flame&event=wall&least=70000000', async (page) => {
    assert.match(await page.innerText('#selected'), new RegExp(`^${slowSamples} samples`));
  });
}, () => lackOfAsm);
