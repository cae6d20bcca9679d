/**
 * Spends nearly all its time on one line of a method that is inlined. Usage: SECONDS. Prints
 * "ready" once that method has been called often enough to be compiled.
 */
public class HotLine {
  static long divisor = 7;

  // A sample has the address after the slow instruction, so the line must not end in a division.
  static long divide(long x) {
    return (x | Long.MAX_VALUE - 999) / divisor / divisor / divisor ^ x; // The hot line.
  }

  static long loop(long x) {
    for (int i = 0; i < 2_000; i++) {
      x = divide(x + i);
    }
    return x;
  }

  public static void main(String[] args) {
    long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
    long x = 0;
    for (int round = 0; System.nanoTime() < end; round++) {
      x = loop(x);
      if (round == 3_000) System.out.println("ready");
    }
    System.out.println(x == 0 ? "zero" : "done");
  }
}
