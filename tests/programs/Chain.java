/**
 * One chain of short calls, so that most samples land where a frame is half built: main, compiled,
 * Link.follow, interpreted, copy. It runs until it is ended. For a capture, give the JVM:
 *
 * <p>-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Chain*::*
 * -XX:CompileCommand=exclude,Chain::main -XX:CompileCommand=exclude,Chain::interpreted
 */
public class Chain {
  interface Link {
    int follow(int n);
  }

  static class A implements Link {
    public int follow(int n) { return interpreted(n) + 1; }
  }

  static class B implements Link {
    public int follow(int n) { return interpreted(n) + 2; }
  }

  static class C implements Link {
    public int follow(int n) { return interpreted(n) + 3; }
  }

  static final Link[] links = {new A(), new B(), new C(), new A()};
  static final byte[] from = new byte[64], to = new byte[64];

  static int copy(int n) {
    System.arraycopy(from, 0, to, 0, 32 + (n & 31));
    return to[0];
  }

  static int interpreted(int n) {
    int local = n + 1;
    return copy(local);
  }

  static int compiled(int n) {
    return links[n & 3].follow(n) + 1;
  }

  public static void main(String[] args) {
    for (int n = 0; ; n++) compiled(n);
  }
}
