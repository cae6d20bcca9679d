// The JDKs that tests and benchmarks run on.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** @typedef {{home: string, java: string, version: number, name: string}} Jdk */

export const supportedVersions = [8, 11, 17, 21, 25, 26, 27];

/** Set by `scripts/test --full`. */
export const full = process.env.JITSIGHT_TEST_FULL === '1';

const cache = process.env.JITSIGHT_CACHE || `/var/tmp/jitsight-${os.userInfo().uid}`;

/** @param {string} folder */
function entries(folder) {
  return fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : [];
}

/**
 * @param {string} folder A JDK's home, or a conda prefix that holds one.
 * @returns {Jdk[]} One, or none.
 */
function jdkIn(folder) {
  const found = [path.join(folder, 'lib/jvm'), folder].find((home) =>
    fs.existsSync(path.join(home, 'bin/java')),
  );
  if (!found) return [];
  const home = fs.realpathSync(found);
  const java = path.join(home, 'bin/java');
  // The launcher answers this without starting a JVM. Not every build has a `release` file.
  const { stderr } = spawnSync(java, ['-fullversion'], { encoding: 'utf8' });
  const version = Number(/full version "(?:1\.)?(\d+)/.exec(stderr)?.[1]);
  return version ? [{ home, java, version, name: `JDK ${version}` }] : [];
}

function discover() {
  const named = (process.env.JITSIGHT_TEST_JDKS ?? '').split(':').filter(Boolean);
  const unusable = named.find((folder) => jdkIn(folder).length === 0);
  if (unusable) throw new Error(`JITSIGHT_TEST_JDKS names '${unusable}', which holds no JDK`);

  const installed = [process.env.JAVA_HOME || [], entries('/usr/lib/jvm'), entries(cache)].flat();
  const chosen = named.flatMap(jdkIn);
  for (const jdk of installed.flatMap(jdkIn)) {
    if (!chosen.some((other) => other.version === jdk.version)) chosen.push(jdk);
  }
  return chosen.sort((a, b) => a.version - b.version);
}

/** Every JDK in JITSIGHT_TEST_JDKS, and one of each other release that is installed. */
export const allJdks = discover();

/** @param {number} version */
export function jdkOf(version) {
  return allJdks.find((jdk) => jdk.version === version);
}

export const jdks = allJdks.filter((jdk) => supportedVersions.includes(jdk.version));

/** For a test whose subject does not depend on the release. */
export const defaultJdk = jdkOf(17) ?? jdks.at(-1) ?? allJdks[0];
if (!defaultJdk) throw new Error('no JDK found: install one, or name it in JITSIGHT_TEST_JDKS');
