import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongUnaryOperator;

/**
 * Like BlameKinds, with everyday code. No rule of repair may be tuned on these loops: they measure
 * how it does on programs that it has not seen. Usage: CASE SECONDS.
 */
public class BlameUnseen {
  interface Shape {
    double area();
  }

  static final class Triangle implements Shape {
    double a = 3, b = 4, c = 5;

    @Override
    public double area() { return costlyHeron(a, b, c); }
  }

  static final class Order {
    final long id, cents;

    Order(long id, long cents) {
      this.id = id;
      this.cents = cents;
    }
  }

  int rate = 7, buckets = 1021;
  long state = 11;
  double level = 1.5;
  final long[] log = new long[32];
  final int[] sorted = new int[1 << 16], crcTable = new int[256];
  final byte[] packet = new byte[64];
  final double[] weights = new double[48];
  final char[] digits = "9081726354091827".toCharArray();
  final String line = "2026-12-30,checkout,200,17,eu-west,card,retry,0";
  final HashMap<Integer, Order> orders = new HashMap<>();
  final TreeMap<Integer, Order> book = new TreeMap<>();
  final Order[] ledger = new Order[1 << 19];
  final ArrayDeque<Order> queue = new ArrayDeque<>();
  final BitSet flags = new BitSet(1 << 14);
  final ByteBuffer buffer = ByteBuffer.allocate(64);
  final Random random = new Random(1);
  final LongAdder hits = new LongAdder();
  final Triangle triangle = new Triangle();
  Shape shape = triangle;
  LongUnaryOperator reducer = v -> costlyReduce(v, buckets);

  int cheapRate() { return rate; }

  void cheapLog(int i, long value) { log[i & 31] = value; }

  static int cheapLow(long value) { return (int) value & 0xffff; }

  static long costlyGcd(long a, long b) {
    while (b != 0) {
      long rest = a % b;
      a = b;
      b = rest;
    }
    return a;
  }

  void gcd() {
    for (int i = 0; i < 1000; i++) cheapLog(i, costlyGcd(1_234_567_891L + i, 98_765 + cheapRate()));
  }

  static int costlyChecksum(int[] table, byte[] data, int crc) {
    for (byte b : data) crc = table[(crc ^ b) & 255] ^ crc >>> 8;
    return crc;
  }

  void checksum() {
    for (int i = 0; i < 1000; i++) cheapLog(i, state = costlyChecksum(crcTable, packet, cheapLow(state)));
  }

