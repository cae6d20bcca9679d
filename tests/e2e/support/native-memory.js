// tests/programs/NativeMemory.java, and what the JVM and the kernel say of a process's memory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { binary, buildFolder, reportJson } from './jitsight.js';
import { scratch, succeed } from './processes.js';

/** @import { Jdk } from './jdks.js' */

/** @param {string} name */
export const testLibrary = (name) => path.join(buildFolder, 'tests', `lib${name}.so`);

/** The JVM option that has a library loaded and unloaded for as long as it runs. */
export const reloading = `-agentpath:${testLibrary('native_memory_now')}=${testLibrary('native_memory_lazy')}`;

/**
 * The kernel's resident bytes, in all and of files. ZGC's heap is left out of both.
 * @param {number} pid
 */
function smapsOf(pid) {
  const sums = { all: 0, files: 0 };
  for (const [, name, kib] of fs.readFileSync(`/proc/${pid}/smaps`, 'utf8').matchAll(/^\w+-\w+ \S+ \S+ \S+ \S+ *(.*)\n[^]*?^Rss: +(\d+)/gm)) {
    if (name.includes('java_heap')) continue;
    sums.all += 1024 * Number(kib);
    if (name.startsWith('/')) sums.files += 1024 * Number(kib);
  }
  return sums;
}

/**
 * The resident bytes of the regions that the JVM's own tracking has for each of its parts. It needs
 * -XX:NativeMemoryTracking=detail.
 * @param {Jdk} jdk
 * @param {number} pid
 */
async function residentByTracking(jdk, pid) {
  const { stdout } = await succeed([`${jdk.home}/bin/jcmd`, `${pid}`, 'VM.native_memory', 'detail']);
  const pagemap = fs.openSync(`/proc/${pid}/pagemap`, 'r');
  /** @type {Record<string, number>} */
  const parts = {};
  for (const [, begin, end, part] of stdout.matchAll(/^\[(0x\w+) - (0x\w+)\] reserved (?:and committed )?\d+KB for (.+?)(?: from)?$/gm)) {
    const entries = new BigUint64Array(Math.min(2 ** 22, Number((BigInt(end) - BigInt(begin)) / 4096n)));
    fs.readSync(pagemap, entries, 0, entries.byteLength, (BigInt(begin) / 4096n) * 8n);
    parts[part] = (parts[part] ?? 0) + 4096 * entries.filter((entry) => (entry >> 56n & 0x81n) === 0x81n).length;
  }
  fs.closeSync(pagemap);
  return parts;
}

/**
 * Attaches to a JVM that is idle, and returns its account.
 * @param {Jdk} jdk
 * @param {number} pid
 */
export async function assertAgreesWithTracking(jdk, pid) {
  // The first use of each leaves memory behind.
  await residentByTracking(jdk, pid);
  const file = path.join(scratch(), 'test.data');
  await succeed([binary, 'record', '--detach', '-p', `${pid}`, '-e', 'nativemem', '-o', file]);
  const tracked = await residentByTracking(jdk, pid);
  const kernel = smapsOf(pid);
  await succeed([binary, 'stop', '-p', `${pid}`]);
  const { end } = (await reportJson(file)).memory;
  const hasSharedHeap = fs.readFileSync(`/proc/${pid}/maps`, 'utf8').includes('java_heap');
  const others = {
    metaspace: (tracked.Metaspace ?? 0) + tracked.Class,
    code_cache: tracked.Code,
    thread_stacks: tracked['Thread Stack'],
    mapped_files: kernel.files,
    ...(hasSharedHeap ? {} : { java_heap: tracked['Java Heap'], gc_tables: tracked.GC }),
  };
  // The JVM books the tables that go with its code and some task queues differently.
  const leeway = 1 << 20;
  const faults = Object.entries(others).filter(([part, bytes]) => Math.abs(end.parts[part] - bytes) > Math.max(0.1 * bytes, leeway));
  assert.deepEqual(faults, [], JSON.stringify({ ours: end.parts, others }));
  assert.ok(end.parts.rest < 0.05 * end.resident_bytes, JSON.stringify(end));
  const all = end.resident_bytes - (hasSharedHeap ? end.parts.java_heap : 0);
  assert.ok(Math.abs(all / kernel.all - 1) < 0.03, `${all} against ${kernel.all}`);
  return { ...end, others };
}
