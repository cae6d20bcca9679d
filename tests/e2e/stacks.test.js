// Whole stacks: on real libraries, and through each kind of frame.
import assert from 'node:assert/strict';
import path from 'node:path';
import {
  inRotation, java, jitsight, record, reportJson, reportStacks, scratch, start, supportedVersions,
  testOnEachJdk, testOnJdks, until, weight, workload, workloads,
} from './support/index.js';

const flags = ['-i', '1ms'];

async function assertWhole(t, file, mainClass) {
  const { samples, broken, unnamed } = (await reportJson(file)).events.cpu;
  assert.ok(samples > 500, `only ${samples} samples`);
  assert.ok((broken + unnamed) / samples <= 0.005, `${broken} broken, ${unnamed} unnamed of ${samples}`);

  // Before main, the thread runs the launcher and the class's initialiser. After it, it only exits.
  const isOutsideMain = ({ frames: [root] }) =>
    /<clinit>$|Launcher|^java\.lang\.(Thread\.exit|ClassLoader|System)|^sun\.|clone|libc/.test(root);
  const stacks = (await reportStacks(file, '--thread', 'main')).filter((stack) => !isOutsideMain(stack));
  const rooted = weight(stacks.filter(({ frames }) => frames[0] === `${mainClass}.main`)) / weight(stacks);
  t.diagnostic(`${broken + unnamed} of ${samples} broken or unnamed, ${(100 * rooted).toFixed(2)}% reach main`);
  assert.ok(rooted >= 0.995, `${rooted} of the main thread's samples reach main`);
}

for (const [name, { main, since }] of Object.entries(workloads)) {
  const versions = supportedVersions.filter((version) => version >= since);

  testOnJdks(inRotation(1, versions), `${name} has whole stacks when launched`, async (t, jdk) => {
    const { file, status } = await record(flags, workload(jdk, name, 2));
    assert.equal(status, 0);
    await assertWhole(t, file, main);
  });

  testOnJdks(inRotation(1, versions), `${name} has whole stacks when attached`, async (t, jdk) => {
    const jvm = start(t, workload(jdk, name, 60));
    const file = path.join(scratch(), 'test.data');
    await until('main to begin', async () => {
      const { status, stderr } = await jitsight(['record', ...flags, '-d', '2', '-o', file, '-p', jvm.pid]);
      assert.equal(status, 0, stderr);
      return weight(await reportStacks(file), `${main}.main`) > 200;
    });
    await assertWhole(t, file, main);
  });
}

async function recordFrames(jdk, name, ...options) {
  const { file, status, stderr } = await record(flags, java(jdk, ...options, 'Frames', name, 0.7));
  assert.equal(status, 0, stderr);
  return file;
}

/** The share of the samples under `caller` whose further frames, joined by ';', match. */
async function shareBelow(file, caller, pattern) {
  const stacks = (await reportStacks(file)).filter(({ frames }) => frames.includes(caller));
  const below = ({ frames }) => frames.slice(frames.indexOf(caller) + 1).join(';');
  return weight(stacks.filter((stack) => pattern.test(below(stack)))) / weight(stacks);
}

const tiers = [
  { option: '-Xint', outer: 'interpreted', inner: 'interpreted', trust: 'exact' },
  { option: '-XX:TieredStopAtLevel=1', outer: 'c1', inner: 'inlined', trust: 'reported' },
  { option: '-XX:-TieredCompilation', outer: 'c2', inner: 'inlined', trust: 'reported' },
];
for (const { option, outer, inner, trust } of tiers) {
  testOnJdks(inRotation(2), `frames have their kinds, lines and trust under ${option}`, async (t, jdk) => {
    const options = [option, '-XX:CompileCommand=quiet', '-XX:CompileCommand=inline,Frames::*'];
    const file = await recordFrames(jdk, 'inlined', ...options, '-XX:CompileCommand=dontinline,Frames::outer');
    const { stacks } = (await reportJson(file, '--lines')).events.cpu;
    const { frames } = stacks.find((stack) => stack.frames.at(-1).method.startsWith('Frames.innermost'));
    assert.deepEqual(
      frames.slice(1).map((frame) => [frame.file, frame.line, frame.kind, frame.trust]),
      [['Frames.java', 18, outer, 'exact'], ['Frames.java', 13, inner, trust], ['Frames.java', 8, inner, trust]],
    );
  });
}

testOnEachJdk('a stack goes on through JNI into a library', async (t, jdk) => {
  const file = await recordFrames(jdk, 'native');
  const chain = /Deflater\.deflateBytes\w*;Java_java_util_zip_Deflater_deflateBytes/;
  assert.ok((await shareBelow(file, 'Frames.deflate', chain)) > 0.8);
});

testOnJdks(inRotation(2), 'a stack goes on from a leaf call into the vdso', async (t, jdk) => {
  const file = await recordFrames(jdk, 'clock');
  assert.ok((await shareBelow(file, 'Frames.clock', /os::javaTimeNanos;.*(vdso|clock_gettime)/)) > 0.5);
});

testOnJdks(inRotation(2), 'a copy stub is named, under its caller', async (t, jdk) => {
  const file = await recordFrames(jdk, 'copy', '-Xcomp', '-XX:CompileCommand=compileonly,Frames::copy');
  assert.ok((await shareBelow(file, 'Frames.copy', /byte_\w*arraycopy/)) > 0.3);
});

testOnJdks(inRotation(2), "the JVM's frames lie between a class's user and its initialiser", async (t, jdk) => {
  const file = await recordFrames(jdk, 'initialiser');
  const chain = /InstanceKlass::initialize.*JavaCalls::call.*;Frames\$Initialised\.<clinit>;Frames\.outer/;
  assert.ok((await shareBelow(file, 'Frames.main', chain)) > 0.8);
});

testOnJdks(inRotation(1), "the check of a receiver's class is not yet in any method", async (t, jdk) => {
  // Until a safepoint, the call may go through a stub that takes the check's samples.
  const safepoints = ['-XX:+UnlockDiagnosticVMOptions', '-XX:GuaranteedSafepointInterval=50'];
  const file = await recordFrames(jdk, 'virtual', '-XX:TieredStopAtLevel=1', ...safepoints);
  assert.ok((await shareBelow(file, 'Frames.dispatch', /^inline cache check/)) > 0);
  assert.ok((await shareBelow(file, 'Frames.dispatch', /^Frames\$Used\.call/)) > 0);
  assert.equal(await shareBelow(file, 'Frames.dispatch', /call;inline cache check/), 0);
});
