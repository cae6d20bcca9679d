// Recordings that are left running: status, rotation, and the caps on disk and memory.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import {
  Service, agent, assertHoldsWork, assertNear, binary, defaultJdk, inRotation, java, jitsight, ordinaryUser,
  reportJson, reportStacks, scratch, start, succeed, testOnJdks, testWithWatchpoints, until, warningCodes, weight,
} from './support/index.js';
import { lackOfContainers, rootless, startContainer } from './support/containers.js';
import { assertWhole, awaitFiles, bytesIn, filesIn, statusOf } from './support/series.js';

const MiB = 1 << 20;
const modern = [11, 17, 21, 25, 26, 27];
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const withAgent = (options) => `-agentpath:${agent}=${options}`;
const mustRun = (...args) => succeed([binary, ...args.map(String)]);

/** The command's background process, which has the folder among its arguments. */
function keeperOf(folder) {
  return fs.readdirSync('/proc').map(Number).find((pid) => {
    try {
      return pid && fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`${folder}/`);
    } catch {
      return false; // It has just ended.
    }
  });
}

/** Records a command under rotation, and returns the files. */
async function rotated(flags, command) {
  const folder = scratch();
  const result = await jitsight(['record', ...flags, '-o', `${folder}/a.data`, '--', ...command]);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return { ...result, files: filesIn(folder) };
}

test('status leaves a JVM that has no agent alone, and refuses what is no JVM', async (t) => {
  const service = await Service.start(t);
  const { exit, state, recording } = await statusOf(service.pid);
  assert.deepEqual({ exit, state, recording }, { exit: 3, state: 'idle', recording: null });
  assert.ok(!fs.readFileSync(`/proc/${service.pid}/maps`, 'utf8').includes('libjitsight'));
  assert.ok(!service.threads().some(({ name }) => name === 'Attach Listener'), 'it was signalled');
  const other = await jitsight(['status', '-p', process.pid]);
  assert.deepEqual([other.status, other.stdout], [1, '']);
  assert.match(other.stderr, /JVM/);
  await service.finishUnharmed();
});

test('status describes a recording and a jitdump, with no attach', async (t) => {
  const folder = scratch(), file = `${folder}/a.data`;
  const options = `event=cpu@2ms,event=alloc@1m,duration=1h,file=${file},jitdump,directory=${folder}`;
  const service = await Service.start(t, { flags: ['-XX:+DisableAttachMechanism', withAgent(options)] });
  await service.obey('work 0.2');
  await until('the samples', async () => (await statusOf(service.pid)).recording.samples >= 50);
  const { exit, state, recording, jitdump, perf_map: map } = await statusOf(service.pid);
  assert.deepEqual([exit, state, recording.file, recording.rotation, map], [0, 'recording', file, null, null]);
  assert.deepEqual(recording.events, [{ name: 'cpu', rate: '2ms' }, { name: 'alloc', rate: '1m' }]);
  assertNear(recording.seconds + recording.seconds_left, 3600, 0.001, 'the whole time');
  assert.ok(recording.memory_bytes > MiB && recording.max_memory_bytes === 128 * MiB);
  assert.ok(jitdump.endsWith(`/jit-${service.pid}.dump`) && fs.existsSync(jitdump), jitdump);
  assert.match((await mustRun('status', '-p', service.pid)).stdout, /^recording +cpu@2ms alloc@1m\n(.*\n)*time .* so far, 59m/m);
  await service.finishUnharmed();
});

test('the agent stops by itself when record -p is killed', async (t) => {
  const service = await Service.start(t);
  const file = path.join(scratch(), 'a.data');
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '-o', file]);
  await recorder.printed(/recording process/);
  await service.obey('work 0.2');
  assert.equal((await statusOf(service.pid)).recording.detached, false);
  recorder.child.kill('SIGKILL');
  await until('the recording to end', async () => (await statusOf(service.pid)).exit === 3);
  await service.obey('work 0.4');
  await assertHoldsWork(file, 0.2);
  await service.finishUnharmed();
});

