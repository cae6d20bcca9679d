package acme;

import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Virtual threads that wait. Usage: CASE [COUNT]. Once all of them wait it prints "ready", and it ends
 * with its input.
 */
public final class VirtualWaits {
  static final ReentrantLock LOCK = new ReentrantLock();
  static final Object MONITOR = new Object();
  static final List<Object> KEPT = new ArrayList<>();
  static volatile Object junk;

  static ExecutorService executor() throws ReflectiveOperationException {
    return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
  }

  static ThreadFactory factory(String prefix) throws ReflectiveOperationException {
    Class<?> builder = Class.forName("java.lang.Thread$Builder");
    Object named = builder.getMethod("name", String.class, long.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), prefix, 0L);
    return (ThreadFactory) builder.getMethod("factory").invoke(named);
  }

  static void start(ExecutorService executor, int count, Callable<?> task) throws InterruptedException {
    KEPT.add(executor);
    CountDownLatch started = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      executor.submit(() -> {
        started.countDown();
        return task.call();
      });
    }
    started.await();
  }

  static Object sleeps(int depth) throws InterruptedException {
    if (depth > 0) return sleeps(depth - 1);
    while (true) Thread.sleep(20); // waits: sleep
  }

  static Object locks() {
    LOCK.lock(); // waits: park
    return null;
  }

  static Object reads(ServerSocket server) throws Exception {
    try (InputStream in = new Socket(server.getInetAddress(), server.getLocalPort()).getInputStream()) {
      return in.read(); // waits: io
    }
  }

  static Object enters() {
    synchronized (MONITOR) { // waits: monitor
      return null;
    }
  }

  static Object awaits() throws InterruptedException {
    Object own = new Object();
    synchronized (own) {
      while (true) own.wait(); // waits: wait
    }
  }

  static void parks() {
    while (true) LockSupport.park();
  }

  /** 40 sleep, 30 park, 20 read, and from JDK 24 on 10 wait for a monitor and 10 in one. */
  static void mix() throws Exception {
    ServerSocket server = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    KEPT.add(server);
    LOCK.lock();
    start(executor(), 40, () -> sleeps(30));
    start(Executors.newCachedThreadPool(factory("locker-")), 30, () -> locks());
    start(executor(), 20, () -> reads(server));
    if (Integer.getInteger("java.specification.version") < 24) return;
    start(executor(), 10, () -> enters());
    start(executor(), 10, () -> awaits());
  }

  /** So that collections keep moving the threads and their stacks. */
  static void churn() {
    for (; ; LockSupport.parkNanos(1_000_000)) {
      for (int i = 0; i < 20; i++) junk = new byte[10_000];
    }
  }

  static Object pinned(Object own) throws InterruptedException {
    while (true) {
      if (Boolean.getBoolean("mended")) {
        Thread.sleep(10);
        continue;
      }
      synchronized (own) {
        Thread.sleep(10); // finds pinned-thread
      }
      Thread.yield();
    }
  }

  /** Prints the longest time for which it did not get to run, in milliseconds. */
  static void watchPauses() {
    Thread watcher = new Thread(() -> {
      for (long last = System.nanoTime(), longest = 0, printed = last; ; last = System.nanoTime()) {
        LockSupport.parkNanos(1_000_000);
        long now = System.nanoTime();
        longest = Math.max(longest, now - last);
        if (now - printed < 1_000_000_000) continue;
        System.out.println("pause " + longest / 1e6);
        printed = now;
        longest = 0;
      }
    });
    watcher.setDaemon(true);
    watcher.start();
  }

  public static void main(String[] args) throws Exception {
    synchronized (MONITOR) {
      if (args[0].equals("mix")) mix();
      if (args[0].equals("pinned")) start(executor(), 20, () -> pinned(new Object()));
      if (args[0].equals("many")) {
        ThreadFactory unowned = factory("parked-");
        for (int i = Integer.parseInt(args[1]); i > 0; i--) unowned.newThread(() -> parks()).start();
        start(executor(), 10, () -> sleeps(1));
        System.gc();
        watchPauses();
      }
      if (args[0].equals("mix")) new Thread(VirtualWaits::churn).start();
      System.out.println("ready");
      System.in.read();
      System.exit(0);
    }
  }
}
