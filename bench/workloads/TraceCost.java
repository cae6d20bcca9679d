import java.util.Arrays;

/**
 * Usage: ROUNDS PAUSE_MICROS. Calls a method of that many rounds of arithmetic in batches, with a
 * pause between them. Prints the nanoseconds of a call, at the 20th percentile of the rounds.
 */
public class TraceCost {
  static final int CALLS = 100;
  static long sink;

  static long traced(long x, int rounds) {
    for (int i = 0; i < rounds; i++) x = x * 31 + (x >>> 7);
    return x;
  }

  static double batch(int rounds) {
    long start = System.nanoTime(), x = sink;
    for (int i = 0; i < CALLS; i++) x = traced(x, rounds);
    sink = x;
    return (System.nanoTime() - start) / (double) CALLS;
  }

  /** The mean of a hundred batches, since only some of the calls may be timed. */
  static double round(int rounds, long pause) {
    double sum = 0;
    for (int i = 0; i < 100; i++) {
      sum += batch(rounds);
      for (long end = System.nanoTime() + 1000 * pause; pause > 0 && System.nanoTime() < end; ) sink++;
    }
    return sum / 100;
  }

  public static void main(String[] args) {
    int rounds = Integer.parseInt(args[0]);
    long pause = Long.parseLong(args[1]);
    for (long warm = System.nanoTime() + 1_000_000_000L; System.nanoTime() < warm; ) round(rounds, pause);
    double[] times = new double[1_000_000];
    int count = 0;
    for (long end = System.nanoTime() + 1_000_000_000L; System.nanoTime() < end && count < times.length; ) times[count++] = round(rounds, pause);
    Arrays.sort(times, 0, count);
    System.out.println("nanos " + times[count / 5]);
  }
}
