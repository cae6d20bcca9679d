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
  // A command that starts the JVM ends last.
  const printed = [...stderr.matchAll(/^clock: (.*)$/gm)].at(-1)?.[1];
  if (!printed) throw new Error(`the preloaded clock printed nothing:\n${stderr}`);
  return { ...JSON.parse(printed), output: stdout + stderr };
}

/**
 * What one tick takes, by bench/signal_cost.cpp. Where the machine has none, the benchmark is skipped.
 * @param {string[]} kind
 */
export async function secondsEach(...kind) {
  const probe = await run([path.join(buildFolder, 'bench/signal_cost'), ...kind]);
  if (probe.status === 0) return Number(probe.stdout) / 1e9;
  console.log(`\nSkipped: ${probe.stderr}`);
  process.exit(0);
}

/**
 * Measures what delivering the `cpu` event's ticks costs here, outside the handler.
 * @returns {Promise<{text: string, of: (cost: Record<string, number>) => number}>}
 */
export async function measureTicks() {
  const signal = await secondsEach(), timer = await secondsEach('timer'), silent = await secondsEach('silent');
  const micros = (/** @type {number} */ seconds) => (1e6 * seconds).toFixed(1);
  return {
    text: `${micros(signal)} µs for an event's signal, ${micros(timer)} for a timer's, ${micros(silent)} for a silent tick`,
    of: (cost) => (cost.signals - cost.timer_signals) * signal + cost.timer_signals * timer + cost.silent_ticks * silent,
  };
}