testOnJdks(inRotation(2), 'each file is whole, and together they hold every sample once', async (t, jdk) => {
  const folder = scratch();
  const under = [binary, 'record', '-e', 'cpu@1ms,wall@10ms', '--rotate', '250ms', '-o', `${folder}/%p-%t.data`, '--'];
  const service = await Service.start(t, { jdk, under });
  await awaitFiles(service.pid, 1);
  await service.obey('work 0.6');
  await awaitFiles(service.pid, 2);
  const { stderr } = await service.finishUnharmed();
  const files = filesIn(folder);
  assert.ok(files.length >= 4 && files.every((file) => path.basename(file).startsWith(`${service.pid}-2`)), `${files}`);

  const each = [];
  for (const file of files) each.push(await assertWhole(file, 'wall'));
  const count = ({ events }) => events.cpu.samples + events.wall.samples;
  const merged = await reportJson(files[0], ...files.slice(1));
  // The command's count is the agent's own, which runs on through all files.
  assert.equal(sum(each.map(({ report }) => count(report))), Number(/: (\d+) samples/.exec(stderr)[1]));
  assert.equal(count(merged), sum(each.map(({ report }) => count(report))));
  const worked = weight(await reportStacks(files[0], ...files.slice(1), '-e', 'cpu'), 'Split.work');
  assertNear((worked + merged.events.cpu.lost / 2) / 1000, 0.65, 0.18 + merged.events.cpu.lost / 2000, 'the CPU time in Split.work');

  // It was last woken for a sample long before the last file began.
  const asleep = each.map(({ stacks }) => weight(stacks, 'Service.sleepForever'));
  assert.ok(sum(asleep.slice(-3)) > 0, `${asleep}`);
  const seconds = merged.recordings.map((recording) => recording.seconds);
  assert.ok(sum(asleep) <= 100 * sum(seconds) + 2, `${asleep} ticks in ${seconds}`);
  // The JVM has two threads that work, and each file has only its own share of their time.
  const cpu = each.map(({ report }) => report.cost.process_cpu_seconds);
  assert.ok(sum(cpu) > 0.6 && Math.max(...cpu) < sum(cpu) - 0.05, `${cpu}`);

  // Merged, the files lie one after the other.
  const late = await reportJson(files[0], ...files.slice(1), '--from', `${Math.ceil(1000 * seconds[0]) + 20}ms`);
  assert.ok(count(late) > count(merged) - count(each[0].report) - count(each[1].report) - 200 && count(late) < count(merged));
});

testWithWatchpoints(inRotation(1), 'waste is judged in every file', async (t, jdk) => {
  const flags = ['-e', 'dead-store@500us', '--sampler', 'look-ahead', '--rotate', '300ms'];
  const { files } = await rotated(flags, java(jdk, 'Waste', 'dead50', 2));
  const events = [];
  for (const file of files) events.push((await assertWhole(file, 'dead-store')).report.events['dead-store']);
  for (const { verdicts, counts } of events) assertNear(counts['watch-judged'], verdicts, 20, 'the watches judged');
  const later = (await reportJson(files[1], ...files.slice(2))).events['dead-store'];
  assertNear(later.fraction, 0.5, 0.05 + 2.5 * later.margin, 'the dead share');
  assert.equal(later.findings[0].first.at(-1).method, 'Waste.dead50');
});

testOnJdks(inRotation(1, modern), 'objects that were made during an earlier file keep their site', async (t, jdk) => {
  const flags = ['-e', 'objects', '--sampler', 'look-ahead', '--rotate', '300ms'];
  const { files } = await rotated(flags, java(jdk, '-Xmx1g', 'ObjectCases', 'chase', 1.5));
  const [top] = (await reportJson(files.at(-2), files.at(-3))).events.objects.findings;
  assert.deepEqual([top.class, top.field, top.site], ['ObjectCases$Node', 'next', 'inferred']);
  assert.ok(top.first.some(({ method }) => method === 'ObjectCases.chase'), JSON.stringify(top.first));
});

