import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * Spends half of its CPU time in the read system call and half in Java code, by always doing the
 * one that is behind on the thread's own clock. Usage: SECONDS.
 */
public class HalfInRead {
  static final ByteBuffer BUFFER = ByteBuffer.allocateDirect(64 << 10);

  static long result;

  /** Making random bytes is the kernel's work, and a direct buffer needs no copy afterwards. */
  static void readSome(FileChannel source) throws IOException {
    for (int i = 0; i < 50; i++) {
      BUFFER.clear();
      source.read(BUFFER);
    }
  }

  static void compute() {
    result = Split.spin(result, 3_000_000);
  }

  public static void main(String[] args) throws IOException {
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    long reading = 0;
    long computing = 0;
    try (FileChannel source = new FileInputStream("/dev/urandom").getChannel()) {
      while (reading + computing < Double.parseDouble(args[0]) * 1e9) {
        long before = clock.getCurrentThreadCpuTime();
        if (reading < computing) {
          readSome(source);
          reading += clock.getCurrentThreadCpuTime() - before;
        } else {
          compute();
          computing += clock.getCurrentThreadCpuTime() - before;
        }
      }
    }
    System.out.println("done");
  }
}
