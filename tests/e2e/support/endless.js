// A running tests/programs/Endless.java.
import { defaultJdk } from './jdks.js';
import { Running, until } from './processes.js';
import { java } from './programs.js';

export class Endless extends Running {
  /** @param {{jdk?: import('./jdks.js').Jdk, flags?: string[], args?: string[]}} options */
  constructor({ jdk = defaultJdk, flags = [], args = [] } = {}) {
    super(java(jdk, ...flags, 'Endless', ...args));
  }

  /** Its latest word on the loop. */
  progress() {
    const [, rounds = 0, nanos = 0] = [...this.stdout.matchAll(/^(\d+) (\d+)\n/gm)].at(-1) ?? [];
    return { rounds: Number(rounds), seconds: Number(nanos) / 1e9 };
  }

  /**
   * Waits until the loop has had this much more CPU time, and gives its rounds for each second of it.
   * @param {number} seconds
   */
  async runFor(seconds) {
    const before = this.progress();
    await until('the loop to run', () => this.progress().seconds >= before.seconds + seconds);
    const after = this.progress();
    return (after.rounds - before.rounds) / (after.seconds - before.seconds);
  }
}
