// Why a real server waits, when it is known why.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { reportJson } from './support/index.js';
import { lackOf, recordServer } from './support/servers.js';
import { lackOfAsm } from './support/traced.js';

/** A wait of a thread that serves no request is an idle one that was missed, unless it is for a CPU or a lock. */
async function waitsOf(t, setting) {
  const file = await recordServer(t, { events: 'wall@10ms,lock', ...setting });
  const { events: { wall: { waits }, lock }, findings } = await reportJson(file);
  const missed = waits.findings.filter(({ reason, frame, holders }) =>
    !['run-queue', 'gc', 'safepoint', 'vm', 'monitor'].includes(reason) && !holders && !frame.method.startsWith('Shop.'));
  const share = missed.reduce((sum, finding) => sum + finding.share, 0);
  assert.ok(share < 0.02, JSON.stringify(missed.map((wait) => [wait.share, wait.thread, wait.frame.method])));
  for (const { doing, stack } of waits.findings.flatMap(({ holders = [] }) => holders)) {
    const methods = stack.map(({ method }) => method).join(' ');
    assert.ok(doing !== 'park' || !/getTask.*ConditionObject\.await.*park/.test(methods), `an idle holder: ${methods}`);
  }
  return { top: waits.findings[0], lock, findings };
}

for (const server of ['Tomcat', 'Jetty', 'Netty']) {
  test(`a healthy ${server} waits for its database`, { skip: lackOf(server) }, async (t) => {
    const { top } = await waitsOf(t, { server, connections: 3 });
    assert.deepEqual([top.reason, top.frame.method], ['sleep', 'Shop.queryDatabase']);
  });
}

for (const [fault, reason, method] of [['monitor', 'monitor', 'Shop.reserve'], ['lock', 'park', 'Shop.book']]) {
  test(`Tomcat waits for a ${fault} that is held for long`, { skip: lackOf('Tomcat') }, async (t) => {
    const { top, lock, findings } = await waitsOf(t, { server: 'Tomcat', fault, connections: 16 });
    assert.deepEqual([findings[0].rule, findings[0].at.method], ['lock-contention', method]);
    assert.deepEqual([top.reason, top.frame.method], [reason, method]);
    assert.ok(top.share > 0.8, `${top.share}`);
    assert.deepEqual([top.holders[0].doing, top.holders[0].frame.method], ['sleep', 'Shop.queryDatabase']);
    assert.equal(lock.sites[0].frame.method, method);
    assert.equal(lock.sites.filter(({ frame }) => frame.method === method).length, 1);
  });
}

test('Tomcat on one CPU waits for it', { skip: lackOf('Tomcat') }, async (t) => {
  const { top, findings } = await waitsOf(t, { server: 'Tomcat', fault: 'compute', connections: 32, under: ['taskset', '-c', '0'] });
  assert.equal(top.reason, 'run-queue');
  assert.ok(findings.some(({ rule }) => rule === 'cpu-starved'));
  assert.ok(top.share > 0.6, `${top.share}`);
});

for (const [server, preset, method] of [['Tomcat', 'servlet', 'jakarta.servlet.http.HttpServlet.service'],
  ['Netty', 'netty', 'io.netty.channel.DefaultChannelPipeline.fireChannelRead']]) {
  test(`--trace ${preset} has the requests of ${server}, and their samples`, { skip: lackOf(server) || lackOfAsm }, async (t) => {
    const file = await recordServer(t, { server, connections: 3, events: 'wall', flags: ['--trace', preset] });
    const { traces } = await reportJson(file);
    assert.ok(traces.some((trace) => trace.method === method && trace.calls > 50), JSON.stringify(traces.map((trace) => [trace.method, trace.calls])));
  });
}

test('buffers that a handler of Netty does not release are the first finding', { skip: lackOf('Netty') }, async (t) => {
  const [first] = (await reportJson(await recordServer(t, { server: 'Netty', fault: 'leak', connections: 1, events: 'nativemem' }))).findings;
  assert.deepEqual([first.rule, first.evidence.cause, first.at.method, first.at.line], ['native-leak', 'netty', 'NettyShop.channelRead0', 22]);
});

test('Tomcat has little memory that is not accounted for, and no leak', { skip: lackOf('Tomcat') }, async (t) => {
  const { memory, findings } = await reportJson(await recordServer(t, { server: 'Tomcat', connections: 8, events: 'nativemem' }));
  assert.ok(memory.end.parts.rest < 0.05 * memory.end.resident_bytes, JSON.stringify(memory.end));
  assert.deepEqual(findings.map(({ title }) => title), []);
});
