import java.lang.management.ManagementFactory;

/** Stores that differ from the one before by well under 1%, or by well over. None is equal to it. */
public class Drift {
  static final double[] doubles = new double[64];
  static final float[] floats = new float[64];
  static final long[] longs = new long[64];

  // The step of 3 keeps the compiler from using vectors, whose moves have no type.
  static void creepDoubles(int round) { for (int i = 0; i < 64; i += 3) doubles[i] = 1000 + (round & 1); }
  static void leapDoubles(int round) { for (int i = 1; i < 64; i += 3) doubles[i] = 10 + (round & 1); }
  static void creepFloats(int round) { for (int i = 0; i < 64; i += 3) floats[i] = 1000 + (round & 1); }
  static void creepLongs(int round) { for (int i = 0; i < 64; i += 3) longs[i] = (1L << 62) + (round & 1); }

  public static void main(String[] args) {
    while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 900_000_000) {
      for (int round = 0; round < 20_000; round++) {
        creepDoubles(round);
        leapDoubles(round);
        creepFloats(round);
        creepLongs(round);
      }
    }
  }
}
