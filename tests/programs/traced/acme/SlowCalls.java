package acme;

import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;

/**
 * One call of {@link Requests#handle} in fifty is slow. Usage: CAUSE CALLS. It warms up and prints
 * "ready", makes the calls after a line of input, and prints their lengths in order. With
 * -Dvirtual=true a virtual thread makes them.
 */
public final class SlowCalls {
  static final long MILLIS = 80;
  static final ExecutorService HELPERS = Executors.newCachedThreadPool();
  static final Semaphore STARTED = new Semaphore(0);
  static OutputStream server;
  static Object[][] heap;
  static volatile int sink;
  static int loopLength = 1000;

  static void holdMonitor() throws InterruptedException {
    synchronized (Requests.MONITOR) {
      STARTED.release();
      Thread.sleep(MILLIS); // holds: monitor
    }
  }

  static void holdLock() throws InterruptedException {
    Requests.LOCK.lock();
    STARTED.release();
    Thread.sleep(MILLIS); // holds: park
    Requests.LOCK.unlock();
  }

  /** Under -XX:-UseCountedLoopSafepoints it has no safepoint. */
  static int countedLoop(int length) {
    int x = 1;
    for (int i = 0; i < length; i++) x = x * 31 + (x >>> 7) + i; // finds slow-safepoint
    return x;
  }

  static void warmUpLoop() {
    for (int i = 0; i < 50_000; i++) sink = countedLoop(1000);
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 20; i++) {
      long start = System.nanoTime();
      sink = countedLoop(1_000_000);
      least = Math.min(least, System.nanoTime() - start);
    }
    loopLength = (int) (1e12 * MILLIS / least);
  }

  /** Until the next slow call ends it, however long that call takes to reach its slow line. */
  static void crowd() {
    Requests.crowded = true;
    for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors(); i++) {
      HELPERS.execute(() -> {
        while (Requests.crowded) sink++;
      });
    }
  }

  static void setUp(String cause) throws Exception {
    if (cause.equals("io")) {
      try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        Requests.replies = new Socket(listener.getInetAddress(), listener.getLocalPort()).getInputStream();
        server = listener.accept().getOutputStream();
      }
    }
    if (cause.equals("gc")) {
      heap = new Object[3_000_000][];
      for (int i = 0; i < heap.length; i++) heap[i] = new Object[] {heap[i / 2]};
    }
    if (cause.equals("safepoint")) warmUpLoop();
  }

  /** Sets off what the next call has to wait for. */
  static Future<?> prepare(String cause) throws Exception {
    if (cause.equals("run-queue")) crowd();
    Future<?> helper = HELPERS.submit(() -> {
      if (cause.equals("monitor")) holdMonitor();
      else if (cause.equals("park")) holdLock();
      else STARTED.release();
      if (cause.equals("safepoint")) sink = countedLoop(loopLength);
      if (cause.equals("io")) {
        Thread.sleep(MILLIS);
        server.write(1);
      }
      return null;
    });
    STARTED.acquire();
    if (cause.equals("safepoint")) Thread.sleep(2);
    return helper;
  }

  static long[] makeCalls(String cause, int count) throws Exception {
    long[] lengths = new long[count];
    for (int i = 0; i < count; i++) {
      Future<?> helper = i % 50 == 25 ? prepare(cause) : null;
      lengths[i] = Requests.handle(helper == null ? null : cause);
      if (helper != null) helper.get();
    }
    return lengths;
  }

  public static void main(String[] args) throws Exception {
    setUp(args[0]);
    Requests.usualWork();
    System.out.println("ready");
    System.in.read();
    Callable<long[]> calls = () -> makeCalls(args[0], Integer.parseInt(args[1]));
    long[] lengths = Boolean.getBoolean("virtual") ? VirtualWaits.executor().submit(calls).get() : calls.call();
    Arrays.sort(lengths);
    System.out.println("lengths " + Arrays.toString(lengths));
    System.in.read();
    HELPERS.shutdownNow();
  }
}
