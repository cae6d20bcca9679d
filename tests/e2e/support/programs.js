// The Java programs in tests/programs and bench/workloads, as commands.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { allJdks, defaultJdk } from './jdks.js';
import { buildFolder, projectFolder } from './jitsight.js';
import { scratch } from './processes.js';

/** @import { Jdk } from './jdks.js' */

/** @type {Record<string, {main: string, jar: string, since: number}>} */
export const workloads = {
  h2: { main: 'H2Load', jar: '/usr/share/java/h2.jar', since: 11 },
  clojure: { main: 'ClojureLoad', jar: '/usr/share/java/clojure.jar', since: 8 },
  compress: { main: 'CompressLoad', jar: '/usr/share/java/commons-compress.jar', since: 8 },
  math: { main: 'MathLoad', jar: '/usr/share/java/commons-math3.jar', since: 8 },
};

/**
 * @param {string[]} sources
 * @param {string[]} jars
 * @param {string} folder
 */
function compile(sources, jars, folder) {
  const javac = [defaultJdk, ...allJdks]
    .filter((jdk) => jdk.version > 8)
    .map((jdk) => path.join(jdk.home, 'bin/javac'))
    .find((file) => fs.existsSync(file));
  if (!javac) throw new Error('compiling the Java programs needs the javac of JDK 11 or later');
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  const fresh = fs.mkdtempSync(`${folder}-`);
  const options = ['--release', '8', '-g', '-nowarn', '-proc:none', '-encoding', 'UTF-8'];
  execFileSync(javac, [...options, '-cp', [fresh, ...jars].join(':'), '-d', fresh, ...sources]);
  // Another test file may have got there first.
  if (!fs.existsSync(folder)) fs.renameSync(fresh, folder);
}

/** @type {Map<string, string>} */
const copies = new Map();

/**
 * Compiles for Java 8, once for each version of the sources. Returns a class path that any user
 * can read, which the checkout may not be.
 * @param {string[]} sources
 * @param {string[]} jars
 */
export function classPathOf(sources, jars) {
  const hash = createHash('sha256');
  for (const source of sources) hash.update(fs.readFileSync(source));
  const folder = path.join(buildFolder, 'classes', hash.digest('hex').slice(0, 16));
  if (!fs.existsSync(folder)) compile(sources, jars, folder);
  if (!copies.has(folder)) {
    const copy = scratch();
    fs.cpSync(folder, copy, { recursive: true });
    execFileSync('chmod', ['-R', 'a+rX', copy]);
    copies.set(folder, copy);
  }
  return [copies.get(folder), ...jars].join(':');
}

/** The compiled tests/programs. */
export function testClassPath() {
  const folder = path.join(projectFolder, 'tests/programs');
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.java'));
  return classPathOf(names.sort().map((name) => path.join(folder, name)), []);
}

/**
 * For example `java(jdk, '-Xint', 'Stress', 'gc', 2)`.
 * @param {Jdk} jdk
 * @param {(string | number)[]} words JVM options, a class of tests/programs, and its arguments.
 */
export function java(jdk, ...words) {
  return [jdk.java, '-cp', testClassPath(), ...words.map(String)];
}

/**
 * @param {Jdk} jdk
 * @param {string} name A key of `workloads`.
 * @param {number} seconds
 * @param {string[]} jvmOptions
 */
export function workload(jdk, name, seconds, jvmOptions = []) {
  const { main, jar } = workloads[name];
  const source = path.join(projectFolder, 'bench/workloads', `${main}.java`);
  return [jdk.java, ...jvmOptions, '-cp', classPathOf([source], [jar]), main, String(seconds)];
}
