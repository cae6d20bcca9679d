import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import jitsight.api.Jitsight;
import jitsight.api.Span;

/**
 * Obeys its arguments, and then the lines of its input. The methods red, blue and plain run only in
 * spans of that name, or in none, so each sample's stack says which span it must have.
 */
public class Spans {
  static volatile long sink;
  static volatile Object kept;
  static final Object monitor = new Object();

  static void spin(int rounds) {
    long x = sink;
    for (int i = 0; i < rounds; i++) x = x * 6364136223846793005L + (x >>> 29) + i;
    sink = x;
  }

  static long cpuNanos() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  static void burn(int millis) {
    for (long end = cpuNanos() + millis * 1_000_000L; cpuNanos() < end; ) spin(100_000);
  }

  static void red(Runnable work) {
    work.run();
  }

  static void blue(Runnable work) {
    work.run();
  }

  static void plain(Runnable work) {
    work.run();
  }

  static void inRed(String id, Runnable work) {
    try (Span span = Jitsight.span(id)) {
      red(work);
    }
  }

  static void inBlue(String id, Runnable work) {
    try (Span span = Jitsight.span(id)) {
      blue(work);
    }
  }

  static void sleep(int millis) {
    long end = System.nanoTime() + millis * 1_000_000L;
    while (System.nanoTime() < end) LockSupport.parkNanos(end - System.nanoTime());
  }

  static Thread started(Runnable work) {
    Thread thread = new Thread(work);
    thread.start();
    return thread;
  }

  static void awaitState(Thread thread, Thread.State state) {
    while (thread.getState() != state) sleep(1);
  }

  /** CPU time of 300 ms in red spans, 100 ms in blue ones and 100 ms in none. */
  static void split() {
    for (int i = 0; i < 5; i++) {
      try (Span request = Jitsight.span("request-" + i)) {
        inRed("red", () -> burn(60));
        inBlue("blue", () -> burn(20));
      }
      plain(() -> burn(20));
    }
  }

  /** Allocates and keeps, waits for a monitor and sleeps: in red, in blue and in no span. */
  static void events() throws InterruptedException {
    List<byte[]> retained = new ArrayList<>();
    kept = retained;
    Runnable work =
        () -> {
          synchronized (monitor) {
            for (int i = 0; i < 400; i++) retained.add(new byte[100_000]);
          }
          sleep(50);
        };
    Runnable[] threads = {() -> inRed("red", work), () -> inBlue("blue", work), () -> plain(work)};
    for (Runnable body : threads) {
      Thread thread;
      synchronized (monitor) {
        thread = started(body);
        awaitState(thread, Thread.State.BLOCKED);
        sleep(30);
      }
      thread.join();
    }
  }

  /** Virtual threads that change carriers inside their spans, and cause collections. */
  static void virtual() throws Exception {
    ExecutorService pool =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    Runnable work =
        () -> {
          for (int i = 0; i < 10; i++) {
            spin(30_000);
            kept = new byte[50_000];
            if (i % 2 == 0) Thread.yield();
            else LockSupport.parkNanos(100_000);
          }
        };
    for (long end = System.nanoTime() + 1_000_000_000L, round = 0;
        round < 5 || System.nanoTime() < end;
        round++) {
      List<Future<?>> tasks = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        String number = round + "." + i;
        tasks.add(pool.submit(() -> inRed("red-" + number, work)));
        tasks.add(pool.submit(() -> inBlue("blue-" + number, work)));
        tasks.add(pool.submit(() -> plain(work)));
      }
      for (Future<?> task : tasks) task.get();
    }
    pool.shutdown();
  }

  /** Spans that are closed twice, out of order, by another thread, or never. */
  static void misuse() throws InterruptedException {
    Runnable work = () -> burn(40);
    Span first = Jitsight.span("red");
    first.close();
    try (Span second = Jitsight.span("blue")) {
      first.close();
      blue(work);
    }
    Span outer = Jitsight.span("red");
    Span inner = Jitsight.span("red");
    red(work);
    outer.close();
    plain(work);
    inner.close();

    Span handedOver = Jitsight.span("red");
    started(handedOver::close).join();
    plain(work);

    for (int i = 0; i < 3; i++) {
      started(() -> Jitsight.span("red")).join();
      started(() -> plain(work)).join();
    }
    try (Span none = Jitsight.span(null);
        Span empty = Jitsight.span("")) {
      plain(work);
    }
  }

  /** Another thread ends a sleeper's span after 200 ms, and the sleep goes on for 600 ms more. */
  static void sleeper() throws InterruptedException {
    AtomicReference<Span> span = new AtomicReference<>();
    Thread thread =
        started(
            () -> {
              span.set(Jitsight.span("nap"));
              while (span.get() != null) LockSupport.park();
            });
    awaitState(thread, Thread.State.WAITING);
    sleep(200);
    span.getAndSet(null).close();
    sleep(600);
    LockSupport.unpark(thread);
    thread.join();
  }

  /** On a daemon, because the main thread's spans end with it. */
  static void leaveOpen(String id) {
    Thread thread = new Thread(() -> inRed(id, () -> sleep(Integer.MAX_VALUE)));
    thread.setDaemon(true);
    thread.start();
    awaitState(thread, Thread.State.TIMED_WAITING);
  }

  static void nest(int depth) {
    try (Span span = Jitsight.span("level-" + depth)) {
      if (depth < 20) nest(depth + 1);
      else burn(50);
    }
  }

  static void names() {
    String longest = new String(new char[128]).replace('\0', 'x');
    String accents = new String(new char[5000]).replace('\0', '\u00e9');
    for (String id : new String[] {"\"<b>\\;\n\0\ud83d\ude00", longest, accents}) {
      inRed(id, () -> burn(30));
    }
  }

  /** Obeys in a class loader that has its own copy of this program and of the API. */
  static void inOwnLoader(String order) throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(":")) {
      path.add(Paths.get(entry).toUri().toURL());
    }
    ClassLoader parent = ClassLoader.getSystemClassLoader().getParent();
    ClassLoader loader = new URLClassLoader(path.toArray(new URL[0]), parent);
    loader.loadClass("Spans").getMethod("obey", String.class).invoke(null, order);
  }

  public static void obey(String order) throws Exception {
    String[] words = order.split(" ", 2);
    switch (words[0]) {
      case "start":
        try {
          Jitsight.start(words[1]);
        } catch (IllegalStateException refused) {
          System.out.println("refused: " + refused.getMessage());
        }
        break;
      case "stop": System.out.println("stopped " + Jitsight.stop()); break;
      case "loader": inOwnLoader(words[1]); break;
      case "red": inRed(words[1], () -> burn(60)); break;
      case "sleep": inBlue("sleep-" + words[1], () -> sleep(Integer.parseInt(words[1]))); break;
      case "open": leaveOpen(words[1]); break;
      case "burn": red(() -> burn(Integer.parseInt(words[1]))); break;
      case "nest": nest(1); break;
      case "many":
        for (int i = Integer.parseInt(words[1]); i > 0; i--) Jitsight.span("many-" + i).close();
        break;
      case "agents":
        Files.lines(Paths.get("/proc/self/maps"))
            .filter(line -> line.contains("/libjitsight.so"))
            .map(line -> "agent " + line.substring(line.indexOf('/')))
            .distinct()
            .forEach(System.out::println);
        break;
      default: Spans.class.getDeclaredMethod(order).invoke(null);
    }
  }

  public static void main(String[] args) throws Exception {
    cpuNanos();
    for (String order : args) obey(order);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String order; (order = input.readLine()) != null; System.out.println("did " + order)) {
      obey(order);
    }
  }
}
