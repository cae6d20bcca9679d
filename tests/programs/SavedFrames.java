import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Virtual threads of two kinds, whose calls go round first, second, third, LAPS times, and then to
 * leaf. They yield on the way down, so most callers are in the heap, in several chunks, and a lost,
 * doubled or foreign frame breaks the pattern. Needs JDK 21. Usage: CPU_SECONDS.
 */
public class SavedFrames {
  static final int LAPS = 40;
  static final Object LOCK = new Object();
  static volatile Object garbage;

  /** The arguments do not fit in registers. */
  static class Wide {
    static long first(int laps, long a, long b, long c, long d, long e, long f) {
      return laps == 0 ? leaf(a) : second(laps, a, b, c, d, e, f, 1) + 1;
    }

    static long second(int laps, long a, long b, long c, long d, long e, long f, long g) {
      if (laps % 16 == 0) pause();
      return third(laps, a, b, c, d, e, f, g, 2) + 1;
    }

    static long third(int laps, long a, long b, long c, long d, long e, long f, long g, long h) {
      return first(laps - 1, a, b + g, c + h, d, e, f) + 1;
    }

    static long leaf(long x) {
      for (int i = 0; i < 4; i++) x = work(x);
      return 0;
    }
  }

  static class Narrow {
    static long first(int laps) {
      return laps == 0 ? leaf(1) : second(laps) + 1;
    }

    static long second(int laps) {
      return third(laps) + 1;
    }

    static long third(int laps) {
      if (laps % 16 == 0) pause();
      return first(laps - 1) + 1;
    }

    /** From JDK 24, a thread that waits for a monitor is taken off its carrier. */
    static long leaf(long x) {
      for (int i = 0; i < 3; i++) x = work(x);
      synchronized (LOCK) {
        work(x);
      }
      return 0;
    }
  }

  static void pause() {
    Thread.yield();
  }

  static long work(long x) {
    pause();
    garbage = new byte[4096];
    return Split.spin(x, 20_000);
  }

  static long cpuSeconds() {
    java.lang.management.OperatingSystemMXBean system =
        java.lang.management.ManagementFactory.getOperatingSystemMXBean();
    return ((com.sun.management.OperatingSystemMXBean) system).getProcessCpuTime() / 1_000_000_000;
  }

  public static void main(String[] args) throws Exception {
    ExecutorService executor =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    do {
      List<Future<Long>> depths = new ArrayList<>();
      for (int i = 0; i < 200; i++) {
        depths.add(executor.submit(() -> Wide.first(LAPS, 1, 2, 3, 4, 5, 6)));
        depths.add(executor.submit(() -> Narrow.first(LAPS)));
      }
      for (Future<Long> depth : depths) Stress.check(depth.get() == 3 * LAPS, "wrong depth");
    } while (cpuSeconds() < Long.parseLong(args[0]));
    System.out.println("ok");
  }
}
