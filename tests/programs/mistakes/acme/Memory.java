package acme;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.math.BigInteger;
import java.util.*;
import org.apache.commons.lang3.ArrayUtils;

/** Lines that allocate much, and objects that pile up. See Mistakes. */
public class Memory {
  static final byte[] BUFFER = new byte[64 << 10];
  static volatile Object kept;

  static long buffers() {
    for (int i = 0; i < 100; i++) kept = new byte[64 << 10]; // finds allocation
    return 0;
  }

  static long buffersMended() {
    for (int i = 0; i < 100; i++) Arrays.fill(BUFFER, (byte) 0);
    return 0;
  }

  static long numbers() {
    BigInteger sum = BigInteger.ONE;
    for (int i = 0; i < 10_000; i++) kept = sum = sum.add(BigInteger.TEN); // finds allocation
    return 0;
  }

  static long numbersMended() {
    for (int i = 0; i < 10_000; i++) Mistakes.sink += 10;
    return 0;
  }

  static long slices() {
    for (int i = 0; i < 100; i++) kept = ArrayUtils.subarray(BUFFER, i, BUFFER.length); // finds allocation
    return 0;
  }

  static long slicesMended() {
    for (int i = 0; i < 100; i++) Mistakes.sink += BUFFER[i];
    return 0;
  }

  static final List<byte[]> HISTORY = new LinkedList<>();
  static final Map<Long, long[]> SESSIONS = new HashMap<>();
  static final ListMultimap<Long, Object> LISTENERS = ArrayListMultimap.create(16, 10_000);
  static long serial;

  static long history() throws InterruptedException {
    HISTORY.add(new byte[40_000]); // finds heap-leak
    Thread.sleep(1);
    return 0;
  }

  static long historyMended() throws InterruptedException {
    if (HISTORY.size() > 100) HISTORY.remove(0);
    return history();
  }

  static long sessions() throws InterruptedException {
    SESSIONS.put(++serial, new long[5000]); // finds heap-leak
    Thread.sleep(1);
    return 0;
  }

  static long sessionsMended() throws InterruptedException {
    SESSIONS.computeIfAbsent(++serial % 200, key -> new long[5000]);
    Thread.sleep(1);
    return 0;
  }

  static long listeners() throws InterruptedException {
    LISTENERS.put(++serial, BUFFER); // finds heap-leak
    Thread.sleep(1);
    return 0;
  }

  static long listenersMended() throws InterruptedException {
    LISTENERS.removeAll(serial);
    return listeners();
  }
}
