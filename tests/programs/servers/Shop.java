import java.util.concurrent.locks.ReentrantLock;

/**
 * What each server does for a request. The property "fault" may be monitor, lock or leak,
 * or compute for no waiting at all.
 */
public class Shop {
  static final String FAULT = System.getProperty("fault", "");
  static final Object STOCK = new Object();
  static final ReentrantLock LEDGER = new ReentrantLock();

  static long price(long x) {
    for (int i = 0; i < 200_000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + 1;
    return x;
  }

  static void queryDatabase() {
    try {
      Thread.sleep(10);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void reserve() {
    synchronized (STOCK) {
      queryDatabase();
    }
  }

  static void book() {
    LEDGER.lock();
    try {
      queryDatabase();
    } finally {
      LEDGER.unlock();
    }
  }

  static String answer() {
    if (FAULT.equals("monitor")) reserve();
    else if (FAULT.equals("lock")) book();
    else if (!FAULT.equals("compute")) queryDatabase();
    return Long.toString(price(System.nanoTime()));
  }
}
