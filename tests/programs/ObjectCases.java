import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Programs whose costly objects are known. Usage: ObjectCases CASE CPU_SECONDS */
public class ObjectCases {
  static final int COUNT = 1_000_000;
  static long deadline, sink;
  static Object kept, dropped;

  static long cpuTime() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }

  static void startClock(double seconds) {
    deadline = cpuTime() + (long) (seconds * 1e9);
  }

  static class Node {
    Node next;
    int value;
  }

  static class Decoy {
    Decoy next;
    int value;
  }

  static Node follow(Node node, int steps) {
    for (int i = 0; i < steps; i++) {
      node = node.next; // the chase
    }
    return node;
  }

  /**
   * A ring of nodes in random order. Two other lines make more nodes than its own does: one keeps
   * them, and one drops them. With `mixed` the kept ones lie between the ring's.
   */
  static void chase(double seconds, boolean mixed) {
    List<Node> ring = new ArrayList<>();
    List<Object> others = new ArrayList<>();
    for (int i = 0; i < COUNT; i++) {
      ring.add(new Node()); // the ring's nodes
      others.add(new Decoy());
      if (mixed) keepNodes(others, 1 + i % 2);
    }
    if (!mixed) keepNodes(others, 3 * COUNT / 2);
    kept = mixed ? new Object[] {ring, others} : others;
    Collections.shuffle(ring, new Random(1));
    for (int i = 0; i < COUNT; i++) ring.get(i).next = ring.get((i + 1) % COUNT);
    Node node = ring.get(0);
    startClock(seconds);
    for (long collectAt = 0; cpuTime() < deadline; ) {
      for (int i = 0; i < 100; i++) node = follow(node, 1000);
      for (int i = 0; i < 20_000; i++) dropped = new Node();
      if (cpuTime() < collectAt) continue;
      System.gc();
      collectAt = cpuTime() + (long) (seconds * 1e9 / 3);
    }
    sink = node.value;
  }

  static void keepNodes(List<Object> list, int count) {
    for (int i = 0; i < count; i++) list.add(new Node());
  }

  static class Base {
    byte before;
    volatile long inherited;
  }

  static class Derived extends Base {
    short after;
  }

  static class Statics {
    static final String CONSTANT = "has a value in the class file";
    static List<String> generic;
    static volatile long counter;
  }

  /** Takes turns among a static field, an inherited one, and two arrays of one type and size. */
  static void members(double seconds) {
    Derived derived = new Derived();
    int[] walked = new int[1 << 23]; // the walked array
    kept = new int[1 << 23];
    for (int i = 0; i < walked.length; i++) walked[i] = (i * 1664525 + 1013904223) & (walked.length - 1);
    startClock(seconds);
    for (int at = 0; cpuTime() < deadline; System.gc()) {
      for (int i = 0; i < 300; i++) {
        at = walk(walked, at);
        count(derived);
      }
    }
  }

  static int walk(int[] array, int at) {
    for (int i = 0; i < 1000; i++) {
      at = array[at]; // each step
    }
    return at;
  }

  static void count(Derived derived) {
    for (int i = 0; i < 20_000; i++) {
      Statics.counter = Statics.counter * 31 + i;
      derived.inherited = derived.inherited * 31 + i;
    }
  }

  static class Entry {
    long amount = 1;
  }

  /** Entries are made often and read when cold. Decoys are made more often, and the table is read more. */
  static void bloat(double seconds) {
    Entry[] entries = new Entry[COUNT];
    int[] table = new int[1 << 23];
    for (int i = 0; i < table.length; i++) table[i] = (i * 1664525 + 1013904223) & (table.length - 1);
    startClock(seconds);
    for (int at = 0; cpuTime() < deadline; ) {
      for (int i = 0; i < COUNT; i++) {
        entries[i] = new Entry(); // the bloat
        dropped = new Decoy();
        dropped = new Decoy();
      }
      for (int i = 0; i < 500; i++) {
        at = sum(entries, at);
        at = walk(table, at);
      }
    }
  }

  static int sum(Entry[] entries, int at) {
    for (int i = 0; i < 1000; i++) {
      at = (int) ((at * 1664525L + entries[at % COUNT].amount) & (1 << 23) - 1);
    }
    return at;
  }

  static class Counters {
    volatile int left, right;
  }

  static class Left {
    volatile int left;
  }

  static class Padding extends Left {
    int p0;
    long p1, p2, p3, p4, p5, p6, p7, p8;
  }

  static class Padded extends Padding {
    volatile int right;
  }

  static void inTwoThreads(double seconds, Runnable one, Runnable other) throws Exception {
    long end = (long) (seconds * 1e9);
    java.util.concurrent.CountDownLatch working = new java.util.concurrent.CountDownLatch(2);
    List<Thread> threads = new ArrayList<>();
    for (Runnable work : new Runnable[] {one, other}) {
      threads.add(new Thread(() -> {
        while (cpuTime() < end) work.run();
        working.countDown();
        while (working.getCount() > 0) work.run();
      }, work == one ? "one" : "other"));
    }
    for (Thread thread : threads) thread.start();
    for (Thread thread : threads) thread.join();
  }

  static void share(double seconds, String how) throws Exception {
    // Two ints of one object share a line unless they lie astride its end, as they may not in both.
    Counters[] pairs = {new Counters(), new Counters()};
    Padded padded = new Padded();
    int n = 100_000;
    Runnable both = () -> { for (int i = 0; i < n; i++) { pairs[0].left++; pairs[0].right++; } };
    switch (how) {
      case "sharing":
        inTwoThreads(seconds,
            () -> { for (int i = 0; i < n; i++) pairs[i & 1].left++; }, // stores left
            () -> { for (int i = 0; i < n; i++) pairs[i & 1].right++; }); // stores right
        break;
      case "padded":
        inTwoThreads(seconds,
            () -> { for (int i = 0; i < n; i++) padded.left++; },
            () -> { for (int i = 0; i < n; i++) padded.right++; });
        break;
      default: inTwoThreads(seconds, both, both::run);
    }
  }

  /** Each element is stored to once in a pass, and the small array's again at once. Prints a pass's time. */
  static void reuse(double seconds) {
    long[] large = new long[1 << 18], small = new long[4];
    List<Long> times = new ArrayList<>();
    startClock(seconds);
    for (long start = cpuTime(), end; start < deadline; start = end) {
      sink += pass(large, small, sink);
      times.add((end = cpuTime()) - start);
    }
    Collections.sort(times);
    System.out.println("pass=" + times.get(times.size() / 2) / 1e9);
  }

  static long pass(long[] large, long[] small, long s) {
    for (int i = 0; i < large.length; i++) {
      s += (s >>> 1) / ((s >>> 40) | 1) + i;
      large[i] = s; // once in a pass
      s += (s >>> 1) / ((s >>> 40) | 1) + i;
      small[(int) s & 3] = s; // again and again
    }
    return s;
  }

  public static void main(String[] args) throws Exception {
    double seconds = Double.parseDouble(args[1]);
    switch (args[0]) {
      case "chase": chase(seconds, false); break;
      case "mixed": chase(seconds, true); break;
      case "members": members(seconds); break;
      case "bloat": bloat(seconds); break;
      case "reuse": reuse(seconds); break;
      case "sharing": case "padded": case "true": share(seconds, args[0]); break;
      default: throw new IllegalArgumentException(args[0]);
    }
  }
}
