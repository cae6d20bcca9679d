package acme;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;

/**
 * Runs cases of the other classes here, each for some seconds: Mistakes SECONDS Class.method...
 *
 * <p>A case is one round of work. The comment "finds RULE" marks the line that is to blame, and the
 * case's twin, whose name ends in Mended, does the same work without the mistake. With -Dattach, the
 * cases run once to warm up, and again after a line of input.
 */
public class Mistakes {
  static volatile long sink;

  static long cpuNanos() {
    return ((com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
        .getProcessCpuTime();
  }

  static void run(String name, double seconds) throws Exception {
    String[] parts = name.split("\\.");
    Method round = Class.forName("acme." + parts[0]).getDeclaredMethod(parts[1]);
    long rounds = 0, cpu = cpuNanos();
    for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; rounds++) {
      sink = (Long) round.invoke(null);
    }
    System.out.println(name + " rounds=" + rounds + " cpu=" + (cpuNanos() - cpu));
  }

  public static void main(String[] args) throws Exception {
    double seconds = Double.parseDouble(args[0]);
    if (System.getProperty("attach") != null) {
      for (int i = 1; i < args.length; i++) run(args[i], seconds);
      System.out.println("ready");
      System.in.read();
    }
    for (int i = 1; i < args.length; i++) run(args[i], seconds);
    System.out.println("done");
    if (System.getProperty("attach") != null) while (System.in.read() >= 0) continue;
    System.exit(0);
  }
}
