import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.*;

/**
 * Allocations, waits and faults in known shares. It runs the cases that its arguments name, and with
 * "serve" those that standard input names. What it cannot fix it measures, and prints as "NAME=N".
 */
public class Events {
  static volatile Object sink;
  static final List<Object> kept = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    for (String name : args) run(name);
  }

  static void run(String name) throws Exception {
    switch (name) {
      case "alloc": allocate(); break;
      case "live": leak(1); break;
      case "crowd": leak(4); break;
      case "locks": contend(); break;
      case "early": for (int i = 0; i < 512; i++) sink = medium(); break;
      case "scramble": scramble(); break;
      case "waits": startWaiting(); break;
      case "pauses": pause(); break;
      case "faults": fault(); break;
      case "switches": sleepOften(); break;
      case "serve": serve(); break;
      default: throw new IllegalArgumentException(name);
    }
  }

  static void serve() throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    int count = 0;
    for (String line; (line = in.readLine()) != null; System.out.println("obeyed " + ++count)) run(line);
  }

  // With its header of 16 bytes, each array has exactly the size that its method is called for.
  static Object small() { return new long[2]; }
  static Object medium() { return new int[1020]; }
  static Object large() { return new byte[(2 << 20) - 16]; }

  /** 1000 MiB: 50% in objects of 32 bytes, 30% in those of 4 KiB, and 20% in those of 2 MiB. */
  static void allocate() {
    for (int round = 0; round < 100; round++) {
      for (int step = 0; step < 256; step++) {
        for (int i = 0; i < 640; i++) sink = small();
        for (int i = 0; i < 3; i++) sink = medium();
      }
      sink = large();
    }
  }

  static Object keptOften() { return new long[30]; }
  static Object keptSeldom() { return new int[1020]; }
  static Object keptAWhile() { return new byte[4080]; }

  /** Keeps 48 and 16 MiB for each unit. As much again is garbage, of which half is old. */
  static void leak(int units) {
    List<Object> forAWhile = new ArrayList<>();
    for (int round = 0; round < 4096 * units; round++) {
      for (int i = 0; i < 48; i++) kept.add(keptOften());
      kept.add(keptSeldom());
      if (units == 1) for (int i = 0; i < 2; i++) forAWhile.add(keptAWhile());
    }
    if (units == 1) System.gc();
    forAWhile.clear();
    for (int i = 0; i < 8192; i++) sink = medium();
    sink = null;
  }

  static class Gate {}

  static final Gate gate = new Gate();
  static final Lock lock = new ReentrantLock();

  static void enterMonitor(Runnable inside) { synchronized (gate) { inside.run(); } }
  static synchronized void enterClass(Runnable inside) { inside.run(); }
  static void enterLock(Runnable inside) {
    lock.lock();
    inside.run();
    lock.unlock();
  }

  interface Entry { void enter(Runnable inside); }

  /** Holds the lock for `millis` while another thread waits, and returns how long that one did. */
  static long makeWait(Entry entry, int millis) throws InterruptedException {
    AtomicLong waited = new AtomicLong();
    Thread waiter = new Thread(() -> {
      Runnable stopClock = () -> waited.addAndGet(System.nanoTime());
      waited.set(-System.nanoTime());
      entry.enter(stopClock);
    });
    entry.enter(() -> {
      waiter.start();
      while (waiter.getState() == Thread.State.RUNNABLE) sleep(1);
      sleep(millis);
    });
    waiter.join();
    return waited.get();
  }

  /** Beside an idle pool and a latch, whose parks are no waits for a lock. */
  static void contend() throws Exception {
    ExecutorService pool = idlePool(2);
    long monitor = 0, locked = 0, ofClass = 0;
    for (int round = 0; round < 5; round++) {
      monitor += makeWait(Events::enterMonitor, 100);
      locked += makeWait(Events::enterLock, 60);
      ofClass += makeWait(Events::enterClass, 40);
      new CountDownLatch(1).await(20, TimeUnit.MILLISECONDS);
    }
    pool.shutdown();
    System.out.println("monitor=" + monitor + " lock=" + locked + " class=" + ofClass);
  }

  static long counter;

  static void count() {
    if (++counter % 64 == 0) LockSupport.parkNanos(1000);
  }

  /** Very many short waits, on platform threads and, where there are any, virtual ones. */
  static void scramble() throws Exception {
    List<ExecutorService> pools = new ArrayList<>();
    pools.add(Executors.newCachedThreadPool());
    try {
      pools.add((ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
    } catch (NoSuchMethodException beforeJava21) {
      pools.add(Executors.newCachedThreadPool());
    }
    for (Entry entry : new Entry[] {Events::enterMonitor, Events::enterLock}) {
      List<Future<?>> tasks = new ArrayList<>();
      for (int i = 0; i < 16; i++) {
        tasks.add(pools.get(i % 2).submit(() -> { for (int n = 0; n < 500; n++) entry.enter(Events::count); }));
      }
      for (Future<?> task : tasks) task.get();
    }
    for (ExecutorService pool : pools) pool.shutdown();
    System.out.println("counter=" + counter);
  }

  static ExecutorService idlePool(int threads) {
    ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(threads, task -> {
      Thread thread = new Thread(task, "pool-" + System.nanoTime());
      thread.setDaemon(true);
      return thread;
    });
    pool.prestartAllCoreThreads();
    return pool;
  }

  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void start(String name, int count, Callable<?> body) {
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(new FutureTask<>(body), name + "-" + i);
      thread.setDaemon(true);
      thread.start();
      while (thread.getState() == Thread.State.RUNNABLE) sleep(1);
    }
  }

  static Object holdGate() { synchronized (gate) { for (;;) sleep(1_000_000); } }
  static Object awaitGate() { synchronized (gate) { return null; } }
  static Object awaitResult() throws Exception { return new CompletableFuture<>().get(); }
  static Object nap() { for (;;) sleep(100); }
  static Object awaitNothing() { for (;;) LockSupport.park(); }

  /** Of ten threads, 4 wait for a monitor, 3 park, 2 sleep, and "serve" reads. 100 more are idle. */
  static void startWaiting() {
    idlePool(60);
    BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
    start("taker", 20, queue::take);
    start("spare", 20, Events::awaitNothing);
    start("holder", 1, Events::holdGate);
    start("blocked", 4, Events::awaitGate);
    start("parked", 3, Events::awaitResult);
    start("napper", 1, Events::nap);
  }

  static void pause() {
    for (int i = 0; i < 300_000; i++) kept.add(new Object[] {small()});
    for (long end = System.nanoTime() + 1_000_000_000; System.nanoTime() < end; ) {
      System.gc();
      sleep(20);
    }
  }

  /** A number from one of the kernel's files about this thread. */
  static long kernelCount(String file, String pattern) throws Exception {
    String text = new String(Files.readAllBytes(Paths.get("/proc/thread-self", file)));
    return Long.parseLong(text.replaceFirst("(?s)" + pattern + "(\\d+).*", "$1"));
  }

  static long faults() throws Exception { return kernelCount("stat", ".*\\) (?:\\S+ ){7}"); }
  static void touchMuch() { for (int i = 0; i < 30; i++) kept.add(ByteBuffer.allocateDirect(1 << 18)); }
  static void touchLittle() { for (int i = 0; i < 10; i++) kept.add(ByteBuffer.allocateDirect(1 << 18)); }

  static void fault() throws Exception {
    long much = 0, little = 0;
    for (int round = 0; round < 12; round++) {
      long before = faults();
      touchMuch();
      much += faults() - before;
      before = faults();
      touchLittle();
      little += faults() - before;
    }
    System.out.println("much=" + much + " little=" + little);
  }

  static void sleepMuch() { for (int i = 0; i < 600; i++) LockSupport.parkNanos(500_000); }
  static void sleepLittle() { for (int i = 0; i < 200; i++) LockSupport.parkNanos(500_000); }

  static void sleepOften() {
    sleepMuch();
    sleepLittle();
  }
}
