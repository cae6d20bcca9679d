import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Talks like Service, but "work SECONDS" stores the values that an array already holds. */
public class Wasteful {
  static final long[] table = new long[1024];

  static void refill() {
    for (int i = 0; i < table.length; i++) table[i] = 31L * i * i;
  }

  static void work(ThreadMXBean clock, double seconds) {
    long end = clock.getCurrentThreadCpuTime() + (long) (seconds * 1e9);
    while (clock.getCurrentThreadCpuTime() < end) {
      for (int i = 0; i < 1000; i++) refill();
    }
  }

  public static void main(String[] args) throws IOException {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    refill();
    System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    int count = 0;
    for (String line; (line = input.readLine()) != null; ) {
      work(clock, Double.parseDouble(line.split(" ")[1]));
      System.out.println("obeyed " + ++count);
    }
    System.out.println("done");
  }
}
