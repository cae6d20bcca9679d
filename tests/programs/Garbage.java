/** Garbage DEPTH BYTES: allocates that much in objects of 128 bytes, under that many frames. */
public class Garbage {
  static volatile Object sink;

  static void allocate(int depth, int count) {
    if (depth > 1) {
      allocate(depth - 1, count);
    } else {
      for (int i = 0; i < count; i++) sink = new long[14];
    }
  }

  public static void main(String[] args) {
    for (long left = Long.parseLong(args[1]); left > 0; left -= 128 * 256) {
      allocate(Integer.parseInt(args[0]) - 1, 256);
    }
  }
}
