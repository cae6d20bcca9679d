// The dynamic linker's trampoline keeps its frame's address in rbx, which its callees save.
import assert from 'node:assert/strict';
import { inRotation, java, record, reportStacks, testOnJdks } from './support/index.js';

testOnJdks(inRotation(1), 'a stack goes on through the lookup of a lazy symbol', async (t, jdk) => {
  // Every call through a lazy library's PLT then looks its symbol up again.
  const env = { LD_BIND_NOT: '1' };
  const { file, status } = await record(['-i', '100us'], java(jdk, 'Stress', 'threadchurn', 2), { env });
  assert.equal(status, 0);
  const callers = (await reportStacks(file)).flatMap(({ frames }) => {
    const at = frames.findIndex((frame) => frame.startsWith('_dl_runtime_resolve'));
    return at > 0 && at < frames.length - 1 ? [frames[at - 1]] : [];
  });
  if (callers.length === 0) return t.skip('the dynamic linker has no symbols, or binds nothing lazily');
  const lost = callers.filter((caller) => /^\[(unknown|broken)/.test(caller));
  assert.ok(lost.length <= 1, `${lost.length} of ${callers.length} stacks lack the caller`);
});
