// What the tests of the waste events share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { binary, projectFolder, record } from './jitsight.js';
import { testOnJdks } from './matrix.js';

/** @import { Body } from './matrix.js' */
/** @typedef {{method: string, line: number | null}} Frame */
/** @typedef {{share: number, first: Frame[], second: Frame[]}} Finding */
/** @typedef {{verdicts: number, fraction: number, margin: number, findings: Finding[], counts: object}} WasteEvent */

export const wasteEvents = ['dead-store', 'silent-store', 'redundant-load'];

export const programsFolder = path.join(projectFolder, 'tests/programs');

/** @type {boolean | undefined} */
let hasWatchpoints;

/** For a test's `skip`. Only a plain "no" skips, so that a broken `doctor` hides nothing. */
export function lackOfWatchpoints() {
  hasWatchpoints ??= !/watchpoints +no /.test(spawnSync(binary, ['doctor']).stdout.toString());
  return !hasWatchpoints && 'this machine gives no hardware watchpoints';
}

/**
 * @param {number[]} versions
 * @param {string} title
 * @param {Body} body
 */
export function testWithWatchpoints(versions, title, body) {
  testOnJdks(versions, title, (t, jdk) => {
    const lack = lackOfWatchpoints();
    return lack ? t.skip(lack) : body(t, jdk);
  });
}

/**
 * With look-ahead also where there are counters, since the truths are weighted by time.
 * @param {string} events
 * @param {string[]} command
 */
export async function recordWaste(events, command, interval = '500us') {
  const result = await record(['-e', events, '-i', interval, '--sampler', 'look-ahead'], command);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return result.file;
}

/**
 * The number of the first line of a test program that holds `text`.
 * @param {string} program
 * @param {string} text
 */
export function lineOf(program, text) {
  const lines = fs.readFileSync(path.join(programsFolder, `${program}.java`), 'utf8').split('\n');
  const index = lines.findIndex((line) => line.includes(text));
  assert.notEqual(index, -1, `${program}.java has no "${text}"`);
  return index + 1;
}

/**
 * Within 5 points of the truth, and under 2% where that is 0.
 * @param {import('node:test').TestContext} t
 * @param {WasteEvent} event
 * @param {number} truth
 */
export function assertFraction(t, { verdicts, fraction, margin, counts }, truth) {
  const measured = `${(100 * fraction).toFixed(1)}% ± ${(100 * margin).toFixed(1)} from ${verdicts} verdicts`;
  const message = `${measured}, and the truth is ${100 * truth}%: ${JSON.stringify(counts)}`;
  t.diagnostic(measured);
  assert.ok(verdicts >= 100, message);
  assert.ok(Math.abs(fraction - truth) < (truth === 0 ? 0.02 : 0.05), message);
}

/**
 * Both accesses of the top finding, which has most of the waste, are on this line of `program`.
 * @param {WasteEvent} event
 * @param {string} program
 * @param {number} line
 */
export function assertTopPair({ findings: [top] }, program, line) {
  const own = (/** @type {Frame[]} */ frames) =>
    frames.filter(({ method }) => method.startsWith(`${program}.`)).at(-1)?.line;
  assert.deepEqual([own(top.first), own(top.second)], [line, line]);
  assert.ok(top.share > 0.7, `the top finding has only ${top.share} of the waste`);
}

/** @param {number} pid */
export function perfDescriptorCount(pid) {
  const isEvent = (/** @type {string} */ fd) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/fd/${fd}`).includes('perf_event');
    } catch {
      return false; // It has just been closed.
    }
  };
  try {
    return fs.readdirSync(`/proc/${pid}/fd`).filter(isEvent).length;
  } catch {
    return 0; // It has just ended.
  }
}
