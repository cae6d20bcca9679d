package java.jitsight;

/**
 * What traced methods call. The agent defines this class in the boot loader, and in a package under
 * "java" because every class loader, even OSGi's, leaves those to the boot loader. The agent sets the
 * fields: see src/agent/events/trace/hooks.cpp.
 */
public final class Hooks {
  private static final int STRIPES = 64;
  private static final int STRIPE_LENGTH = 8; // A cache line.
  private static final Class<?> VIRTUAL_THREAD = virtualThreadClass();
  private static final TraceIds TRACE_IDS = new TraceIds();

  private static volatile boolean on;

  /**
   * Null for a method whose calls are all timed. Otherwise the first element is n, where one call in
   * 2^n is timed, and threads count their calls in the stripes after it.
   */
  private static final long[][] COUNTERS = new long[4100][];

  private Hooks() {}

  /** Returns what to give to {@link #exit}. */
  public static long enter(int method) {
    if (!on) return 0;
    long[] counters = COUNTERS[method];
    if (counters == null) return begin(method, -1, virtualThreadId());
    int rarity = (int) counters[0];
    int stripe = (int) Thread.currentThread().getId() & STRIPES - 1;
    long count = ++counters[(stripe + 1) * STRIPE_LENGTH];
    // Steps of the golden ratio fall in step with no period of the program's.
    if (count * 0x9e3779b97f4a7c15L >>> 1 >>> 63 - rarity != 0) return 0;
    return begin(method, rarity, virtualThreadId());
  }

  public static void exit(long token, int method) {
    if (token != 0) end(token, method, virtualThreadId());
  }

  /** After OpenTelemetry's storage has changed this thread's context. */
  public static void contextChanged(Object storage, boolean isNewScope) {
    String ids = on ? TRACE_IDS.current(storage.getClass()) : null;
    if (ids != null) setContext(ids, ids.length(), isNewScope, virtualThreadId());
  }

  private static long virtualThreadId() {
    Thread thread = Thread.currentThread();
    return thread.getClass() == VIRTUAL_THREAD ? thread.getId() : 0;
  }

  private static Class<?> virtualThreadClass() {
    try {
      return Class.forName("java.lang.VirtualThread", false, null);
    } catch (ClassNotFoundException beforeJava21) {
      return null;
    }
  }

  private static native long begin(int method, int rarity, long virtualThread);

  private static native void end(long token, int method, long virtualThread);

  private static native void setContext(String ids, int length, boolean isNewScope, long virtualThread);
}
