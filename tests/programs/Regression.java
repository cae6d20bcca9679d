import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Gives three methods 40, 30 and 30 parts of the same work, and the second EXTRA parts more.
 * Usage: CPU_SECONDS EXTRA.
 */
public class Regression {
  static long result;

  static long parse(long x, int steps) {
    for (int i = 0; i < steps; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + 1;
    return x;
  }

  static long price(long x, int steps) {
    for (int i = 0; i < steps; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + 2;
    return x;
  }

  static long print(long x, int steps) {
    for (int i = 0; i < steps; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + 3;
    return x;
  }

  static void round(int unit, int extra) {
    result = print(price(parse(result, 40 * unit), (30 + extra) * unit), 30 * unit);
  }

  static void work(double seconds, int extra) {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    long end = clock.getCurrentThreadCpuTime() + (long) (seconds * 1e9);
    // Rounds of unequal length cannot keep step with the sampling interval.
    while (clock.getCurrentThreadCpuTime() < end) round(2000 + (int) (result >>> 52), extra);
  }

  public static void main(String[] args) {
    for (int i = 0; i < 20_000; i++) round(5, 0);
    work(Double.parseDouble(args[0]), Integer.parseInt(args[1]));
  }
}
