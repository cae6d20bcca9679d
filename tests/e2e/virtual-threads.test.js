// The callers of a virtual thread that has yielded, which are in the heap: see SavedFrames.java.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { collectors } from '../soak/machine.js';
import { full, inRotation, java, record, reportStacks, testOnJdks, weight } from './support/index.js';

const lap = ['first', 'second', 'third'];
const laps = 40;

/** What is wrong with a stack that has no mark of a gap. */
function faultOf(frames) {
  const own = frames.filter((frame) => /^SavedFrames\$(Wide|Narrow)\.[a-z]/.test(frame));
  const works = frames.includes('SavedFrames.work');
  if (own.length === 0 && !works) return undefined;
  // The innermost compiled frame may show a lap too many: C2's records there are not exact.
  const kind = own[0]?.split('.')[0];
  const calls = own.at(-1) === `${kind}.leaf` ? own.slice(0, -1) : own;
  if (calls.some((frame, i) => frame !== `${kind}.${lap[i % lap.length]}`)) return 'out of order';
  if (works && calls.length !== laps * lap.length + 1) return 'wrong length';
  // An unmounted thread has no carrier. It has yielded, or waits for the monitor.
  const isUnmounted = frames[0] === 'jdk.internal.vm.Continuation.enter' && /Continuation\.yield|Narrow\.leaf|monitorenter|complete_monitor_locking/.test(frames.at(-1));
  const roots = [isUnmounted ? frames[0] : 'jdk.internal.vm.Continuation.enterSpecial', 'java.util.concurrent.FutureTask.run'];
  return roots.every((root) => frames.filter((frame) => frame === root).length === 1) ? undefined : 'wrong root';
}

async function assertTrueCallers(t, jdk, flags, events = 'cpu@500us,wall@2ms,alloc@64k') {
  // So that all the callers of `work` are at calls, where the compiler's records are exact.
  const exact = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,SavedFrames::work'];
  const all = ['-XX:+UnlockExperimentalVMOptions', '-Xmx64m', ...exact, ...flags];
  if (spawnSync(jdk.java, [...all, '-version']).status !== 0) return t.skip('this build lacks it');
  const { file, stdout, stderr } = await record(['-e', events], java(jdk, ...all, 'SavedFrames', full ? 4 : 2));
  assert.match(stdout, /^ok$/m, stderr);
  for (const event of events.split(',').map((text) => text.split('@')[0])) {
    const stacks = await reportStacks(file, '-e', event);
    const whole = stacks.filter(({ frames }) => !frames.includes('[partial]') && !frames[0].startsWith('[broken'));
    assert.ok(weight(whole, 'SavedFrames.work') > 100, `${event} has too few samples`);
    for (const { frames } of whole) assert.equal(faultOf(frames), undefined, frames.join('\n'));
    // The share in pauses, which only wall samples, depends on the load.
    if (event !== 'cpu') continue;
    const partial = weight(stacks, '[partial]');
    assert.ok(partial < 0.02 * weight(stacks), `${partial} of ${weight(stacks)} stacks are partial`);
  }
}

for (const name of full ? Object.keys(collectors) : ['G1', 'Z', 'generational Z', 'Shenandoah']) {
  const flagsFor = collectors[name];
  const versions = [21, 25, 26, 27].filter((version) => flagsFor(version));
  testOnJdks(inRotation(1, versions), `saved frames are the true callers under ${name}`, (t, jdk) =>
    assertTrueCallers(t, jdk, flagsFor(jdk.version)),
  );
}

for (const [title, flags] of [
  ['interpreted', ['-XX:CompileCommand=exclude,SavedFrames$*::second', '-XX:-UseCompressedOops']],
  ['read through the kernel', ['-Xcheck:jni']],
]) {
  testOnJdks(inRotation(1, [21, 25, 26, 27]), `saved frames are the true callers when ${title}`, (t, jdk) =>
    assertTrueCallers(t, jdk, flags, 'cpu@2ms'),
  );
}