testOnJdks(inRotation(1, modern), 'live has each surviving object in one file', async (t, jdk) => {
  const folder = scratch();
  const options = withAgent(`event=live@16k,event=alloc,event=lock,full-gc,rotate=500ms,file=${folder}/a.data`);
  const program = new Service(start(t, java(jdk, options, '-XX:+UseSerialGC', '-Xmx512m', 'Events', 'serve')));
  await program.process.printed(/ready/);
  await awaitFiles(program.pid, 1);
  await program.obey('live');
  await awaitFiles(program.pid, 2);
  assert.equal((await program.process.finish()).status, 0);
  const kept = [];
  for (const file of filesIn(folder)) {
    const { stacks } = await assertWhole(file, 'live');
    kept.push((weight(stacks, 'Events.keptOften') + weight(stacks, 'Events.keptSeldom')) / MiB);
  }
  assertNear(sum(kept), 64, 8, 'the MiB kept');
  assert.deepEqual([kept[0], kept.at(-1)], [0, 0]);
});

test('keep caps the disk, across a restart, and spares all other files', async (t) => {
  const folder = scratch(), cap = 1 * MiB;
  const run = (name) => start(t, java(defaultJdk, withAgent(`interval=200us,rotate=200ms,keep=1m,file=${name}`), 'Stress', 'classes', 100), { cwd: folder });
  fs.writeFileSync(`${folder}/a.data`, 'JITSIGHT');
  let most = 0;
  const watchUntil = (what, condition) => until(what, () => ((most = Math.max(most, bytesIn(folder))), condition()));

  const first = run('a.data');
  const [oldest] = await watchUntil('two files', () => filesIn(folder).length > 2 && filesIn(folder));
  first.signalGroup('SIGKILL');
  await first.ended;
  const earlier = filesIn(folder).filter((file) => !file.endsWith('/a.data'));
  const second = run('a.data');
  await watchUntil('the first deletion', () => !fs.existsSync(oldest));
  await watchUntil("the first run's files to go", () => !earlier.some(fs.existsSync));
  const { recording } = await statusOf(second.pid);
  second.signalGroup('SIGTERM');
  await second.ended;
  t.diagnostic(`at most ${most} bytes, over ${recording.rotation.files} files`);
  assert.ok(most <= cap && most > cap / 2, `${most} bytes`);
  assert.equal(fs.readFileSync(`${folder}/a.data`, 'utf8'), 'JITSIGHT');
  const files = filesIn(folder).filter((file) => !file.endsWith('/a.data'));
  await assertWhole(files[0], 'cpu');

  // As a JVM leaves it that is killed while it begins a file.
  const blank = `${folder}/a-20200101-000000.000Z-abcdef.data`;
  fs.writeFileSync(blank, '');
  assert.equal((await reportJson(blank, ...files)).recordings.length, files.length);
});

test('under a tight cap, a burst is spread over files', async () => {
  // The compilers have deep stacks and many symbols, and a small code cache keeps them busy.
  const command = java(defaultJdk, '-XX:ReservedCodeCacheSize=8m', 'Stress', 'codecache', 2);
  const { files, stderr } = await rotated(['-i', '500us', '--rotate', '1h', '--keep', '256k'], command);
  assert.match(stderr, /files end before their time/);
  const sizes = files.map((file) => fs.statSync(file).size);
  // The last file takes all that is left when the recording ends.
  assert.ok(sum(sizes) <= Math.max(256 << 10, sizes.at(-1)), `${sizes}`);
});

