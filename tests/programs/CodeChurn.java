import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Runs one short-lived class after another, so that compiled code keeps taking the addresses of
 * code that has been unloaded. Usage: COUNT [NAME]. Prints "CLASS START END" for each, with the
 * times of System.nanoTime, which is CLOCK_MONOTONIC. NAME has four characters and replaces "spin".
 */
public class CodeChurn {
  public static class Turn0000 implements LongUnaryOperator {
    @Override
    public long applyAsLong(long x) {
      return spin(x);
    }

    static long spin(long x) {
      for (int i = 0; i < 500; i++) x = x * 6364136223846793005L + (x >>> 29) + i;
      return x;
    }
  }

  static class Loader extends ClassLoader {
    Class<?> define(String text) {
      byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  static long sink;

  // Code that comes and goes between two of the agent's looks gets no name, and on a busy machine
  // they may be 100 ms apart.
  static final Object[] recent = new Object[12];

  static long run(LongUnaryOperator turn, long until) {
    long now;
    do {
      sink = turn.applyAsLong(sink);
    } while ((now = System.nanoTime()) < until);
    return now;
  }

  static String template() throws Exception {
    try (InputStream in = CodeChurn.class.getResourceAsStream("CodeChurn$Turn0000.class")) {
      byte[] bytes = new byte[in.available()];
      new DataInputStream(in).readFully(bytes);
      return new String(bytes, StandardCharsets.ISO_8859_1);
    }
  }

  public static void main(String[] args) throws Exception {
    String template = template().replace("spin", args.length > 1 ? args[1] : "spin");
    StringBuilder log = new StringBuilder();
    for (int i = 1; i <= Integer.parseInt(args[0]); i++) {
      String name = "Turn" + Integer.toString(10_000 + i).substring(1);
      Class<?> type = new Loader().define(template.replace("Turn0000", name));
      LongUnaryOperator turn = (LongUnaryOperator) type.getConstructor().newInstance();
      recent[i % recent.length] = turn;
      long start = System.nanoTime();
      long end = run(turn, start + 40_000_000);
      log.append(name).append(' ').append(start).append(' ').append(end).append('\n');
      if (i % 4 == 0) System.gc();
    }
    System.out.print(log);
  }
}
