import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import jitsight.api.Jitsight;
import jitsight.api.Span;

/** Starts a recording, marks a span and stops, all on a virtual thread. Usage: FILE. */
public class OnVirtualThread {
  static volatile long sink;

  static void work() {
    for (int i = 0; i < 2_000_000; i++) sink += i;
  }

  static void record(String file) {
    Jitsight.start("event=cpu@500us,file=" + file);
    try (Span span = Jitsight.span("request")) {
      for (int i = 0; i < 50; i++) {
        work();
        Thread.yield();
      }
    }
    Jitsight.stop();
  }

  public static void main(String[] args) throws Exception {
    ExecutorService executor =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    executor.submit(() -> record(args[0])).get();
    System.out.println("stopped");
    System.in.read();
  }
}
