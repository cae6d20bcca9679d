// The scenarios of Stress.java, with what each needs and how it ends.

/** @type {Record<string, {flags?: string[], versions?: number[], status?: number, events?: string}>} */
export const scenarios = {
  classes: {},
  threadchurn: {},
  // Its 10,000 frames fit the default stack only if the compiler gets to them in time.
  recursion: { flags: ['-Xss4m'] },
  deopt: {},
  codecache: { flags: ['-XX:ReservedCodeCacheSize=8m'] },
  exceptions: {},
  reflect: {},
  megamorphic: {},
  vthreads: { versions: [21, 25, 26, 27] },
  io: { events: 'cpu@1ms,wall@1ms' },
  spawn: {},
  gc: {},
  exit: { status: 3 },
  halt: { status: 4 },
};
