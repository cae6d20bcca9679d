package acme;

import com.google.common.collect.Iterables;
import java.lang.invoke.*;
import java.util.*;
import java.util.function.LongSupplier;
import org.apache.commons.math3.analysis.FunctionUtils;
import org.apache.commons.math3.analysis.UnivariateFunction;
import org.apache.commons.math3.analysis.function.*;
import org.apache.commons.math3.util.FastMath;

/** Ways to defeat the JIT. See Mistakes. A case whose name ends in Flagged needs a JVM option too. */
public class Jit {
  static final int N = 20_000;
  static final long[] NUMBERS = new Random(1).longs(N, 1, 1000).toArray();

  interface Shape {
    long area();
  }

  abstract static class Sized implements Shape {
    long size = 3;

    abstract long rim();
  }

  static final class Square extends Sized {
    public long area() { return size * size; }
    long rim() { return 4 * size; }
  }

  static final class Disc extends Sized {
    public long area() { return 3 * size * size; }
    long rim() { return 6 * size; }
  }

  static final class Strip extends Sized {
    public long area() { return size; }
    long rim() { return 2 * size; }
  }

  static final class Wedge extends Sized {
    public long area() { return size * size / 2; }
    long rim() { return 3 * size; }
  }

  /** In random order: half of them squares, a quarter discs, and an eighth of each other. */
  static final Sized[] SHAPES = new Sized[N];
  static final Square[] SQUARES = new Square[N];

  static {
    Random random = new Random(1);
    for (int i = 0; i < N; i++) {
      int draw = random.nextInt(8);
      SHAPES[i] = draw < 4 ? new Square() : draw < 6 ? new Disc() : draw < 7 ? new Strip() : new Wedge();
      SQUARES[i] = new Square();
    }
  }

  static long areas() {
    long sum = 0;
    for (Shape shape : SHAPES) {
      sum += shape.area(); // finds megamorphic-call
    }
    return sum;
  }

  static long areasMended() {
    long sum = 0;
    for (Shape shape : SQUARES) sum += shape.area();
    return sum;
  }

  static long rims() {
    long sum = 0;
    for (Sized shape : SHAPES) {
      sum += shape.rim(); // finds megamorphic-call
    }
    return sum;
  }

  static long rimsMended() {
    long sum = 0;
    for (Sized shape : SQUARES) sum += shape.rim();
    return sum;
  }

  static final UnivariateFunction SUM =
      FunctionUtils.add(new UnivariateFunction[] {new Abs(), new Abs(), new Minus(), new Identity(), new Constant(2)});

  static long functions() {
    double sum = 0;
    for (long number : NUMBERS) sum += SUM.value(number); // finds megamorphic-call
    return (long) sum;
  }

  static long functionsMended() {
    double sum = 0;
    for (long number : NUMBERS) sum += 2 * Math.abs((double) number) - number + number + 2;
    return (long) sum;
  }

  static long rare;

  /** Each `finally` doubles the bytecodes of all that is inside it. These are over 325 bytes. */
  static long withRarePath(long x) {
    if (x >= 0) return x + 1;
    try { rare++; } finally { try { rare++; } finally { try { rare++; } finally { try { rare++; } finally {
      rare += x * 31 + rare / 7;
    } } } }
    return rare;
  }

  static long withoutRarePath(long x) {
    return x >= 0 ? x + 1 : withRarePath(x);
  }

  static long tooBig() {
    long sum = 0;
    for (long number : NUMBERS) {
      sum += withRarePath(number); // finds not-inlined
    }
    return sum;
  }

  static long tooBigMended() {
    long sum = 0;
    for (long number : NUMBERS) sum += withoutRarePath(number);
    return sum;
  }

  static long forbidden(long x) {
    return x + 1;
  }

  static long directiveFlagged() {
    long sum = 0;
    for (long number : NUMBERS) {
      sum += forbidden(number); // finds not-inlined
    }
    return sum;
  }

