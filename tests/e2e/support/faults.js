// The cases of tests/programs/Faults.java.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { buildFolder, projectFolder, record } from './jitsight.js';
import { java } from './programs.js';

const libraries = path.join(buildFolder, 'tests');
const source = fs.readFileSync(path.join(projectFolder, 'tests/programs/Faults.java'), 'utf8').split('\n');

/** @param {string} text */
export function lineWith(text) {
  return 1 + source.findIndex((line) => line.includes(text));
}

/**
 * @param {import('./jdks.js').Jdk} jdk
 * @param {string} events
 * @param {string} name
 * @param {number} seconds
 * @param {{under?: string[], jvmFlags?: string[]}} options
 */
export async function recordFault(jdk, events, name, seconds, { under = [], jvmFlags = [] } = {}) {
  const command = [...under, ...java(jdk, ...jvmFlags, `-Dlibraries=${libraries}`, 'Faults', name, seconds)];
  const result = await record(['-e', events], command, { cwd: libraries });
  assert.equal(result.status, 0, result.stderr);
  return result;
}