  static int costlyBisect(int[] sorted, int key) {
    int low = 0, high = sorted.length;
    while (low < high) {
      int middle = low + high >>> 1;
      if (sorted[middle] < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  void bisect() {
    for (int i = 0; i < 1000; i++) state += costlyBisect(sorted, cheapLow(state * 31)) + cheapRate();
  }

  static double costlyDot(double[] weights, double x) {
    double sum = 0;
    for (double weight : weights) sum += weight * x;
    return sum;
  }

  void dot() {
    for (int i = 0; i < 1000; i++) cheapLog(i, (long) costlyDot(weights, i + cheapRate()));
  }

  static long costlyParse(char[] digits, long value) {
    for (char digit : digits) value = value * 10 + digit - '0';
    return value;
  }

  void parse() {
    for (int i = 0; i < 1000; i++) cheapLog(i, state = costlyParse(digits, state + cheapRate()));
  }

  static int costlyFields(String line) {
    int count = 1;
    for (int i = 0; i < line.length(); i++) count += line.charAt(i) == ',' ? 1 : 0;
    return count;
  }

  void fields() {
    for (int i = 0; i < 1000; i++) cheapLog(i, costlyFields(line) + cheapRate());
  }

  static long costlyFind(HashMap<Integer, Order> orders, int id) { return orders.get(id).cents; }

  void find() {
    for (int i = 0; i < 1000; i++) state += costlyFind(orders, cheapLow(state * 31)) + cheapRate();
  }

  static long costlyFloor(TreeMap<Integer, Order> book, int price) { return book.floorEntry(price).getValue().id; }

  void floor() {
    for (int i = 0; i < 1000; i++) state += costlyFloor(book, cheapLow(state * 31)) + cheapRate();
  }

  static long costlyFetch(Order[] ledger, long at) { return ledger[(int) at & ledger.length - 1].cents; }

  void fetch() {
    long at = state;
    for (int i = 0; i < 1000; i++) cheapLog(i, at = costlyFetch(ledger, at) + i);
    state = at;
  }

  static double costlyHeron(double a, double b, double c) {
    double s = (a + b + c) / 2;
    return Math.sqrt(s * (s - a) * (s - b) * (s - c)) / s;
  }

  void area() {
    for (int i = 0; i < 1000; i++) {
      triangle.a = 3 + shape.area() * 0.01;
      cheapLog(i, cheapRate());
    }
  }

  static long costlyReduce(long v, int buckets) { return (v | 1L << 61) % buckets % (buckets - 2); }

  void reduce() {
    long v = state;
    for (int i = 0; i < 1000; i++) cheapLog(i, v = reducer.applyAsLong(v) + cheapRate());
    state = v;
  }

  static double costlySigmoid(double x) { return 1 / (1 + Math.exp(-x)); }

  void sigmoid() {
    for (int i = 0; i < 1000; i++) {
      level = costlySigmoid(level) + cheapRate();
      cheapLog(i, i);
    }
  }

  static double costlyNewton(double x) {
    double guess = x;
    guess = (guess + x / guess) * 0.5;
    guess = (guess + x / guess) * 0.5;
    return (guess + x / guess) * 0.5;
  }

  void newton() {
    double x = level;
    for (int i = 0; i < 1000; i++) {
      x = costlyNewton(x) + cheapRate();
      cheapLog(i, i);
    }
    level = x;
  }

  static int costlyDraw(Random random) { return random.nextInt() ^ random.nextInt(); }

  void draw() {
    for (int i = 0; i < 1000; i++) cheapLog(i, costlyDraw(random) + cheapRate());
  }

  static void costlyHit(LongAdder hits, int amount) { hits.add(amount); }

  void hit() {
    for (int i = 0; i < 1000; i++) {
      costlyHit(hits, cheapRate());
      cheapLog(i, i);
    }
  }

  static int costlyWeekday(long day) { return LocalDate.ofEpochDay(day).getDayOfWeek().ordinal(); }

  void weekday() {
    for (int i = 0; i < 1000; i++) state += costlyWeekday(cheapLow(state)) + cheapRate();
  }

  static int costlyScan(BitSet flags, int from) { return flags.nextSetBit(from); }

  void scan() {
    for (int i = 0; i < 1000; i++) cheapLog(i, costlyScan(flags, cheapRate() + (i & 63)));
  }

  static void costlyVarint(ByteBuffer buffer, long value) {
    for (; value >>> 7 != 0; value >>>= 7) buffer.put((byte) (value | 128));
    buffer.put((byte) value);
  }

  void varint() {
    for (int i = 0; i < 1000; i++) {
      ((java.nio.Buffer) buffer).clear();
      costlyVarint(buffer, -i - cheapRate());
      cheapLog(i, i);
    }
  }

  static void costlyRotate(ArrayDeque<Order> queue) {
    for (int i = 0; i < 4; i++) queue.addLast(queue.pollFirst());
  }

  void rotate() {
    for (int i = 0; i < 1000; i++) {
      costlyRotate(queue);
      cheapLog(i, cheapRate());
    }
  }

  static int costlyHash(byte[] packet) { return Arrays.hashCode(packet); }

  void hash() {
    for (int i = 0; i < 1000; i++) {
      packet[0] = (byte) cheapRate();
      cheapLog(i, costlyHash(packet));
    }
  }

  void prepare(String name) {
    for (int i = 0; i < sorted.length; i++) sorted[i] = i;
    for (int i = 0; i < crcTable.length; i++) crcTable[i] = random.nextInt();
    for (int i = 0; i < weights.length; i++) weights[i] = random.nextDouble();
    for (int i = 0; i < 100; i++) queue.add(new Order(i, i));
    for (int i = 0; name.equals("find") && i < 1 << 16; i++) orders.put(i, new Order(i, random.nextInt()));
    for (int i = 0; name.equals("floor") && i < 1 << 16; i += 16) book.put(i, new Order(i, i));
    for (int i = 0; name.equals("fetch") && i < ledger.length; i++) ledger[i] = new Order(i, random.nextInt());
    flags.set(4000);
  }

  public static void main(String[] args) throws Exception {
    BlameUnseen cases = new BlameUnseen();
    cases.prepare(args[0]);
    Method loop = BlameUnseen.class.getDeclaredMethod(args[0]);
    long end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
    while (System.nanoTime() < end) loop.invoke(cases);
  }
}
