package acme;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;

/** Obeys a word on each line of its input, and then prints "obeyed N". */
public final class Orders {
  static volatile long sink;

  /** Its loop runs until the program ends. */
  static final class Loop {
    static volatile long rounds;

    /** C2 refuses this one on JDK 8. */
    static void withNoExit() {
      for (long x = 1; ; rounds++) {
        for (int i = 0; i < 100_000; i++) x += x >>> 7;
      }
    }

    static void endless() {
      for (long x = 1; rounds >= 0; rounds++) {
        for (int i = 0; i < 100_000; i++) x = x * 31 + (x >>> 7);
        sink = x;
      }
    }

    static void brief() {}
  }

  public static final class Late {
    public static void run() {}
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

  /** In a class loader that, like OSGi's, leaves only the packages under "java" to another. */
  static void runIsolated() throws Exception {
    URL[] path = {Orders.class.getProtectionDomain().getCodeSource().getLocation()};
    ClassLoader loader = new URLClassLoader(path, null) {
      @Override
      protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        return name.startsWith("java.") ? super.loadClass(name, resolve) : findClass(name);
      }
    };
    loader.loadClass("acme.Orders$Late").getMethod("run").invoke(null);
  }

  static void startLoop(String kind) throws Exception {
    Runnable loop = kind.equals("no-exit") ? Loop::withNoExit : Loop::endless;
    Thread thread = kind.equals("virtual") ? VirtualWaits.factory("loop-").newThread(loop) : new Thread(loop);
    thread.setDaemon(true);
    thread.start();
    while (Loop.rounds < 1000) Thread.sleep(1);
  }

  static void obey(String[] words) throws Exception {
    long start = System.nanoTime(), rounds = words[0].equals("speed") ? Loop.rounds : 0;
    switch (words[0]) {
      case "shapes": shapes(); break;
      case "hot": sink = hot(Long.parseLong(words[1])); break;
      case "loop": startLoop(words[words.length - 1]); break;
      case "late": Late.run(); break;
      case "isolated": runIsolated(); break;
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