  static long level1(long x) { return level2(x) + 1; }
  static long level2(long x) { return level3(x) + 1; }
  static long level3(long x) { return level4(x) + 1; }
  static long level4(long x) { return level5(x) + 1; } // finds not-inlined as deepFlagged
  static long level5(long x) { return x * 3 + (x >> 2); }

  static long deepFlagged() {
    long sum = 0;
    for (long number : NUMBERS) sum += level1(number);
    return sum;
  }

  static final double[] ZEROS = new double[N];

  static long zeros() {
    double sum = 0;
    for (double x : ZEROS) sum += FastMath.expm1(x); // finds not-inlined
    return (long) sum;
  }

  static long zerosMended() {
    double sum = 0;
    for (double x : ZEROS) sum += x == 0 ? 0 : FastMath.expm1(x);
    return (long) sum;
  }

  /** Over 8,000 bytes. */
  static long huge() {
    long sum = 0;
    for (long number : NUMBERS) sum = sum * 31 + number; // finds not-compiled
    if (sum != 0) return sum;
    try { rare++; } finally { try { rare++; } finally { try { rare++; } finally { try { rare++; } finally {
    try { rare++; } finally { try { rare++; } finally { try { rare++; } finally { try { rare++; } finally {
      rare += sum * 31 + rare / 7 + (rare ^ sum) % 11;
    } } } } } } } }
    return rare;
  }

  static long hugeMended() {
    long sum = 0;
    for (long number : NUMBERS) sum = sum * 31 + number;
    return sum;
  }

  static long excludedFlagged() {
    long sum = 0;
    for (long number : NUMBERS) sum += FastMath.floorMod(number, 7L); // finds not-compiled
    return sum;
  }

  static long lowTierFlagged() {
    long sum = 0;
    for (int i = 0; i < N; i++) sum += NUMBERS[i] + (NUMBERS[i] >> 3); // finds not-compiled
    return sum;
  }

  static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
  static final MutableCallSite RATE = new MutableCallSite(MethodHandles.constant(long.class, 1L));
  static final MethodHandle RATE_NOW = RATE.dynamicInvoker();
  static long changedAt, rate = 1;

  static boolean isTimeToChange() {
    if (Mistakes.clock(false) - changedAt < 50_000_000) return false;
    changedAt = Mistakes.clock(false);
    return true;
  }

  static long callSite() throws Throwable {
    if (isTimeToChange()) RATE.setTarget(MethodHandles.constant(long.class, ++rate));
    long sum = 0;
    for (long number : NUMBERS) sum += number * (long) RATE_NOW.invokeExact(); // finds deopt-loop
    return sum;
  }

  static long callSiteMended() {
    if (isTimeToChange()) ++rate;
    long sum = 0;
    for (long number : NUMBERS) sum += number * rate;
    return sum;
  }

  static int phase;

  /** It takes each branch for the first time after it was compiled without it. */
  static long phases() {
    if (isTimeToChange()) phase++;
    long sum = 0;
    int p = phase;
    for (long x : NUMBERS) sum = sum * 31 + x; // finds deopt-loop
    if (p == 1) rare += 1; if (p == 2) rare += 2; if (p == 3) rare += 3; if (p == 4) rare += 4;
    if (p == 5) rare += 5; if (p == 6) rare += 6; if (p == 7) rare += 7; if (p == 8) rare += 8;
    if (p == 9) rare += 9; if (p == 10) rare += 10; if (p == 11) rare += 11; if (p == 12) rare += 12;
    if (p == 13) rare += 13; if (p == 14) rare += 14; if (p == 15) rare += 15; if (p == 16) rare += 16;
    if (p == 17) rare += 17; if (p == 18) rare += 18; if (p == 19) rare += 19; if (p == 20) rare += 20;
    if (p == 21) rare += 21; if (p == 22) rare += 22; if (p == 23) rare += 23; if (p == 24) rare += 24;
    if (p == 25) rare += 25; if (p == 26) rare += 26; if (p == 27) rare += 27; if (p == 28) rare += 28;
    if (p == 29) rare += 29; if (p == 30) rare += 30; if (p == 31) rare += 31; if (p == 32) rare += 32;
    if (p == 33) rare += 33; if (p == 34) rare += 34; if (p == 35) rare += 35; if (p == 36) rare += 36;
    if (p == 37) rare += 37; if (p == 38) rare += 38; if (p == 39) rare += 39; if (p == 40) rare += 40;
    return sum;
  }

