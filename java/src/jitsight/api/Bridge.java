package jitsight.api;

/**
 * The agent finds this class by its name in every class loader, binds its native methods and sets
 * its flags: see src/agent/events/spans/java_api.cpp. That may be before the class is initialised, so the flags
 * have no initialiser. A JVM keeps its first agent, so these names and types never change.
 */
final class Bridge {
  static volatile boolean linked;
  static volatile boolean recording;

  private Bridge() {}

  static long open(String id) {
    if (id == null || id.isEmpty()) return 0;
    Thread thread = Thread.currentThread();
    // Java 8 has no Thread.isVirtual.
    boolean isVirtual = thread.getClass().getName().equals("java.lang.VirtualThread");
    return open(id, id.length(), isVirtual ? thread.getId() : 0);
  }

  private static native long open(String id, int length, long virtualThread);

  static native void close(long key);

  static native void start(String options);

  static native boolean stop();
}
