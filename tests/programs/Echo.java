import java.io.IOException;

/**
 * Copies its input to its output, prints its arguments and the property "greeting" to standard
 * error, and exits with the status given. Usage: STATUS [WORD...].
 */
public class Echo {
  public static void main(String[] args) throws IOException {
    for (int b = System.in.read(); b >= 0; b = System.in.read()) System.out.write(b);
    System.out.flush();
    System.err.println("arguments=" + String.join("|", args));
    System.err.println("greeting=" + System.getProperty("greeting"));
    System.exit(Integer.parseInt(args[0]));
  }
}
