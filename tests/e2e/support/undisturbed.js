// The cases of tests/programs/Undisturbed.java.
import { java } from './programs.js';
import { nativeHelper } from './service.js';

/**
 * With its native half.
 * @param {import('./jdks.js').Jdk} jdk
 * @param {string} name
 * @param {number} amount
 */
export function callingSystem(jdk, name, amount) {
  return java(jdk, `-Dlibrary=${nativeHelper('libsystem_calls.so')}`, 'Undisturbed', name, amount);
}

/** The numbers that `pattern` captures in a program's output. @param {string} text @param {RegExp} pattern */
export function numbersIn(text, pattern) {
  const match = pattern.exec(text);
  if (!match) throw new Error(`no ${pattern} in:\n${text}`);
  return match.slice(1).map(Number);
}
