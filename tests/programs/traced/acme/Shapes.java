package acme;

import java.util.function.IntSupplier;

/** Methods of every shape that a rewriter could get wrong, and some that cannot be traced. */
final class Shapes implements Comparable<Shapes> {
  interface Priced {
    int price();

    default long twice() {
      return 2L * price();
    }
  }

  static int depth;

  static native void outside();

  static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  static void thrower(int n) {
    if (n % 3 == 0) throw new IllegalStateException("at " + n);
  }

  static String catcher(int n) {
    StringBuilder text = new StringBuilder();
    try {
      thrower(n);
      return text.append(new StringBuilder(n % 2 == 0 ? "even" : "odd")).toString();
    } catch (IllegalStateException e) {
      return e.getMessage() + " " + e.getStackTrace()[0] + " " + e.getStackTrace()[1];
    } finally {
      depth += text.length();
    }
  }

  synchronized double wide(long a, double b, int n) {
    do {
      synchronized (Shapes.class) {
        switch (n % 4) {
          case 0: a += n; break;
          case 1: b /= 2; break;
          case 2: if (a > 1000) return a; break;
          default: long c = a * 3; b += c;
        }
      }
    } while (--n > 0);
    return a + b;
  }

  static void overflow() {
    depth++;
    overflow();
  }

  static int lambda(int n) {
    IntSupplier supplier = () -> n + 1;
    return supplier.getAsInt();
  }

  @Override
  public int compareTo(Shapes other) {
    return 7;
  }

  static long tiny(long x) {
    return x * 31 + (x >>> 7);
  }
}