test("--detach rotates another user's JVM into the caller's folder, and push works meanwhile", async (t) => {
  const service = await Service.start(t, { user: ordinaryUser });
  const folder = scratch();
  fs.chmodSync(folder, 0o700);
  await mustRun('record', '-p', service.pid, '--detach', '-i', '1ms', '--rotate', '200ms', '--keep', '50m', '-o', `${folder}/a.data`);
  await awaitFiles(service.pid, 3);
  assert.ok(keeperOf(folder));
  for (const fd of fs.readdirSync(`/proc/${service.pid}/fd`)) {
    assert.ok(!fs.statSync(`/proc/${service.pid}/fd/${fd}`, { throwIfNoEntry: false })?.isDirectory()
      || !fs.readlinkSync(`/proc/${service.pid}/fd/${fd}`).startsWith(folder), 'the JVM holds the folder');
  }

  let requests = 0;
  const server = http.createServer((request, response) => request.resume().on('end', () => response.end(`${++requests}`)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.closeAllConnections(), server.close()));
  // Stopped, the JVM keeps its file open for as long as push takes.
  service.process.child.kill('SIGSTOP');
  const listed = filesIn(folder);
  const pushed = await jitsight(['push', '--url', `http://127.0.0.1:${server.address().port}`, '--delete', ...listed], { env: { no_proxy: '*' } });
  service.process.child.kill('SIGCONT');
  assert.equal(pushed.status, 0, pushed.stderr);
  assert.ok(requests > 0 && !fs.existsSync(listed[0]) && fs.existsSync(listed.at(-1)), pushed.stderr);

  await awaitFiles(service.pid, 1);
  await mustRun('stop', '-p', service.pid);
  await until('the background process to end', () => !keeperOf(folder));
  for (const file of filesIn(folder)) assert.equal(fs.statSync(file).uid, process.getuid());
  await assertWhole(filesIn(folder).at(-1), 'cpu');
  assert.equal((await statusOf(service.pid)).exit, 3);
  await service.finishUnharmed();
});

testOnJdks(inRotation(1), "a rootless container's files come out on the host, for its owner", async (t, jdk) => {
  const lack = lackOfContainers(rootless.owner);
  if (lack) return t.skip(lack);
  const service = await startContainer(t, { jdk, ...rootless });
  const folder = scratch(), as = { user: ordinaryUser };
  await succeed([binary, 'record', '-p', `${service.pid}`, '--detach', '--rotate', '200ms', '-o', `${folder}/a.data`], as);
  await service.obey('work 0.3');
  await awaitFiles(service.pid, 2);
  assert.match((await succeed([binary, 'status', '-p', `${service.pid}`], as)).stdout, /^rotation +every 200ms/m);
  await service.finishUnharmed();
  await until('the background process to end', () => !keeperOf(folder));
  const files = filesIn(folder);
  for (const file of files) assert.equal(fs.statSync(file).uid, ordinaryUser?.uid ?? process.getuid());
  assertNear(weight(await reportStacks(files[0], ...files.slice(1)), 'Split.work') / 100, 0.35, 0.15, 'the CPU time in Split.work');
});

test('a suspended command holds up the next file, and loses nothing', async (t) => {
  const service = await Service.start(t);
  const folder = scratch();
  const recorder = start(t, [binary, 'record', '-p', `${service.pid}`, '--rotate', '100ms', '-o', `${folder}/a.data`]);
  await awaitFiles(service.pid, 2);
  recorder.child.kill('SIGSTOP');
  await service.obey('work 0.4');
  recorder.child.kill('SIGCONT');
  await awaitFiles(service.pid, 2);
  recorder.signalGroup('SIGINT');
  assert.equal((await recorder.ended).status, 0);
  const files = filesIn(folder);
  assertNear(weight(await reportStacks(files[0], ...files.slice(1)), 'Split.work') / 100, 0.45, 0.16, 'the CPU time in Split.work');
  await service.finishUnharmed();
});

