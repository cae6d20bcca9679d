package acme;

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.ReentrantLock;

/** The traced class of {@link SlowCalls}. The comment "slow: CAUSE" marks each line that is to blame. */
final class Requests {
  static final Object MONITOR = new Object();
  static final ReentrantLock LOCK = new ReentrantLock();
  static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  static InputStream replies;
  static volatile boolean crowded;
  static long sink;

  /** Returns how long it took. */
  static long handle(String slowness) throws Exception {
    long start = System.nanoTime();
    usualWork();
    if (slowness != null) beSlow(slowness);
    return System.nanoTime() - start;
  }

  static void usualWork() {
    for (long end = System.nanoTime() + 300_000; System.nanoTime() < end; ) sink++;
  }

  static void rareWork() {
    for (long end = System.nanoTime() + 1_000_000 * SlowCalls.MILLIS; System.nanoTime() < end; ) sink++; // slow: running
  }

  static void beSlow(String cause) throws Exception {
    switch (cause) {
      case "running":
        rareWork();
        break;
      case "monitor":
        synchronized (MONITOR) { // slow: monitor
          sink++;
        }
        break;
      case "park":
        LOCK.lock(); // slow: park
        LOCK.unlock();
        break;
      case "io":
        sink += replies.read(); // slow: io
        break;
      case "sleep":
        Thread.sleep(SlowCalls.MILLIS); // slow: sleep
        break;
      case "gc":
        System.gc(); // slow: gc
        break;
      case "safepoint":
        THREADS.findMonitorDeadlockedThreads(); // slow: safepoint
        break;
      case "run-queue":
        for (long end = System.nanoTime() + 1_000_000 * SlowCalls.MILLIS; System.nanoTime() < end; ) Thread.yield(); // slow: run-queue
        crowded = false;
        break;
      default:
        throw new IllegalArgumentException(cause);
    }
  }
}
