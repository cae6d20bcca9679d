// The outcomes so far, in a file that is whole whenever the soak is killed.
import fs from 'node:fs';
import path from 'node:path';

/** @import { Outcome } from './attempt.js' */

export class State {
  /** By the number of the run. @type {Record<number, Outcome>} */
  outcomes = {};

  /**
   * Throws if the file has results that do not belong with these.
   * @param {string} folder
   * @param {Record<string, string>} conditions
   */
  constructor(folder, conditions) {
    this.file = path.join(folder, 'state.json');
    this.conditions = conditions;
    fs.mkdirSync(folder, { recursive: true });
    if (!fs.existsSync(this.file)) return;
    const remedy = 'Start again with --restart, or name another --folder.';
    let saved;
    try {
      saved = JSON.parse(fs.readFileSync(this.file, 'utf8'));
    } catch (cause) {
      throw new Error(`${this.file} cannot be read. ${remedy}`, { cause });
    }
    const changed = Object.keys(conditions).find((name) => saved?.conditions?.[name] !== conditions[name]);
    if (changed) throw new Error(`${this.file} has the results of another ${changed}. ${remedy}`);
    this.outcomes = saved.outcomes;
  }

  /**
   * @param {number} number
   * @param {Outcome} outcome
   */
  add(number, outcome) {
    this.outcomes[number] = outcome;
    const fresh = `${this.file}.new`;
    const descriptor = fs.openSync(fresh, 'w');
    fs.writeFileSync(descriptor, JSON.stringify({ conditions: this.conditions, outcomes: this.outcomes }));
    fs.fsyncSync(descriptor);
    fs.closeSync(descriptor);
    fs.renameSync(fresh, this.file);
  }
}
