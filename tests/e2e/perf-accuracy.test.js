// Whether real perf gives Java code the right names and lines.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  agent, binary, compat, full, inRotation, java, projectFolder, scratch, succeed, testOnJdks,
  workload, workloads,
} from './support/index.js';
import {
  compareRoutes, cpuClock, generatedSamples, inject, mapPath, noPerf, perf, perfEnv, readMap,
  startMapped, tidyMap,
} from './support/perf.js';

const versions = [8, 17, 25, 27];
const record = ['record', ...cpuClock, '-k', '1', '-F', '2000', '-B'];

/** @type {Record<string, (pid: string) => string[]>} */
const mapCommands = {
  'perf map': (pid) => [binary, 'perf', 'map', '-p', pid],
  'create-java-perf-map.sh': (pid) => [compat('create-java-perf-map.sh'), pid],
};

Object.entries(workloads).forEach(([name, { since }], turn) => {
  const routes = Object.entries(mapCommands).filter((_, i) => full || i === turn % 2);
  for (const [route, mapCommand] of routes) {
    const releases = inRotation(1, versions.filter((version) => version >= since));
    testOnJdks(releases, `${route} at the start names the warm-up of ${name}`, async (t, jdk) => {
      if (noPerf) return t.skip(noPerf);
      const file = path.join(scratch(), 'perf.data');
      const jvm = startMapped(t, workload(jdk, name, 100));
      const pid = `${jvm.pid}`;
      await succeed(mapCommand(pid));
      await succeed([binary, 'perf', 'jitdump', '-p', pid]);
      await perf([...record, '-o', file, '-p', pid, '--', 'sleep', '3']);
      jvm.signalGroup('SIGTERM');
      await jvm.ended;

      readMap(mapPath(jvm.pid));
      const { samples, unresolved, differing, overwritten } = await compareRoutes(file);
      t.diagnostic(`${samples} samples, ${unresolved} unresolved, ${differing} named otherwise`);
      if (overwritten > 0) t.diagnostic(`${overwritten} of those at addresses that were reused later`);
      assert.ok(samples > 100, `${samples} samples`);
      assert.ok(unresolved <= Math.ceil(0.001 * samples), `${unresolved} of ${samples} unresolved`);
      // No map can name two owners of one address. Only clojure unloads code during its warm-up.
      const avoidable = differing - (name === 'clojure' ? overwritten : 0);
      assert.ok(avoidable <= 0.01 * samples, `${avoidable} of ${samples} have another name`);
    });
  }
});

testOnJdks(inRotation(2, versions), 'a jitdump names code at reused addresses', async (t, jdk) => {
  if (noPerf) return t.skip(noPerf);
  const file = path.join(scratch(), 'perf.data');
  const flags = ['-XX:ReservedCodeCacheSize=3m', '-Xmx32m', `-agentpath:${agent}=jitdump,perfmap`];
  const log = await perf([...record, '-o', file, '--', ...java(jdk, ...flags, 'CodeChurn', 100)]);
  const turns = [...log.matchAll(/^(Turn\d+) (\d+) (\d+)$/gm)].map(([, name, start, end]) => {
    return { name, start: Number(start) / 1e9, end: Number(end) / 1e9 };
  });
  const samples = await generatedSamples(await inject(file));
  const pid = Number(/jitted-(\d+)/.exec(samples.map(({ file }) => file).join())?.[1]);
  tidyMap(t, pid);
  readMap(mapPath(pid));

  // During a turn the program runs that turn's class, its own loop, and the JVM's stubs.
  const isAlwaysThere = /^(CodeChurn\.run|java\.lang\.System\.nanoTime)\(|^[^.[]*$/;
  const owners = new Map();
  const wrong = [];
  let [judged, reused, unnamed] = [0, 0, 0];
  for (const { time, name, address } of samples) {
    const turn = turns.find(({ start, end }) => time > start && time < end);
    if (!turn || isAlwaysThere.test(name)) continue;
    judged++;
    // With so small a code cache, the first compiler's code can be swept between two looks.
    if (name === '[short-lived method]') unnamed++;
    else if (!name.startsWith(`CodeChurn$${turn.name}.`)) wrong.push(`${name} in ${turn.name}`);
    const neighbourhood = address.slice(0, -2);
    if (!owners.has(neighbourhood)) owners.set(neighbourhood, turn);
    if (owners.get(neighbourhood) !== turn) reused++;
  }
  t.diagnostic(`${judged} samples, ${reused} at reused addresses, ${wrong.length} wrong, ${unnamed} unnamed`);
  assert.ok(reused > 0.1 * judged && reused > 50, `${reused} of ${judged} at reused addresses`);
  assert.ok(wrong.length <= Math.ceil(0.001 * judged), [...new Set(wrong)].join('; '));
  assert.ok(unnamed <= 0.01 * judged, `${unnamed} of ${judged} unnamed`);
});

const programs = path.join(projectFolder, 'tests/programs');
const hotLine =
  1 +
  fs.readFileSync(`${programs}/HotLine.java`, 'utf8').split('\n').findIndex((line) => {
    return line.includes('// The hot line.');
  });

testOnJdks(inRotation(2, versions), 'perf annotate finds the hot line', async (t, jdk) => {
  if (noPerf) return t.skip(noPerf);
  const file = path.join(scratch(), 'perf.data');
  const flags = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=exclude,HotLine::main'];
  const option = `-agentpath:${agent}=jitdump,unfoldall`;
  const jvm = startMapped(t, java(jdk, ...flags, '-Xbatch', option, 'HotLine', 100));
  await jvm.printed(/ready/);
  await perf([...record, '-o', file, '-p', `${jvm.pid}`, '--', 'sleep', '1']);
  jvm.signalGroup('SIGTERM');
  await jvm.ended;

  const byMap = await generatedSamples(file);
  const inlined = byMap.filter(({ name }) => name === 'LHotLine;::loop->LHotLine;::divide');
  assert.ok(inlined.length > 0.8 * byMap.length, `${inlined.length} of ${byMap.length} in divide`);

  const words = ['annotate', '--stdio', '-l', '-i', await inject(file), '-s', 'HotLine.loop(J)J'];
  const text = await perf(words, { cwd: programs, env: perfEnv });
  const [, percent, line] = /^ +([\d.]+) +HotLine\.java:(\d+)$/m.exec(text) ?? assert.fail(text);
  t.diagnostic(`${percent}% on line ${line}`);
  assert.equal(Number(line), hotLine);
  assert.ok(Number(percent) > 80, `${percent}% on the hot line`);
  assert.match(text, /\/\/ The hot line\./);
});