  static long phasesMended() {
    if (isTimeToChange()) phase++;
    long sum = 0;
    for (long x : NUMBERS) sum += x + NUMBERS[phase % N];
    return sum;
  }

  static final MutableCallSite ROUNDING = new MutableCallSite(MethodType.methodType(long.class, long.class));
  static final MethodHandle ROUND = ROUNDING.dynamicInvoker();

  static long plugIn() throws Throwable {
    if (isTimeToChange()) {
      MethodType type = MethodType.methodType(long.class, long.class, long.class);
      ROUNDING.setTarget(MethodHandles.insertArguments(LOOKUP.findStatic(FastMath.class, "max", type), 0, ++rate));
    }
    long sum = 0;
    for (long number : NUMBERS) sum += (long) ROUND.invokeExact(number); // finds deopt-loop
    return sum;
  }

  static long plugInMended() {
    if (isTimeToChange()) ++rate;
    long sum = 0;
    for (long number : NUMBERS) sum += FastMath.max(rate, number);
    return sum;
  }

  interface Named {}
  interface Priced {}
  static class Tea implements Named, Priced {}
  static class Jam implements Named, Priced {}
  static class Oil implements Named, Priced {}

  static final Object[] GOODS = new Object[N];
  static final List<Iterable<String>> LISTS = new ArrayList<>();

  static {
    for (int i = 0; i < N; i++) {
      GOODS[i] = i % 3 == 0 ? new Tea() : i % 3 == 1 ? new Jam() : new Oil();
      List<String> one = Arrays.asList("a");
      LISTS.add(i % 3 == 0 ? one : i % 3 == 1 ? new ArrayList<>(one) : Collections.singletonList("a"));
    }
  }

  static long onTwoThreads(LongSupplier work) throws InterruptedException {
    Runnable rounds = () -> {
      for (int i = 0; i < 100; i++) Mistakes.sink = work.getAsLong();
    };
    Thread other = new Thread(rounds);
    other.start();
    rounds.run();
    other.join();
    return 0;
  }

  static long countChecked() {
    long count = 0;
    for (Object good : GOODS) if (good instanceof Named && good instanceof Priced) count++; // finds type-check-contention as checks
    return count;
  }

  static long checks() throws InterruptedException {
    return onTwoThreads(Jit::countChecked);
  }

  static long countNamed() {
    long count = 0;
    for (Object good : GOODS) if (good instanceof Named) count++;
    return count;
  }

  static long countUnlike() {
    long count = 0;
    for (Object good : GOODS) if (!(good instanceof Runnable) && !(good instanceof Comparable)) count++;
    return count;
  }

  /** Checks that fail scan too, and store nothing. */
  static long failingChecks() throws InterruptedException {
    return onTwoThreads(Jit::countUnlike);
  }

  static long checksMended() throws InterruptedException {
    return onTwoThreads(Jit::countNamed);
  }

  static long countCast() {
    long count = 0;
    for (Object good : GOODS) if ((Named) good == (Priced) good) count++; // finds type-check-contention as casts
    return count;
  }

  static long casts() throws InterruptedException {
    return onTwoThreads(Jit::countCast);
  }

  static long castsMended() throws InterruptedException {
    return onTwoThreads(Jit::countNamed);
  }

  static long countLast() {
    long count = 0;
    for (Iterable<String> list : LISTS) count += Iterables.getLast(list).length(); // finds type-check-contention as iterables
    return count;
  }

  static long iterables() throws InterruptedException {
    return onTwoThreads(Jit::countLast);
  }

  static long iterablesMended() throws InterruptedException {
    return onTwoThreads(Jit::countNamed);
  }
}
