import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/**
 * More loops whose waste is known by construction. Usage: CASE CPU_SECONDS. Each case's accesses
 * are under the method of its name, and a comment "wasted: CASE" marks its wasted line.
 */
public class WasteCases {
  static final int N = 4096;
  static long state = 1, constant, changing;
  static Object escaped;

  static class Cell {
    long same, changing;
    volatile long published;
  }

  static long next(long s) { return s * 6364136223846793005L + 1442695040888963407L; }

  /** 50% of stores are silent. */
  static void fields(Cell[] cells) {
    long s = state;
    for (int i = 0; i < N; i++) {
      Cell cell = cells[i];
      cell.same = i; // wasted: fields
      cell.changing = s = next(s);
    }
    state = s;
  }

  /** 50% of stores are silent, if this is not inlined: in a loop, only the last would be made. */
  static long storeStatics(long s) {
    constant = 7; // wasted: statics
    return changing = next(s);
  }

  static void statics() {
    long s = state;
    for (int i = 0; i < N; i++) s = storeStatics(s);
    state = s;
  }

  /** 50% of stores are silent: `other` differs from one call to the next. */
  static void references(Object[] a, Object[] b, Object same, Object other) {
    for (int i = 0; i < N; i++) {
      a[i] = same; // wasted: references
      b[i] = other;
    }
  }

  /** 50% of stores are silent, in code whose branches depend on floating-point compares. */
  static void doubles(double[] a, double[] b) {
    double x = (state++ % 1000 + 1) / 1013.0;
    for (int i = 0; i < N; i++) {
      x = x < 0.5 ? Math.sqrt(x) * 1.37 : 3.9 * x * (1 - x) + 0.001;
      a[i] = i * 0.5; // wasted: doubles
      b[i] = x;
    }
  }

  static void slowPhase(long[] a) {
    long s = state;
    for (int i = 0; i < N; i++) {
      s = next(s);
      s += (s >>> 1) / ((s >>> 40) | 1);
      s += (s >>> 1) / ((s >>> 41) | 1);
      a[i] = i; // wasted: phases
    }
    state = s;
  }

  static void fastPhase(long[] b) {
    long s = state;
    for (int i = 0; i < N; i++) b[i] = s = next(s);
    state = s;
  }

  /** Half the time is in a loop whose stores are all silent, though it makes far fewer. */
  static void phases(long[] a, long[] b) {
    for (long end = cpuTime() + 23_000_000; cpuTime() < end; ) {
      for (int i = 0; i < 4; i++) slowPhase(a);
    }
    for (long end = cpuTime() + 23_000_000; cpuTime() < end; ) {
      for (int i = 0; i < 32; i++) fastPhase(b);
    }
  }

  static long manySteps(long s) {
    for (int i = 0; i < 200; i++) s = next(s);
    return s;
  }

  static void sparsePhase(long[] a) {
    long s = state;
    for (int i = 0; i < 64; i++) {
      s = manySteps(s);
      a[i] = i; // wasted: sparse
    }
    state = s;
  }

  /** Likewise, with several hundred instructions between the silent stores. */
  static void sparse(long[] a, long[] b) {
    for (long end = cpuTime() + 23_000_000; cpuTime() < end; ) {
      for (int i = 0; i < 16; i++) sparsePhase(a);
    }
    for (long end = cpuTime() + 23_000_000; cpuTime() < end; ) {
      for (int i = 0; i < 32; i++) fastPhase(b);
    }
  }

  /** 50% of stores are silent, and the whole of `large` is written between the two of a pair. */
  static void distant(long[] large, long[] near) {
    long s = state;
    for (int i = 0; i < large.length; i++) {
      large[i] = i; // wasted: distant
      near[i & (N - 1)] = s = next(s);
    }
    state = s;
  }

  /** Every store is silent. */
  static void copy(long[] from, long[] to) {
    System.arraycopy(from, 0, to, 0, from.length); // wasted: copy
  }

  /** Every store is dead. */
  static void fill(int[] a, int value) {
    Arrays.fill(a, value); // wasted: fill
  }

  /** No waste: one instruction reads each counter and changes it. */
  static void increments(int[] counters) {
    long s = state;
    for (int i = 0; i < N; i++) counters[(int) ((s = next(s)) >>> 52)]++;
    state = s;
  }

  /** 50% of stores are silent: one instruction reads each flag and sets it again. */
  static void flags(int[] flags, int[] counters) {
    long s = state;
    for (int i = 0; i < N; i++) {
      int at = (int) ((s = next(s)) >>> 52);
      flags[at] |= 1; // wasted: flags
      counters[at]++;
    }
    state = s;
  }

  /** No dead stores: this thread never reads `published`, but others may. */
  static void volatiles(Cell[] cells) {
    long s = state;
    for (int i = 0; i < N; i++) {
      Cell cell = cells[i];
      cell.changing = s = next(s + cell.changing);
      cell.published = s;
    }
    state = s;
  }

