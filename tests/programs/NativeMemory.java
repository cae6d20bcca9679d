import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Inflater;

/** Obeys a line of its input, and then prints "obeyed N". Its native methods are in tests/native/native_memory.cpp. */
public final class NativeMemory {
  static native long malloc(int bytes);
  static native void free(long block);
  static native void churn(int bytes, long times);
  static native void call(String way, int bytes);
  static native boolean inOddPlaces();
  static native boolean callsAreDirect();

  static final int ROUNDS = 200, EACH = 256 << 10;
  static final List<Object> kept = new ArrayList<>();
  static final long[] ring = new long[40], early = new long[1000];

  static void inflaters(int count) {
    for (int i = 0; i < count; i++) kept.add(new Inflater());
  }

  static void directBuffers() {
    for (int i = 0; i < 16; i++) kept.add(ByteBuffer.allocateDirect(EACH / 16));
  }

  static void smallBlocks() {
    for (int i = 0; i < EACH / 128; i++) malloc(128);
  }

  static void mappings() {
    call("mmap", EACH);
  }

  static void freesItAll() {
    for (int i = 0; i < 10 * EACH / 1024; i++) free(malloc(1024));
  }

  static void poolFilledOnce() {
    for (int i = 0; i < 100; i++) malloc(EACH / 2);
  }

  static void replacesOldest(int round) {
    free(ring[round % ring.length]);
    ring[round % ring.length] = malloc(EACH);
  }

  static void unneededThread() {
    Thread thread = new Thread(() -> {
      while (true) LockSupport.park();
    });
    thread.setDaemon(true);
    thread.start();
  }

  static final class Plugin {}

  static final class Loader extends ClassLoader {
    Loader(byte[] bytes) {
      defineClass(null, bytes, 0, bytes.length);
    }
  }

  static byte[] pluginBytes() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream in = NativeMemory.class.getResourceAsStream("NativeMemory$Plugin.class")) {
      for (int one; (one = in.read()) >= 0; ) bytes.write(one);
    }
    return bytes.toByteArray();
  }

  /** Frees all but every 64th, so that no arena can shrink. */
  static void fragment(int count, int bytes) {
    long[] blocks = new long[count];
    for (int i = 0; i < count; i++) blocks[i] = malloc(bytes);
    for (int i = 0; i < count; i++) if (i % 64 != 63) free(blocks[i]);
  }

  /** After the first, which has glibc merge the small chunks that are free. */
  static long longestMalloc(long millis) {
    churn(50_000, 1);
    long longest = 0;
    for (long start = System.nanoTime(), last = start, now; last - start < millis * 1_000_000; last = now) {
      churn(50_000, 1);
      now = System.nanoTime();
      longest = Math.max(longest, now - last);
    }
    return longest;
  }

  interface Round {
    void run(int number) throws Exception;
  }

  /** Evenly over that time. */
  static void rounds(String millis, Round round) throws Exception {
    long start = System.nanoTime(), each = Long.parseLong(millis) * 1_000_000 / ROUNDS;
    for (int i = 0; i < ROUNDS; i++) {
      round.run(i);
      for (long left; (left = start + (i + 1) * each - System.nanoTime()) > 0; ) LockSupport.parkNanos(left);
    }
  }

  static void obey(String[] words) throws Exception {
    switch (words[0]) {
      case "load": System.load(words[1]); break;
      case "leaks":
        rounds(words[1], i -> {
          inflaters(Integer.parseInt(words[2]));
          directBuffers();
          smallBlocks();
          mappings();
          freesItAll();
        });
        break;
      case "healthy":
        poolFilledOnce();
        rounds(words[1], i -> {
          replacesOldest(i);
          new Inflater().end();
          freesItAll();
        });
        break;
      case "growth":
        byte[] plugin = pluginBytes();
        rounds(words[1], i -> {
          for (int k = 0; k < 2; k++) unneededThread();
          for (int k = 0; k < 20; k++) kept.add(new Loader(plugin));
        });
        break;
      case "keep": for (int i = Integer.parseInt(words[1]); i > 0; i--) malloc(Integer.parseInt(words[2])); break;
      case "buffers": for (int i = Integer.parseInt(words[1]); i > 0; i--) directBuffers(); break;
      case "fragment": fragment(Integer.parseInt(words[1]), Integer.parseInt(words[2])); break;
      case "call":
        Thread thread = new Thread(() -> call(words[1], Integer.parseInt(words[2])), words[1]);
        thread.start();
        thread.join();
        break;
      case "allocate-early": for (int i = 0; i < early.length; i++) early[i] = malloc(40_000); break;
      case "free-early": for (long block : early) free(block); break;
      case "odd-places": System.out.println("unchanged " + inOddPlaces()); break;
      case "direct": System.out.println("direct " + callsAreDirect()); break;
      case "longest-malloc": System.out.println("longest " + longestMalloc(Long.parseLong(words[1]))); break;
      case "churn":
        long start = System.nanoTime();
        churn(Integer.parseInt(words[1]), Long.parseLong(words[2]));
        System.out.println("nanos " + (System.nanoTime() - start));
        break;
      default: throw new IllegalArgumentException(words[0]);
    }
  }

  public static void main(String[] args) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    int count = 0;
    for (String line; (line = input.readLine()) != null; System.out.println("obeyed " + ++count)) obey(line.split(" "));
  }
}