test('status tells why a detached recording ended, until the next one', async (t) => {
  const service = await Service.start(t);
  const mishaps = [
    [(folder) => (fs.renameSync(folder, `${folder}-gone`), fs.rmSync(`${folder}-gone`, { recursive: true })), /its folder has gone/],
    [(folder) => process.kill(keeperOf(folder), 'SIGKILL'), /process that made its files has gone/],
  ];
  for (const [cause, message] of mishaps) {
    const folder = scratch();
    await mustRun('record', '-p', service.pid, '--detach', '--rotate', '1h', '-o', `${folder}/a.data`);
    assert.equal((await statusOf(service.pid)).exit, 0);
    cause(folder);
    await until('the failure', async () => (await statusOf(service.pid)).exit === 4);
    assert.match((await jitsight(['status', '-p', service.pid])).stdout, message);
    await until('the background process to end', () => !keeperOf(folder));
    await until('the threads to end', async () => (await service.listed()).state === 'ready');
  }
  await assertHoldsWork((await service.record(t)).file, 0.3);
  assert.equal((await statusOf(service.pid)).state, 'idle');
  await service.finishUnharmed();
});

test('bad limits are refused before anything starts', async () => {
  const cwd = scratch();
  for (const [flags, message] of [
    [['--keep', '1g'], /needs rotate too/],
    [['--rotate', '0'], /under the limit of 100ms/],
    [['--rotate', 'daily'], /not a time/],
    [['--rotate', '1m', '--keep', '500'], /outside the limits.*bare number is bytes/],
    [['--rotate', '1m', '--keep', 'lots'], /not a size/],
    [['--rotate', '1m', '-o', '/dev/null'], /not a plain file/],
    [['--rotate', '1m', '-o', 'absent/a.data'], /folder does not exist/],
    [['--max-memory', '1m'], /outside the limits/],
  ]) {
    const { status, stderr } = await jitsight(['record', ...flags, '--', 'touch', 'ran'], { cwd });
    assert.deepEqual([status, fs.readdirSync(cwd)], [1, []], flags.join(' '));
    assert.match(stderr, message);
  }
});

testOnJdks(inRotation(1), 'classes that come and go do not fill the memory', async (t, jdk) => {
  // Under this cap a generation of names is 1.5 MiB, so they pass within the one file.
  const folder = scratch();
  const options = withAgent(`interval=100us,rotate=1h,max-memory=24m,file=${folder}/a.data`);
  const jvm = start(t, java(jdk, options, 'Stress', 'classes', 100));
  const memoryAt = async (samples) => (await until(`${samples} samples`, async () => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    const { recording } = await statusOf(jvm.pid);
    assert.equal(recording?.problem ?? null, null);
    return recording?.samples >= samples && recording;
  })).memory_bytes / MiB;
  const [early, late] = [await memoryAt(10_000), await memoryAt(30_000)];
  jvm.signalGroup('SIGTERM');
  await jvm.ended;
  t.diagnostic(`${early.toFixed(1)} MiB, then ${late.toFixed(1)}`);
  assert.ok(late < early + 5, `${early} MiB, then ${late}`);
  const { stacks } = await assertWhole(filesIn(folder)[0], 'cpu');
  assert.ok(weight(stacks, 'Stress$Kernel.applyAsLong') > 1000);
});

testOnJdks(inRotation(1, modern), 'past its memory cap the agent stops, and the JVM runs on', async (t, jdk) => {
  const file = path.join(scratch(), 'a.data');
  const options = withAgent(`event=live@1k,max-memory=8m,file=${file}`);
  const program = new Service(start(t, java(jdk, options, '-XX:+UseSerialGC', '-Xmx1g', '-Xmn600m', 'Events', 'serve')));
  await program.obey('crowd');
  await program.process.printed(/reached its cap of 8m/);
  const { exit, recording } = await statusOf(program.pid);
  assert.equal(exit, 4);
  assert.match(recording.problem, /--max-memory/);
  await program.obey('early');
  assert.equal((await program.process.finish()).status, 0);
  assert.ok(warningCodes(await reportJson(file)).includes('memory-cap'));
});
