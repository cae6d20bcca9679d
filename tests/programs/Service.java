import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.locks.LockSupport;

/**
 * A JVM to attach to. Its thread "worker" works on and off, and "sleeper" never wakes. It prints
 * "ready PID", obeys lines of input, and prints "done" when the input ends.
 *
 * <ul>
 *   <li>"work SECONDS" spends that much CPU time in Split.work
 *   <li>"overflow TIMES" overflows the stack, which the JVM notices through SIGSEGV
 *   <li>"load FILE" loads a native library
 *   <li>"map FILE" maps a file into memory
 * </ul>
 *
 * It answers the Nth line with "obeyed N".
 */
public class Service {
  static volatile long result;
  static MappedByteBuffer mapped;

  static void serve() {
    while (true) {
      result = Split.spin(result, 1_000_000);
      LockSupport.parkNanos(4_000_000);
    }
  }

  static void sleepForever() {
    while (true) LockSupport.park();
  }

  static long descend(long depth) {
    return descend(depth + 1) + 1;
  }

  static void overflow() {
    try {
      result = descend(0);
    } catch (StackOverflowError expected) {
      result = 0;
    }
  }

  static void startDaemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
  }

  static void obey(String verb, String argument) throws IOException {
    if (verb.equals("work")) {
      Split.work(Double.parseDouble(argument));
    } else if (verb.equals("overflow")) {
      for (int i = Integer.parseInt(argument); i > 0; i--) overflow();
    } else if (verb.equals("load")) {
      System.load(argument);
    } else if (verb.equals("map")) {
      try (FileChannel file = new FileInputStream(argument).getChannel()) {
        mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
      }
    } else {
      throw new IllegalArgumentException(verb);
    }
  }

  public static void main(String[] args) throws IOException {
    startDaemon("sleeper", Service::sleepForever);
    startDaemon("worker", Service::serve);
    System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    int count = 0;
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ", 2);
      obey(words[0], words[1]);
      System.out.println("obeyed " + ++count);
    }
    System.out.println("done");
  }
}
