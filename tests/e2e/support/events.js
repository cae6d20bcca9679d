// A running tests/programs/Events.java, and what it prints.
import path from 'node:path';
import { binary } from './jitsight.js';
import { scratch, start, succeed } from './processes.js';
import { java } from './programs.js';

/**
 * The last value of each "NAME=N" in the program's output.
 * @param {string} output
 */
export function measured(output) {
  return Object.fromEntries([...output.matchAll(/(\w+)=(\d+)/g)].map(([, name, n]) => [name, Number(n)]));
}

/**
 * @param {import('node:test').TestContext} t
 * @param {import('./jdks.js').Jdk} jdk
 * @param {string[]} words JVM options, "Events", and the cases to run before it serves.
 */
export async function serveEvents(t, jdk, ...words) {
  const process = start(t, java(jdk, ...words, 'serve'));
  await process.printed(/^ready$/m);
  let orders = 0;
  return {
    process,
    /** @param {string} name */
    async run(name) {
      process.child.stdin.write(`${name}\n`);
      await process.printed(new RegExp(`^obeyed ${++orders}$`, 'm'));
    },
    /** Attaches for as long as `during` takes. @param {string} events @param {() => Promise<unknown>} during */
    async record(events, during) {
      const file = path.join(scratch(), 'test.data');
      await succeed([binary, 'record', '--detach', '-p', `${process.pid}`, '-o', file, '-e', events]);
      await during();
      await succeed([binary, 'stop', '-p', `${process.pid}`]);
      return file;
    },
  };
}
