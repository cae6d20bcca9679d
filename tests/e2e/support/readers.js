// Other people's readers for the exports, and a protobuf decoder that knows no schema.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { binary } from './jitsight.js';
import { scratch, succeed } from './processes.js';

/**
 * Exports to a new file, and returns its path.
 * @param {string} recording
 * @param {string} name Its extension gives the format.
 * @param {string[]} flags
 */
export async function exported(recording, name, ...flags) {
  const file = path.join(scratch(), name);
  await succeed([binary, 'report', recording, '-o', file, ...flags]);
  return file;
}

const goTools = spawnSync('go', ['env', 'GOTOOLDIR'], { encoding: 'utf8' }).stdout?.trim();

/** For a test's `skip`. */
export const lackOfPprof = !goTools && "Go's pprof is absent";

/**
 * What `pprof -raw` reads in a file. A sample's frames run from root to leaf.
 * @param {string} file
 */
export async function readPprof(file) {
  const { stdout, stderr } = await succeed(['go', 'tool', 'pprof', '-raw', file]);
  if (stderr) throw new Error(`pprof complained: ${stderr}`);
  const [heading, sampleText, locationText] = stdout.split(/^(?:Samples:|Locations|Mappings)\n/m);
  const locations = new Map(locationText.split(/^ *(?=\d+: 0x)/m).filter(Boolean).map((text) => [
    parseInt(text),
    text.replace(/^\d+: 0x0 M=1 /, '').trimEnd().split('\n').map((line) => line.trim().replace(/ s=0.*$/, '').replace(/(:\d+):0$/, '$1')), // Go 1.22 added a column.
  ]));
  const [types, ...lines] = sampleText.trimEnd().split('\n');
  const samples = lines.join('\n').split(/^ *(?=\d[\d ]*: )/m).filter(Boolean).map((text) => {
    const [first, labels = ''] = text.split('\n');
    const [values, ids] = first.split(':').map((part) => part.trim().split(/ +/).map(Number));
    const places = ids.map((id) => /** @type {string[]} */ (locations.get(id)));
    return { values, frames: places.flat().reverse(), physicalFrames: ids.length, labels: labels.trim() };
  });
  const totals = types.split(' ').map((type, i) => [type, samples.reduce((sum, s) => sum + s.values[i], 0)]);
  return { heading, samples, totals: Object.fromEntries(totals) };
}

/**
 * The values of the events that a JDK's `jfr` tool reads in a file, by type.
 * @param {import('./jdks.js').Jdk} jdk
 * @param {string} file
 * @param {number} depth
 * @returns {Promise<Record<string, any[]>>}
 */
export async function readJfr(jdk, file, depth = 64) {
  const jfr = [path.join(jdk.home, 'bin/jfr'), '-J-Dfile.encoding=UTF-8', '-J-Dstdout.encoding=UTF-8'];
  const { stdout } = await succeed([...jfr, 'print', '--json', '--stack-depth', `${depth}`, file]);
  /** @type {Record<string, any[]>} */
  const events = {};
  for (const { type, values } of JSON.parse(stdout).recording.events) (events[type] ??= []).push(values);
  return events;
}

/**
 * @param {Buffer} bytes
 * @param {number} at
 * @returns {[bigint, number]} The number, and where it ends.
 */
function varintAt(bytes, at) {
  let value = 0n;
  for (let shift = 0n; ; shift += 7n) {
    value |= BigInt(bytes.readUInt8(at) & 127) << shift;
    if (bytes[at++] < 128) return [value, at];
  }
}

/**
 * The values of each field of a message, by number: integers, or bytes.
 * @param {Buffer} bytes
 * @returns {any[][]}
 */
function fieldsOf(bytes) {
  /** @type {any[][]} */
  const fields = Array.from({ length: 16 }, () => []);
  for (let at = 0; at < bytes.length; ) {
    const [key, afterKey] = varintAt(bytes, at);
    const [value, end] = varintAt(bytes, afterKey);
    const isDelimited = (key & 7n) === 2n;
    at = isDelimited ? end + Number(value) : end;
    fields[Number(key >> 3n)].push(isDelimited ? bytes.subarray(end, at) : value);
  }
  return fields;
}

/**
 * Follows each sample's context to the root, and checks that every link has its inverse.
 * @param {string} file
 */
export function readDrcctprof(file) {
  const profile = fieldsOf(fs.readFileSync(file));
  const text = (/** @type {bigint[]} */ [index = 0n]) => profile[7][Number(index)].toString();
  const [contexts, locations, functions, files] = [3, 4, 5, 6].map((number) =>
    new Map(profile[number].map(fieldsOf).map((fields) => [fields[1][0] ?? 0n, fields])));
  /** @type {(table: Map<bigint, any[][]>, id: bigint[]) => any[][]} */
  const follow = (table, [id = 0n]) => /** @type {any[][]} */ (table.get(id));
  const samples = profile[2].map(fieldsOf).map((sample) => {
    const frames = [];
    let context = follow(contexts, sample[1]);
    for (; context[1][0] !== 2n ** 63n - 1n; context = follow(contexts, context[3])) {
      const line = fieldsOf(follow(locations, context[2])[2][0]);
      const method = follow(functions, line[1]);
      frames.unshift(`${text(method[2])} ${text(follow(files, method[4])[3])}:${line[2][0]}`);
      const packed = follow(contexts, context[3])[4][0], children = [];
      for (let at = 0; at < packed.length; at = varintAt(packed, at)[1]) children.push(varintAt(packed, at)[0]);
      if (!children.includes(context[1][0])) throw new Error(`the parent of ${frames[0]} does not list it`);
    }
    return { frames, weight: Number(fieldsOf(sample[2][0])[2][0]) };
  });
  return { metric: text(fieldsOf(profile[1][0])[3]), samples };
}
