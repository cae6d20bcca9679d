// The files of a rotating recording, and what `jitsight status` says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { jitsight, reportJson, reportStacks, weight } from './jitsight.js';
import { until } from './processes.js';

/** In the order of their names. @param {string} folder */
export function filesIn(folder) {
  return fs.readdirSync(folder).sort().map((name) => path.join(folder, name));
}

/** A file may be deleted at any moment. @param {string} folder */
export function bytesIn(folder) {
  const size = (/** @type {string} */ file) => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return filesIn(folder).reduce((sum, file) => sum + size(file), 0);
}

/** The JSON, with the exit status as `exit`. @param {number} pid */
export async function statusOf(pid) {
  const { status, stdout, stderr } = await jitsight(['status', '-p', pid, '-f', 'json']);
  assert.notEqual(stdout, '', stderr);
  return { exit: status, ...JSON.parse(stdout) };
}

/**
 * Waits until a recording has begun `count` further files.
 * @param {number} pid
 * @param {number} count
 */
export async function awaitFiles(pid, count) {
  const files = async () => {
    const { recording } = await statusOf(pid);
    assert.equal(recording?.problem ?? null, null);
    return recording?.rotation.files ?? 0;
  };
  const before = await files();
  await until(`${count} more files`, async () => (await files()) >= before + count);
}

/**
 * Checks that a file refers to nothing that it lacks, and returns its report and stacks.
 * @param {string} file
 * @param {string} event
 */
export async function assertWhole(file, event) {
  const report = await reportJson(file);
  const stacks = await reportStacks(file, '-e', event, '--threads');
  assert.equal(report.recordings[0].finished, true, file);
  for (const lack of ['[unknown thread]', '[broken: missing from the recording]']) {
    assert.equal(weight(stacks, lack), 0, `${lack} in ${file}`);
  }
  // A walk itself meets code with no name now and then.
  const unnamed = stacks.filter(({ frames }) => frames.includes('[unknown]')).length;
  assert.ok(unnamed <= 3 + stacks.length / 100, `${unnamed} of ${stacks.length} stacks in ${file} have [unknown]`);
  return { report, stacks };
}
