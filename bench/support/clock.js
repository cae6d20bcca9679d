// Costs that are measured from outside a profiler.
import path from 'node:path';
import { buildFolder, run, succeed } from '../../tests/e2e/support/index.js';

/** @typedef {{signals: number, handler_seconds: number, process_cpu_seconds: number}} Clock */

/**
 * Runs a JVM under bench/process_clock.cpp.
 * @param {string[]} command
 * @param {import('../../tests/e2e/support/processes.js').Options} [options]
 * @returns {Promise<Clock & {output: string}>}
 */
export async function clocked(command, options) {
  const library = path.join(buildFolder, 'bench/libprocess_clock.so');
  const { stdout, stderr } = await succeed(['env', `LD_PRELOAD=${library}`, ...command], options);
  const printed = /^clock: (.*)$/m.exec(stderr)?.[1];
  if (!printed) throw new Error(`the preloaded clock printed nothing:\n${stderr}`);
  return { ...JSON.parse(printed), output: stdout + stderr };
}

/**
 * What an empty signal or trap takes. Where the machine has none, the benchmark is skipped.
 * @param {'signal_cost' | 'trap_cost'} program
 */
export async function secondsEach(program) {
  const probe = await run([path.join(buildFolder, 'bench', program)]);
  if (probe.status === 0) return Number(probe.stdout) / 1e9;
  console.log(`\nSkipped: ${probe.stderr}`);
  process.exit(0);
}
