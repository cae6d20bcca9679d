// Generates a Java program from a seed, together with every call that it can make.
//
// What a method may call depends on its line, on the phase that the root of the stack shows, and on
// the `mode` that its caller passed. So a chain can be impossible although each link in it exists.

/**
 * @typedef {'direct' | 'lambda' | 'reflection' | 'handle'} Route
 * @typedef {{target: Method, route?: Route, phases?: number[], mode?: number, passes?: number}} Call
 * @typedef {{code: string, calls?: Call[], library?: RegExp, line?: number}} Statement `library`
 *     matches the methods of the JDK that it may call.
 * @typedef {{name: string, statements: Statement[], phase?: number}} Method
 * @typedef {{source: string, main: Method, methods: Method[]}} Program
 */

const phases = [0, 1, 2, 3];
const depth = 4;

/** @type {Statement[]} */
const costlyWork = [
  { code: 'v = (v | 1L << 62) / divisor;' },
  { code: 'v = (v | 1L << 62) % divisor + v;' },
  { code: 'v += (long) Math.sqrt(Math.sqrt(v & 0xffff) + 2);', library: /Math\.sqrt$/ },
  { code: 'v += (long) Math.log(2 + (v & 0xffff));', library: /Math\.log$/ },
  { code: 'v += chain[(int) v & chain.length - 1];' },
  { code: 'kept = new long[32 + ((int) v & 15)];' },
  { code: 'System.arraycopy(chain, (int) v & 63, copy, 0, 200);', library: /System\.arraycopy$/ },
  { code: 'fenced = v;' },
  { code: 'synchronized (lock) { v += ticks; }' },
  { code: 'v += atomic.incrementAndGet();', library: /AtomicLong\.incrementAndGet$/ },
];

/** @type {Statement[]} */
const cheapWork = [
  { code: 'v += step;' },
  { code: 'v ^= v >>> 7;' },
  { code: 'notes[(int) v & 63] = v;' },
];

class Generator {
  /** @type {(Method & {opening: string, closing: string})[]} */
  methods = [];
  /** @type {string[]} */
  declarations = [];
  #state;
  #names = 0;

  /** @param {number} seed */
  constructor(seed) {
    this.#state = seed;
  }

  /** A number from 0 up to `limit`. @param {number} limit */
  below(limit) {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    for (const factor of [0x85ebca6b, 0xc2b2ae35]) bits = Math.imul(bits ^ (bits >>> 16), factor);
    return (bits >>> 8) % limit;
  }

  /** @template T @param {T[]} choices */
  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** @param {string} prefix */
  fresh(prefix) {
    return prefix + ++this.#names;
  }

  /** @param {string} prefix @param {Statement[]} statements */
  method(prefix, statements, parameters = 'long v') {
    const id = this.fresh(prefix);
    const opening = `static long ${id}(${parameters}) throws Throwable {`;
    const own = statements.map((statement) => ({ ...statement }));
    const method = { id, name: `Oracle.${id}`, statements: own, opening, closing: 'return v; }' };
    this.methods.push(method);
    return method;
  }

  /** A class with an INSTANCE, whose method runs the statements. @param {string} heritage @param {Statement[]} statements */
  receiver(heritage, statements) {
    const id = this.fresh('Receiver');
    const opening = `static class ${id} ${heritage} { static final ${id} INSTANCE = new ${id}(); public long run(long v) throws Throwable {`;
    const method = { id, name: `Oracle$${id}.run`, statements, opening, closing: 'return v; } }' };
    this.methods.push(method);
    return method;
  }

  /** @param {Method & {id: string}} target @returns {Statement} */
  direct(target) {
    return { code: `v = ${target.id}(v);`, calls: [{ target }] };
  }

  /** A loop over small methods. One is costly, and one like it runs in the first phase only. */
  kernel() {
    const work = this.pick(costlyWork);
    const body = cheapWork.map((cheap) => this.direct(this.method('cheap', [cheap])));
    const decoy = this.method('decoy', [work]);
    let costly = this.method('costly', [work]);
    if (this.below(2)) costly = this.method('wrapper', [this.direct(costly)]);
    body.splice(this.below(body.length + 1), 0, this.direct(costly));
    body.splice(this.below(body.length + 1), 0, {
      code: `if (phase == 0) v = ${decoy.id}(v);`,
      calls: [{ target: decoy, phases: [0] }],
    });
    const loop = { code: `for (int i = 0; i < ${2 + this.below(30)}; i++) {` };
    return this.method('kernel', [loop, ...body, { code: '}' }]);
  }

