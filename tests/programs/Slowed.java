import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** Runs another program, and adds PERCENT to its CPU time. Usage: PERCENT MAIN_CLASS ARGUMENTS... */
public class Slowed {
  static long result;

  static void planted() {
    long x = result;
    for (int i = 0; i < 100_000; i++) x = (x ^ x >>> 29) * 0x9E3779B97F4A7C15L + 1;
    result = x;
  }

  static void addTime(double part) {
    OperatingSystemMXBean process = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    for (; ; LockSupport.parkNanos(20_000_000)) {
      double due = process.getProcessCpuTime() * part / (1 + part);
      while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < due) planted();
    }
  }

  public static void main(String[] args) throws Exception {
    Thread thread = new Thread(() -> addTime(Double.parseDouble(args[0]) / 100));
    thread.setDaemon(true);
    thread.start();
    Object arguments = Arrays.copyOfRange(args, 2, args.length);
    Class.forName(args[1]).getMethod("main", String[].class).invoke(null, arguments);
  }
}
