import java.util.Arrays;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;

/**
 * Finds the loudest frequency in each block of a signal. The arguments are the number of blocks, and
 * "fixed" to transform in place. It prints the milliseconds that the second half of them took.
 */
public class Spectrum {
  static final int SIZE = 1024;
  static final FastFourierTransformer FFT = new FastFourierTransformer(DftNormalization.STANDARD);
  static final double[][] PARTS = new double[2][SIZE];

  static int loudest(double[] block) {
    Complex[] bins = FFT.transform(block, TransformType.FORWARD);
    int best = 0;
    double most = 0;
    for (int i = 0; i < SIZE / 2; i++) {
      double power = power(bins[i].getReal(), bins[i].getImaginary());
      if (power > most) best = i;
      if (power > most) most = power;
    }
    return best;
  }

  static int loudestInPlace(double[] block) {
    System.arraycopy(block, 0, PARTS[0], 0, SIZE);
    Arrays.fill(PARTS[1], 0);
    FastFourierTransformer.transformInPlace(PARTS, DftNormalization.STANDARD, TransformType.FORWARD);
    int best = 0;
    double most = 0;
    for (int i = 0; i < SIZE / 2; i++) {
      double power = power(PARTS[0][i], PARTS[1][i]);
      if (power > most) best = i;
      if (power > most) most = power;
    }
    return best;
  }

  static double power(double real, double imaginary) {
    return real * real + imaginary * imaginary;
  }

  public static void main(String[] args) {
    double[][] tones = new double[16][SIZE];
    for (int tone = 0; tone < tones.length; tone++) {
      for (int i = 0; i < SIZE; i++) tones[tone][i] = Math.sin(0.1 * (tone + 1) * i);
    }
    int count = Integer.parseInt(args[0]);
    long began = 0, sum = 0;
    for (int i = 0; i < count; i++) {
      if (i == count / 2) began = System.nanoTime();
      sum += args.length > 1 ? loudestInPlace(tones[i % 16]) : loudest(tones[i % 16]);
    }
    System.out.println((System.nanoTime() - began) / 1_000_000 + " ms, checksum " + sum);
  }
}
