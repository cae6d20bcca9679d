import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedList;
import java.util.RandomAccess;
import java.util.TreeMap;

/**
 * Checks for interfaces that miss the JVM's one-entry cache. Compiled code then searches the class's
 * list, with registers pushed in the middle of the method. Usage: CPU_SECONDS.
 */
public class TypeChecks {
  static final Object[] objects = {new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(), new TreeMap<>()};
  static int matches;

  static void check() {
    for (int i = 0; i < 10_000; i++) {
      Object object = objects[i & 3];
      if (object instanceof Serializable) matches++;
      if (object instanceof Deque) matches++;
      if (object instanceof RandomAccess) matches++;
      if (object instanceof Cloneable) matches++;
    }
  }

  public static void main(String[] args) {
    long nanos = (long) (Double.parseDouble(args[0]) * 1e9);
    while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < nanos) check();
  }
}
