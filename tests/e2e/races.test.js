// The agent under ThreadSanitizer, in a real JVM: the ring, the drain thread, starts, rotations and stops.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildFolder, defaultJdk, java, reportJson, run, scratch, start, succeed, until } from './support/index.js';

const agent = path.join(buildFolder, 'tsan/lib/libjitsight.so');
const runtime = execFileSync('c++', ['-print-file-name=libtsan.so'], { encoding: 'utf8' }).trim();
const needs = {
  skip: (!fs.existsSync(agent) && 'scripts/test has not built the agent with ThreadSanitizer') ||
    (spawnSync('setarch', ['-R', 'true']).status !== 0 && 'ThreadSanitizer needs setarch -R'),
};

// HotSpot handles its own faults, and synchronizes in ways that the sanitizer cannot see.
const options = 'handle_segv=0 handle_sigbus=0 handle_sigfpe=0 report_signal_unsafe=0 detect_deadlocks=0 ' +
  'report_thread_leaks=0 ignore_noninstrumented_modules=1';
const sanitized = (...words) =>
  ['setarch', '-R', 'env', `LD_PRELOAD=${runtime}`, `TSAN_OPTIONS=${options}`, ...java(defaultJdk, '-Xmx256m', ...words)];
const events = 'event=cpu@2ms,event=wall@10ms,event=alloc@64k,event=live@64k,event=lock';

function assertNoRace({ status, stderr }) {
  assert.doesNotMatch(stderr, /ThreadSanitizer/);
  assert.equal(status, 0, stderr);
}

test('a recording that rotates until the JVM exits', needs, async () => {
  const folder = scratch();
  assertNoRace(await run(sanitized(`-agentpath:${agent}=${events},rotate=1s,file=${folder}/a.data`, 'Events', 'alloc', 'locks', 'scramble')));
  const files = fs.readdirSync(folder).map((name) => path.join(folder, name));
  assert.ok(files.length >= 2, `${files}`);
  const report = await reportJson(...files);
  for (const event of ['cpu', 'wall', 'alloc', 'lock']) assert.ok(report.events[event].samples > 10, event);
});

test('recordings that start and stop while threads come and go', needs, async (t) => {
  const jvm = start(t, sanitized('Events', 'serve'));
  await jvm.printed(/^ready$/m);
  for (let round = 1; round <= 3; ++round) {
    const file = path.join(scratch(), 'test.data');
    await succeed([path.join(defaultJdk.home, 'bin/jcmd'), `${jvm.pid}`, 'JVMTI.agent_load', agent, `"${events},duration=500ms,file=${file}"`]);
    jvm.child.stdin.write('locks\n');
    await jvm.printed(new RegExp(`^obeyed ${round}$`, 'm'));
    const report = await until('its end', async () => {
      const read = await reportJson(file);
      return read.recordings[0].finished && read;
    });
    assert.ok(report.events.wall.samples > 10);
  }
  assertNoRace(await jvm.finish());
});
