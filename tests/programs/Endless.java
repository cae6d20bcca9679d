import java.lang.management.ManagementFactory;
import java.util.function.LongUnaryOperator;

/**
 * A hot loop in a frame that never returns, with all its methods in its own class. Most of the time
 * belongs to costlyHash, or with the argument "divide" to costlyDivide, for whose instruction C2
 * writes no debug record. Ten times a second it prints "ROUNDS CPU_NANOS" of the loop's thread.
 */
public class Endless {
  static volatile long rounds;
  static long divisor = 1003;

  static long costlyHash(long[] block, long v) {
    for (long each : block) v = v * 31 + each;
    return v;
  }

  static long costlyDivide(long v, long d) {
    return (v | 1L << 62) / d;
  }

  static void cheapNote(long[] notes, int i, long v) {
    notes[i & 63] = v;
  }

  static void neverCalled() {}

  static void report(long thread) {
    try {
      for (; ; Thread.sleep(100)) {
        System.out.println(rounds + " " + ManagementFactory.getThreadMXBean().getThreadCpuTime(thread));
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  public static void main(String[] args) {
    long thread = Thread.currentThread().getId();
    new Thread(() -> report(thread)).start();
    boolean divide = args.length > 0;
    long[] notes = new long[64], block = new long[256];
    LongUnaryOperator hash = v -> costlyHash(block, v);
    for (long v = 11, d = divisor; ; rounds++) {
      if (divide) {
        for (int i = 0; i < 10_000; i++) {
          v = costlyDivide(v, d) + 3;
          cheapNote(notes, i, i);
        }
      } else {
        for (int i = 0; i < 100; i++) cheapNote(notes, i, v = hash.applyAsLong(v));
      }
    }
  }
}
