import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Streams, sorting and String.format, about a third each. Their compiled code differs from run to run.
 * Usage: SECONDS EXTRA, where `sort` does EXTRA percent more work.
 */
public class Reports {
  static final List<Integer> AMOUNTS = new Random(1).ints(1000, 0, 100_000).boxed().collect(Collectors.toList());
  static long sink;

  static void group() {
    for (int i = 0; i < 80; i++) {
      Map<Integer, Long> counts = AMOUNTS.stream().filter(amount -> amount % 3 != 0)
          .collect(Collectors.groupingBy(amount -> amount % 100, Collectors.counting()));
      sink += counts.size();
    }
  }

  static void sort(int times) {
    for (int i = 0; i < times; i++) {
      List<Integer> copy = new ArrayList<>(AMOUNTS);
      Collections.sort(copy);
      sink += copy.get(i);
    }
  }

  static void format() {
    for (int amount : AMOUNTS) sink += String.format("%8d %.2f", amount, amount / 100.0).length();
  }

  public static void main(String[] args) {
    int times = 20 + Integer.parseInt(args[1]) / 5;
    for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end; ) {
      group();
      sort(times);
      format();
    }
  }
}
