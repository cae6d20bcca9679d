import java.util.zip.Deflater;

/** Spends its time under call chains whose frames are known. Usage: CASE SECONDS. */
public class Frames {
  static long state = 1;

  static long innermost(long s) {
    for (int i = 0; i < 3; i++) s = s * 6364136223846793005L + (s >>> 29); // line 8
    return s;
  }

  static long middle(long s) {
    return innermost(s) + 1; // line 13
  }

  static void outer() {
    long s = state;
    for (int i = 0; i < 100_000; i++) s = middle(s); // line 18
    state = s;
  }

  static void deflate(byte[] input, byte[] output) {
    Deflater deflater = new Deflater(9);
    deflater.setInput(input);
    deflater.finish();
    while (!deflater.finished()) deflater.deflate(output);
    deflater.end();
  }

  static void clock() {
    for (int i = 0; i < 10_000; i++) state += System.nanoTime();
  }

  static void copy(byte[] from, byte[] to) {
    for (int i = 0; i < 100; i++) System.arraycopy(from, i, to, 0, from.length - i);
  }

  /** Its initialiser is called by the JVM, in the middle of the stack. */
  static class Initialised {
    static {
      while (System.nanoTime() < end) outer();
    }
  }

  static long end;

  /** With two subclasses, the compiler cannot know the target of a call. */
  abstract static class Receiver {
    static Receiver[] all = {new Used(), new Unused()};

    abstract void call();
  }

  static class Used extends Receiver {
    void call() {}
  }

  static class Unused extends Receiver {
    void call() {}
  }

  static void dispatch(Receiver receiver) {
    for (int i = 0; i < 100_000; i++) receiver.call();
  }

  public static void main(String[] args) {
    byte[] input = new byte[1 << 16], output = new byte[1 << 16];
    for (int i = 0; i < input.length; i++) input[i] = (byte) ((state = middle(state)) >>> 61);
    end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
    while (System.nanoTime() < end) {
      switch (args[0]) {
        case "inlined": outer(); break;
        case "native": deflate(input, output); break;
        case "clock": clock(); break;
        case "copy": copy(input, output); break;
        case "virtual": dispatch(Receiver.all[0]); break;
        case "initialiser": new Initialised(); break;
        default: throw new IllegalArgumentException(args[0]);
      }
    }
  }
}
