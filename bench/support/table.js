// How benchmarks print their results.
import os from 'node:os';

/** @import { Estimate } from './statistics.js' */

/**
 * @param {Estimate} estimate
 * @param {number} decimals
 */
export function withInterval({ value, low, high }, decimals) {
  return `${value.toFixed(decimals)} (${low.toFixed(decimals)} to ${high.toFixed(decimals)})`;
}

/**
 * A miss also sets the exit status.
 * @param {Estimate} estimate
 * @param {number} atMost
 */
export function verdict({ low, high }, atMost) {
  if (high <= atMost) return 'met';
  if (!(low > atMost)) return 'unresolved';
  process.exitCode = 1;
  return 'missed';
}

/**
 * Prints a Markdown table.
 * @param {string} title
 * @param {Record<string, string>[]} rows
 */
export function printTable(title, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cells = [columns, ...rows.map((row) => columns.map((column) => row[column] ?? ''))];
  const widths = columns.map((_, i) => Math.max(...cells.map((row) => row[i].length)));
  cells.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  console.log(`\n${title}\n${os.availableParallelism()} cores of ${os.cpus()[0].model}\n`);
  for (const row of cells)
    console.log(`| ${row.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`);
}
