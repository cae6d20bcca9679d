import java.nio.file.Files;
import java.nio.file.Paths;

/** Fills an array on one processor and reads it on another. Usage: TwoNodes CPU CPU SECONDS */
public class TwoNodes {
  static long sink;

  static void moveTo(String cpu) throws Exception {
    String tid = Files.readSymbolicLink(Paths.get("/proc/thread-self")).getFileName().toString();
    String mask = Long.toHexString(1L << Integer.parseInt(cpu));
    if (new ProcessBuilder("taskset", "-p", mask, tid).start().waitFor() != 0) {
      throw new IllegalStateException("cannot move to processor " + cpu);
    }
  }

  static long read(long[] array, int from) {
    long sum = 0;
    for (int i = from; i < array.length; i += 512) sum += array[i];
    return sum;
  }

  public static void main(String[] args) throws Exception {
    moveTo(args[0]);
    long[] array = new long[1 << 22]; // the array
    long start = System.nanoTime();
    for (int i = 0; i < array.length; i += 8) array[i] = 1;
    long filling = System.nanoTime() - start;
    moveTo(args[1]);
    // The filling is local, and must stay a small part of the work on a slow machine too.
    long end = System.nanoTime() + Math.max(30 * filling, (long) (Double.parseDouble(args[2]) * 1e9));
    for (int i = 0; System.nanoTime() < end; i++) sink += read(array, i % 512);
    // The kernel's own account of where the heap lies, for when a test fails.
    for (String line : Files.readAllLines(Paths.get("/proc/self/numa_maps"))) {
      if (line.indexOf(' ') <= 8 && line.contains("anon=")) System.out.println(line);
    }
  }
}
