// Linux perf as the outside reader of maps and jitdumps, and strict parsers of both formats.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { isRoot, scratch, start, succeed } from './processes.js';

/** @import { TestContext } from 'node:test' */
/** @import { Options } from './processes.js' */
/** @typedef {{tid: number, time: number, address: string, name: string, file: string}} PerfSample */

/** A home of its own, because perf keeps a copy of every piece of code there. */
export const perfEnv = { HOME: scratch(), PERF_PAGER: 'cat' };

/** A software event, so that tests measure the same with and without performance counters. */
export const cpuClock = ['-e', 'cpu-clock:u', '--no-bpf-event'];

const trial = ['record', ...cpuClock, '-B', '-o', path.join(scratch(), 'trial'), 'true'];

/** Why the tests that run perf are skipped, or false. */
export const noPerf =
  spawnSync('perf', trial, { env: { ...process.env, ...perfEnv } }).status !== 0 &&
  'perf is absent, or may not open events';

/** @param {string[]} args @param {Options} [options] */
export async function perf(args, options) {
  return (await succeed(['perf', ...args], { env: perfEnv, ...options })).stdout;
}

/** @param {number} pid */
export const mapPath = (pid) => `/tmp/perf-${pid}.map`;

/** Removes the process's map when the test ends. @param {TestContext} t @param {number} pid */
export function tidyMap(t, pid) {
  t.after(() => fs.rmSync(mapPath(pid), { force: true }));
}

/**
 * Starts a JVM whose map is removed when the test ends.
 * @param {TestContext} t
 * @param {string[]} command
 * @param {Options} [options]
 */
export function startMapped(t, command, options) {
  const jvm = start(t, command, { env: perfEnv, ...options });
  tidyMap(t, jvm.pid);
  return jvm;
}

/**
 * The samples in generated code, in order of time.
 * @param {string} file
 * @returns {Promise<PerfSample[]>}
 */
export async function generatedSamples(file) {
  const text = await perf(['script', '-i', file, '-G', '--ns', '-F', 'tid,time,ip,sym,dso']);
  const line = /^ *(\d+) +([\d.]+): +(\w+) (.*) \((.*\/(?:perf-\d+\.map|jitted-[\d-]+\.so))\)$/gm;
  return [...text.matchAll(line)].map(([, tid, time, address, name, file]) => {
    return { tid: Number(tid), time: Number(time), address, name, file };
  });
}

/** Returns the new file. @param {string} file */
export async function inject(file) {
  await perf(['inject', '-j', '-i', file, '-o', `${file}.jit`]);
  return `${file}.jit`;
}

/**
 * Fails unless every line is whole and no two ranges overlap.
 * @param {string} file
 */
export function readMap(file) {
  const text = fs.readFileSync(file, 'utf8');
  assert.ok(text === '' || text.endsWith('\n'), 'the map ends in half a line');
  const entries = text.split('\n').slice(0, -1).map((line) => {
    const match = /^([0-9a-f]+) ([1-9a-f][0-9a-f]*) (.{3,})$/.exec(line);
    assert.ok(match, `not a line of a map: ${line}`);
    const begin = parseInt(match[1], 16);
    return { begin, end: begin + parseInt(match[2], 16), name: match[3] };
  });
  entries.sort((a, b) => a.begin - b.begin);
  entries.slice(1).forEach((entry, i) => {
    assert.ok(entries[i].end <= entry.begin, `${entries[i].name} overlaps ${entry.name}`);
  });
  return entries;
}

/** The jitdumps under a folder. @param {string} folder */
export function dumpsIn(folder) {
  return fs.readdirSync(folder).flatMap((inner) => {
    const names = inner.startsWith('java-jit-') ? fs.readdirSync(path.join(folder, inner)) : [];
    return names.filter((name) => name.endsWith('.dump')).map((name) => `${folder}/${inner}/${name}`);
  });
}

/**
 * Fails unless every record is whole.
 * @param {string} file
 */
export function readDump(file) {
  const bytes = fs.readFileSync(file);
  assert.equal(bytes.toString('latin1', 0, 4), 'DTiJ');
  const names = [],
    loads = [];
  let closed = false;
  for (let at = bytes.readUInt32LE(8); at < bytes.length; ) {
    const [id, size] = [bytes.readUInt32LE(at), bytes.readUInt32LE(at + 4)];
    assert.ok(size >= 16 && at + size <= bytes.length, 'the jitdump ends in half a record');
    if (id === 0) {
      const [time, begin, length] = [8, 32, 40].map((i) => Number(bytes.readBigUInt64LE(at + i)));
      loads.push({ time: time / 1e9, begin, end: begin + length });
      names.push(bytes.toString('utf8', at + 56, bytes.indexOf(0, at + 56)));
    }
    closed = id === 3;
    at += size;
  }
  return { names, loads, closed };
}

/** A name of a map with `msig`, or without, as a jitdump spells it up to its descriptor. */
const asInDump = (/** @type {string} */ name) =>
  name.replace(/^L(.*);::/, (_, holder) => `${holder.replaceAll('/', '.')}.`);

/**
 * Reads one recording through the map and through the jitdump, and counts where they differ.
 * `overwritten` are those of them where the jitdump shows later code at the sample's address.
 * @param {string} file
 */
export async function compareRoutes(file) {
  const byMap = await generatedSamples(file);
  const byDump = await generatedSamples(await inject(file));
  const dumped = new Map(byDump.map((sample) => [`${sample.tid} ${sample.time}`, sample]));
  const named = byMap.filter(({ name }) => name !== '[unknown]');
  const differing = named.filter(({ tid, time, name }) => {
    const other = dumped.get(`${tid} ${time}`)?.name ?? '';
    return other !== name && !other.startsWith(`${asInDump(name)}(`);
  });
  const folder = path.dirname(byDump.find(({ name }) => name !== '[unknown]')?.file ?? '');
  const dump = fs.readdirSync(folder).find((name) => name.endsWith('.dump'));
  const { loads } = readDump(`${folder}/${dump}`);
  const overwritten = differing.filter(({ time, address }) => {
    const at = parseInt(address, 16);
    return loads.some((load) => load.time > time && load.begin <= at && at < load.end);
  });
  return {
    samples: byMap.length,
    unresolved: byMap.length - named.length,
    differing: differing.length,
    overwritten: overwritten.length,
  };
}

const unshare = ['unshare', ...(isRoot ? [] : ['--map-root-user']), '--pid', '--mount-proc'];

export const noNamespaces =
  spawnSync(unshare[0], [...unshare.slice(1), '--fork', 'true']).status !== 0 &&
  'namespaces are not allowed here';

/**
 * The words that run a command with pids and a /tmp of its own. The tests' folders stay visible.
 * @param {string} [tmpOptions] For its tmpfs.
 */
export function inContainer(tmpOptions = 'rw') {
  const script = `cd "$0" && mount -t tmpfs -o ${tmpOptions} tmpfs /tmp && mkdir -p "$0" &&
    mount --no-canonicalize --bind . "$0" && cd "$0" && exec "$@"`;
  return [...unshare, '--kill-child', 'sh', '-c', script, path.dirname(perfEnv.HOME)];
}