  /** @param {number} level @param {boolean} caught Whether a caller catches exceptions. */
  tree(level, caught) {
    if (level === depth) {
      if (!caught || this.below(2)) return this.kernel();
      const code = 'if ((++ticks & 15) == 0) throw new IllegalStateException();';
      return this.method('thrower', [{ code, library: /IllegalStateException\.<init>$/ }]);
    }
    const count = level === 0 ? 4 : 1 + this.below(2);
    const links = Array.from({ length: count }, () => this.link(level + 1, caught));
    return this.method('caller', links.flat());
  }

  /** Statements that lead to new methods. @param {number} level @param {boolean} caught @returns {Statement[]} */
  link(level, caught) {
    const callee = () => this.tree(level, caught);
    const id = this.fresh('link');
    /** @type {(method: {id: string}) => string} */
    const handleOf = (method) => `handle("${method.id}")`;
    /** @type {(heritage: (base: string) => string, base: string) => Statement[]} */
    const dispatch = (heritage, base) => {
      this.declarations.push(base);
      const make = () => this.receiver(heritage(`Base${id}`), [{ code: `v += ${this.below(9)};` }]);
      const first = this.receiver(heritage(`Base${id}`), [this.direct(callee())]);
      const usual = [first, ...Array.from({ length: this.pick([0, 1, 3]) }, make)];
      // Its class is loaded late, which overturns what the compiler assumed.
      const late = make();
      const latePhase = 1 + this.below(phases.length - 1);
      const instances = usual.map((each) => `${each.id}.INSTANCE`);
      this.declarations.push(`static final Base${id}[] ${id} = {${instances}}; static int ${id}Turn;`);
      return [{
        code: `v = (phase == ${latePhase} ? (Base${id}) (Object) ${late.id}.INSTANCE : ${id}[${id}Turn++ & ${usual.length - 1}]).run(v);`,
        calls: [
          ...usual.map((target) => ({ target, phases: phases.filter((each) => each !== latePhase) })),
          { target: late, phases: [latePhase] },
        ],
      }];
    };

    /** @type {Record<string, () => Statement[]>} */
    const kinds = {
      direct: () => [this.direct(callee())],
      virtual: () => dispatch((base) => `extends ${base}`,
        `static abstract class Base${id} { abstract long run(long v) throws Throwable; }`),
      interface: () => dispatch((base) => `implements ${base}`,
        `interface Base${id} { long run(long v) throws Throwable; }`),
      lambda: () => {
        const target = callee();
        const code = `{ long captured = v; Step s = x -> ${target.id}(x + captured); v = s.run(v); }`;
        const body = { name: 'Oracle.lambda', statements: [{ code, calls: [{ target }] }] };
        return [{ code, calls: [{ target: body, route: 'lambda' }], library: /^java\.lang\.invoke\./ }];
      },
      reference: () => {
        const target = callee();
        this.declarations.push(`static Step ${id} = Oracle::${target.id};`);
        return [{ code: `v = ${id}.run(v);`, calls: [{ target, route: 'lambda' }] }];
      },
      reflection: () => {
        const target = callee();
        this.declarations.push(`static ${this.pick(['final', ''])} Method ${id} = reflect("${target.id}");`);
        const code = `v = (Long) ${id}.invoke(null, v);`;
        return [{ code, calls: [{ target, route: 'reflection' }], library: /Long\.(valueOf|longValue)$/ }];
      },
      handle: () => {
        const target = callee();
        this.declarations.push(`static ${this.pick(['final', ''])} MethodHandle ${id} = ${handleOf(target)};`);
        return [{ code: `v = (long) ${id}.invokeExact(v);`, calls: [{ target, route: 'handle' }] }];
      },
      // Each new target deoptimises the frames that are running.
      callSite: () => {
        const targets = [callee(), this.kernel()];
        this.declarations.push(
          `static final MethodHandle[] ${id}Targets = {${targets.map(handleOf)}}; static int ${id}Turn;`,
          `static final MutableCallSite ${id}Site = new MutableCallSite(${id}Targets[0]);`,
          `static final MethodHandle ${id} = ${id}Site.dynamicInvoker();`);
        return [
          { code: `if ((++${id}Turn & 0x7fff) == 0) ${id}Site.setTarget(${id}Targets[${id}Turn >> 15 & 1]);`, library: /\.setTarget$/ },
          { code: `v = (long) ${id}.invokeExact(v);`, calls: targets.map((target) => ({ target, route: 'handle' })) },
        ];
      },
      exception: () => {
        const { code, calls } = this.direct(this.tree(level, true));
        return [{ code: `try { ${code} } catch (Exception e) { v++; }`, calls }];
      },
      // The compiler leaves the branch out until it is first taken.
      phase: () => {
        const [target, phase] = [callee(), this.pick(phases)];
        return [{ code: `if (phase == ${phase}) v = ${target.id}(v);`, calls: [{ target, phases: [phase] }] }];
      },
      shared: () => {
        const targets = [callee(), this.kernel()];
        const shared = this.method('shared', targets.map((target, mode) => (
          { code: `if (mode == ${mode}) v = ${target.id}(v);`, calls: [{ target, mode }] })), 'long v, int mode');
        return targets.map((_, mode) => (
          { code: `v = ${shared.id}(v, ${mode});`, calls: [{ target: shared, passes: mode }] }));
      },
      recursion: () => {
        const [bottom, levels] = [callee(), 2 + this.below(5)];
        const target = this.method('recursive', [
          { code: `if (mode == 0) return ${bottom.id}(v);`, calls: [{ target: bottom, mode: 0 }] },
        ], 'long v, int mode');
        const calls = Array.from({ length: levels }, (_, passes) => ({ target, mode: passes + 1, passes }));
        target.statements.push({ code: `v = ${target.id}(v, mode - 1) + 1;`, calls });
        return [{ code: `v = ${target.id}(v, ${levels});`, calls: [{ target, passes: levels }] }];
      },
    };
    return this.pick(Object.values(kinds))();
  }
}

