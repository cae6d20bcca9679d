import java.util.Arrays;
import jitsight.api.Jitsight;
import jitsight.api.Span;

/** Prints the nanoseconds of an empty call, and of the same call inside a span. */
public class SpanCost {
  static final String TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";
  static final int CALLS = 200_000;

  // The benchmark keeps it from being inlined.
  static void empty() {}

  static double calls() {
    long start = System.nanoTime();
    for (int i = 0; i < CALLS; i++) empty();
    return (System.nanoTime() - start) / (double) CALLS;
  }

  static double spans() {
    long start = System.nanoTime();
    for (int i = 0; i < CALLS; i++) {
      try (Span span = Jitsight.span(TRACE_ID)) {
        empty();
      }
    }
    return (System.nanoTime() - start) / (double) CALLS;
  }

  public static void main(String[] args) {
    for (long warm = System.nanoTime() + 1_000_000_000L; System.nanoTime() < warm; ) {
      calls();
      spans();
    }
    double[] calls = new double[31], spans = new double[calls.length];
    for (int i = 0; i < calls.length; i++) {
      calls[i] = calls();
      spans[i] = spans();
    }
    Arrays.sort(calls);
    Arrays.sort(spans);
    System.out.println(calls[calls.length / 2] + " " + spans[spans.length / 2]);
  }
}
