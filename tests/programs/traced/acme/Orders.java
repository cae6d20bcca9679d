package acme;

import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Obeys a word on each line of its input, and then prints "obeyed N". */
public final class Orders {
  static volatile long sink;

  /** Its loop runs until the program ends. */
  static final class Loop {
    static volatile long rounds;

    static void endless() {
      for (long x = 1; ; rounds++) {
        for (int i = 0; i < 100_000; i++) x = x * 31 + (x >>> 7);
        sink = x;
      }
    }

    static void brief() {}
  }

  static final class Late {
    static void run() {}
  }

  @SuppressWarnings("unchecked")
  static void shapes() {
    Shapes shapes = new Shapes();
    System.out.println(Shapes.fibonacci(15));
    for (int i = 0; i < 6; i++) System.out.println(Shapes.catcher(i) + " " + shapes.wide(i * 300, i, 20) + " " + Shapes.lambda(i));
    System.out.println(((Shapes.Priced) () -> 21).twice() + " " + ((Comparable<Object>) (Comparable<?>) shapes).compareTo(shapes));
    try {
      Shapes.overflow();
    } catch (StackOverflowError expected) {
      System.out.println("overflowed");
    }
  }

  static long hot(long calls) {
    long x = 1;
    for (long i = 0; i < calls; i++) x = Shapes.tiny(x);
    return x;
  }

  static void startLoop(boolean isVirtual) throws Exception {
    Thread thread = isVirtual ? VirtualWaits.factory("loop-").newThread(Loop::endless) : new Thread(Loop::endless);
    thread.setDaemon(true);
    thread.start();
    while (Loop.rounds < 100) Thread.sleep(1);
  }

  static void obey(String[] words) throws Exception {
    long start = System.nanoTime(), rounds = words[0].equals("speed") ? Loop.rounds : 0;
    switch (words[0]) {
      case "shapes": shapes(); break;
      case "hot": sink = hot(Long.parseLong(words[1])); break;
      case "loop": startLoop(words.length > 1); break;
      case "late": Late.run(); break;
      case "speed":
        Thread.sleep(Long.parseLong(words[1]));
        System.out.println("speed " + 1e9 * (Loop.rounds - rounds) / (System.nanoTime() - start));
        break;
      default: throw new IllegalArgumentException(words[0]);
    }
  }

  public static void main(String[] args) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    int count = 0;
    for (String line; (line = input.readLine()) != null; System.out.println("obeyed " + ++count)) obey(line.split(" "));
  }
}