const preamble = `import java.lang.invoke.*;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
public class Oracle {
interface Step { long run(long v) throws Throwable; }
static int phase, ticks, step = 3;
static long divisor = 1003;
static volatile long fenced;
static Object kept;
static final Object lock = new Object();
static final java.util.concurrent.atomic.AtomicLong atomic = new java.util.concurrent.atomic.AtomicLong();
static final long[] notes = new long[64];
static final int[] chain = new java.util.Random(1).ints(1 << 20).toArray(), copy = new int[200];
static Method reflect(String name) { try { return Oracle.class.getDeclaredMethod(name, long.class); } catch (Exception e) { throw new Error(e); } }
static MethodHandle handle(String name) { try { return MethodHandles.lookup().unreflect(reflect(name)); } catch (Exception e) { throw new Error(e); } }`;

/**
 * The program is the class Oracle, and its argument is the seconds of CPU time to run for.
 * @param {number} seed
 * @returns {Program}
 */
export function generateProgram(seed) {
  const generator = new Generator(seed);
  const top = generator.tree(0, false);
  const roots = phases.map((phase) => Object.assign(generator.method('phase', [
    { code: `phase = ${phase};` },
    { code: `for (int i = 0; i < 500; i++) v = ${top.id}(v);`, calls: [{ target: top }] },
  ]), { phase }));
  const library = /./;
  // The first phase is long, so that the later ones surprise compiled code.
  const main = {
    name: 'Oracle.main',
    opening: 'public static void main(String[] args) throws Throwable {',
    statements: [
      { code: 'java.lang.management.ThreadMXBean clock = ManagementFactory.getThreadMXBean();', library },
      { code: 'double start = clock.getCurrentThreadCpuTime(), length = 1e9 * Double.parseDouble(args[0]), done = 0;', library },
      { code: 'for (long v = 1; done < 1; done = (clock.getCurrentThreadCpuTime() - start) / length) {', library },
      { code: `int next = done < 0.3 ? 0 : (int) (done * 12) % ${phases.length};` },
      ...roots.map((target) => ({ code: `if (next == ${target.phase}) v = ${target.id}(v);`, calls: [{ target }] })),
    ],
    closing: '} }',
  };

  const lines = [...preamble.split('\n'), ...generator.declarations];
  const methods = [...generator.methods, main];
  for (const { opening, statements, closing } of methods) {
    lines.push(opening);
    for (const statement of /** @type {Statement[]} */ (statements)) statement.line = lines.push(`  ${statement.code}`);
    lines.push(closing);
  }
  return { source: [...lines, '}', ''].join('\n'), main, methods };
}
