// Declares one test for each JDK. A supported release that is absent shows as a skip.
import { test } from 'node:test';
import { full, jdks, supportedVersions } from './jdks.js';

/** @typedef {(t: import('node:test').TestContext, jdk: import('./jdks.js').Jdk) => unknown} Body */

/**
 * @param {number[]} versions
 * @param {string} title
 * @param {Body} body
 */
export function testOnJdks(versions, title, body) {
  for (const version of versions) {
    const found = jdks.filter((jdk) => jdk.version === version);
    if (found.length === 0) test(`${title} (JDK ${version})`, { skip: 'that JDK is absent' });
    for (const jdk of found) test(`${title} (${jdk.name})`, async (t) => void (await body(t, jdk)));
  }
}

/**
 * @param {string} title
 * @param {Body} body
 */
export function testOnEachJdk(title, body) {
  testOnJdks(supportedVersions, title, body);
}

let turn = 0;

/**
 * The next `count` installed releases in rotation, so that the tests of one file cover them all
 * between them. Under `scripts/test --full`, every release.
 * @param {number} count
 * @param {number[]} versions
 */
export function inRotation(count, versions = supportedVersions) {
  const present = versions.filter((version) => jdks.some((jdk) => jdk.version === version));
  if (full || count >= present.length) return versions;
  return Array.from({ length: count }, () => present[turn++ % present.length]);
}
