// The scenarios of Stress.java, which check their own results, under the events that enter the JVM.
import assert from 'node:assert/strict';
import { full, inRotation, java, record, reportJson, scenarios, testOnJdks } from './support/index.js';

const usual = ['classes', 'threadchurn', 'reflect', 'vthreads', 'gc', 'exit'];

for (const name of full ? Object.keys(scenarios) : usual) {
  const { versions, flags = [], status = 0 } = scenarios[name];
  testOnJdks(inRotation(1, versions), `${name} behaves as unprofiled, with whole stacks`, async (t, jdk) => {
    const events = `alloc@${name === 'gc' ? '64k' : '2k'},lock@0,cpu@2ms,wall@10ms${jdk.version > 8 ? ',live' : ''}`;
    const result = await record(['-e', events], java(jdk, ...flags, 'Stress', name, 1));
    assert.equal(result.status, status, result.stdout + result.stderr);
    assert.match(result.stdout, new RegExp(`^ok ${name}$`, 'm'));
    const report = await reportJson(result.file);
    assert.ok(report.recordings[0].finished);
    const { samples, broken } = report.events.alloc;
    // JDK 8 has a sample for each buffer at most, and some scenarios fill none.
    assert.ok(samples > 0 || jdk.version === 8, 'there are no samples');
    assert.ok(broken <= 0.01 * samples + 1, `${broken} of ${samples} stacks are broken`);
  });
}

// These events signal by SIGTRAP, which is then often pending when the JVM takes a fault on purpose.
for (const name of ['exceptions', 'codecache']) {
  testOnJdks(inRotation(1), `${name} survives perf events that signal beside its own faults`, async (t, jdk) => {
    const events = 'cpu@100us,wall@5ms,page-faults@1,context-switches@1';
    const trial = await record(['-e', events], ['true']);
    if (/denie|before Linux 6.11/.test(trial.stderr)) return t.skip('perf events cannot count in the kernel');
    const result = await record(['-e', events], java(jdk, ...(scenarios[name].flags ?? []), 'Stress', name, 3));
    assert.equal(result.status, 0, result.stdout + result.stderr);
    assert.match(result.stdout, new RegExp(`^ok ${name}$`, 'm'));
  });
}