  /** The same with release stores, which have no fence. */
  static void releases(AtomicLongArray published, long[] a) {
    long s = state;
    for (int i = 0; i < N; i++) {
      a[i] = s = next(s + a[i]);
      published.lazySet(i, s);
    }
    state = s;
  }

  /** No silent stores, though each collection hands out memory that held the same values. */
  static void fresh(Object[] kept) {
    for (int i = 0; i < N; i++) {
      long[] pair = new long[2];
      pair[0] = 7;
      pair[1] = 0;
      Cell cell = new Cell();
      cell.same = 7;
      kept[i & 62] = pair;
      kept[i & 62 | 1] = cell;
    }
  }

  /** The producer never reads its slots or `head`. */
  static void ring(long[] slots, AtomicLong head, AtomicLong tail) {
    long at = head.get();
    // Spinning would make the number of stores depend on how the two threads are scheduled.
    while (tail.get() < at) LockSupport.parkNanos(100_000);
    for (long end = tail.get() + slots.length; at < end; at++) {
      slots[(int) at & (slots.length - 1)] = at;
      head.lazySet(at + 1);
    }
  }

  static void startConsumer(long[] slots, AtomicLong head, AtomicLong tail) {
    Thread consumer = new Thread(() -> {
      for (long at = 0; ; tail.lazySet(at)) {
        LockSupport.parkNanos(100_000);
        for (long end = head.get(); at < end; at++) {
          if (slots[(int) at & (slots.length - 1)] != at) Runtime.getRuntime().halt(9);
        }
      }
    });
    consumer.setDaemon(true);
    consumer.start();
  }

  /** 50% of stores are silent. After a fork, the first store to each page is a page fault. */
  static void faults(long[] a, long[] b) {
    long s = state;
    for (int i = 0; i < a.length; i++) {
      a[i] = i; // wasted: faults
      b[i] = s = next(s);
    }
    state = s;
  }

  static void fork() {
    try {
      new ProcessBuilder("true").start().waitFor();
    } catch (java.io.IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static long cpuTime() { return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime(); }

  static Cell[] newCells() {
    Cell[] cells = new Cell[N];
    for (int i = 0; i < N; i++) cells[i] = new Cell();
    return cells;
  }

  static Runnable repeated(int times, Runnable step) {
    return () -> {
      for (int i = 0; i < times; i++) step.run();
    };
  }

  /** Long enough that reading the clock after it costs nothing. */
  static Runnable roundOf(String name) {
    long[] a = new long[N], b = new long[N];
    int[] ints = new int[N], moreInts = new int[N];
    Object[] objects = new Object[N], moreObjects = new Object[N];
    Cell[] cells = newCells();
    switch (name) {
      case "fields": return repeated(50, () -> fields(cells));
      case "statics": return repeated(50, WasteCases::statics);
      case "references":
        return repeated(50, () -> references(objects, moreObjects, a, state++ % 2 == 0 ? a : b));
      case "doubles": {
        double[] x = new double[N], y = new double[N];
        return repeated(50, () -> doubles(x, y));
      }
      case "phases": return () -> phases(a, b);
      case "sparse": return () -> sparse(a, b);
      case "distant": {
        long[] large = new long[(100 << 20) / 8];
        return () -> distant(large, a);
      }
      case "copy":
        for (int i = 0; i < N; i++) a[i] = next(i);
        return repeated(500, () -> copy(a, b));
      case "fill": return repeated(500, () -> fill(ints, (int) state++));
      case "increments": return repeated(50, () -> increments(ints));
      case "flags": return repeated(50, () -> flags(ints, moreInts));
      case "volatiles": return repeated(50, () -> volatiles(cells));
      case "releases": {
        AtomicLongArray published = new AtomicLongArray(N);
        return repeated(50, () -> releases(published, a));
      }
      case "fresh": return repeated(50, () -> fresh(objects));
      case "ring": {
        long[] slots = new long[1 << 20];
        AtomicLong head = new AtomicLong(), tail = new AtomicLong();
        startConsumer(slots, head, tail);
        return repeated(50, () -> ring(slots, head, tail));
      }
      case "moving":
        // New cells all the time, so that the collector has live objects to move.
        return () -> {
          Cell[] young = newCells();
          for (int i = 0; i < 200; i++) fields(young);
          escaped = new byte[256 << 10];
        };
      case "faults": {
        long[] x = new long[1 << 16], y = new long[1 << 16];
        return () -> {
          fork();
          for (int i = 0; i < 3; i++) faults(x, y);
        };
      }
      default: throw new IllegalArgumentException(name);
    }
  }

  public static void main(String[] args) {
    Runnable round = roundOf(args[0]);
    long end = cpuTime() + (long) (Double.parseDouble(args[1]) * 1e9);
    System.out.println("ready");
    while (cpuTime() < end) round.run();
    System.out.println("done");
  }
}
