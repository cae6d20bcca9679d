// Figures and terms as people read them.

/** @type {Record<string, string>} */
export const kindMeanings = {
  interpreted: 'Java code in the interpreter',
  c1: 'Java code from the quick compiler',
  c2: 'Java code from the optimising compiler',
  compiled: 'Java code from either compiler, as another profiler saw it',
  inlined: 'Java code compiled into its caller',
  stub: "The JVM's generated helper code",
  native: 'Native methods and libraries',
  vm: 'The JVM itself',
  kernel: 'The Linux kernel',
};

/** @type {Record<string, string>} */
export const trustMeanings = {
  exact: 'certain: a physical or interpreted frame, or one at a call',
  reported: "the compiler's word, from a debug record that fits the instruction",
  repaired: 'matched to the bytecode that explains the instruction, since its debug record did not fit',
  coarse: 'in code with debug info at safepoints only, so it may belong to another method there',
  doubtful: 'from a debug record that does not fit, with no single better answer',
};

/** The levels of trust that a reader must not overlook, worst first. */
export const doubts = ['doubtful', 'coarse', 'repaired'];

/**
 * Never rounds to none or to all.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const text = `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
  if (text === '0.0%' && part > 0) return '<0.1%';
  return text === '100.0%' && part < whole ? '>99.9%' : text;
}

const grouping = new Intl.NumberFormat('en');

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${grouping.format(count)} ${count === 1 ? noun : plural}`;
}

/**
 * @param {number} value
 * @param {number} step From one unit to the next.
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let power = 0;
  for (; value >= step && power < units.length - 1; ++power) value /= step;
  return `${power === 0 ? Math.round(value) : value.toFixed(1)} ${units[power]}`;
}

/**
 * @param {number} weight
 * @param {string} unit
 */
export function amount(weight, unit) {
  if (unit === 'bytes') return scaled(weight, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  if (unit === 'nanoseconds') return scaled(weight, 1000, ['ns', 'µs', 'ms', 's']);
  if (unit === 'accesses') return counted(weight, 'sampled access', 'sampled accesses');
  return counted(weight, unit.replace(/s$/, ''), unit);
}

/** @param {number} nanos */
export function lengthOfTime(nanos) {
  return amount(nanos, 'nanoseconds');
}

/** @param {number} micros */
export function duration(micros) {
  return lengthOfTime(1000 * micros);
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {string} unit
 */
export function portion(part, whole, unit) {
  return `${amount(part, unit)} (${percent(part, whole)})`;
}

/**
 * The package, which says the least, and the rest.
 * @param {string} name
 */
export function splitName(name) {
  const length = /^(?:[a-z_][a-z0-9_]*\.)+(?=[A-Z])/.exec(name)?.[0].length ?? 0;
  return [name.slice(0, length), name.slice(length)];
}
