// Safepoints, against the JVM's own log.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { assertNear, inRotation, reportJson, scratch, testOnJdks } from './support/index.js';
import { markedLine, placeOf, recordWhile, tracedProgram } from './support/traced.js';

/** In seconds, the longest first. */
function readLog(text) {
  const recent = [...text.matchAll(/Reaching safepoint: (\d+) ns.* Total: (\d+) ns/g)].map(([, reach, total]) => [reach / 1e9, total / 1e9]);
  const older = [...text.matchAll(/were stopped: ([\d.]+) seconds, Stopping threads took: ([\d.]+)/g)].map(([, total, reach]) => [+reach, +total]);
  return [...recent, ...older].map(([reach, total]) => ({ reach, total })).sort((a, b) => b.total - a.total);
}

testOnJdks([8, 11, ...inRotation(2, [17, 21, 25, 26, 27])], 'slow safepoints have their times, their operation and their cause', async (t, jdk) => {
  const log = path.join(scratch(), 'safepoints.log');
  const logs = jdk.version === 8 ? ['-XX:+PrintGCApplicationStoppedTime', `-Xloggc:${log}`] : [`-Xlog:safepoint:${log}`];
  const command = tracedProgram(jdk, '-XX:-UseCountedLoopSafepoints', ...logs, 'acme.SlowCalls', 'safepoint', 300);
  const { file } = await recordWhile(t, command, { flags: ['-e', 'cpu'] }, (jvm) => {
    jvm.child.stdin.write('\n');
    return jvm.printed(/^lengths /m);
  });
  const { safepoints, findings } = await reportJson(file);
  const logged = readLog(fs.readFileSync(log, 'utf8'));
  // The helper may be kept from its loop until the safepoint is over, so not all six are slow.
  const slow = safepoints.longest.filter(({ seconds_to_reach: reach }) => reach > 0.04);
  assert.ok(slow.length > 0);
  assert.equal(slow.length, logged.filter(({ reach }) => reach > 0.04).length);
  for (const { seconds, seconds_to_reach: reach, operation, exact } of slow) {
    if (!exact) continue;
    assert.ok(logged.some((one) => Math.abs(one.total - seconds) < 0.05 * seconds && Math.abs(one.reach - reach) < 0.05 * reach), `${seconds} ${reach}`);
    assert.match(operation, /^[A-Z]\w+$/);
  }
  assert.ok(slow.some(({ operation, exact }) => operation === 'FindDeadlocks' && exact), JSON.stringify(slow));
  const [finding] = findings.filter(({ rule }) => rule === 'slow-safepoint');
  assert.equal(placeOf(finding.at), markedLine('finds slow-safepoint'));
  assertNear(finding.evidence.longest_seconds_to_reach, Math.max(...logged.map(({ reach }) => reach)), 0.005, 'the longest time to reach one');
});
