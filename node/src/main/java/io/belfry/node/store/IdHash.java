package io.belfry.node.store;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.security.SecureRandom;

/**
 * A quick hash with a secret of this process, so that nobody can choose ids that collide. No answer
 * depends on it, but a {@link Bundle} is laid out by it, so the function is part of the format.
 */
final class IdHash {
  /** A second secret for what is stored, so that no snapshot gives the first away. */
  static final long STORED_SEED = new SecureRandom().nextLong();

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long SEED = new SecureRandom().nextLong();
  private static final long FACTOR = 0x9E3779B97F4A7C15L;

  private IdHash() {}

  static long of(byte[] id) {
    return of(id, 0, id.length);
  }

  static long of(byte[] bytes, int start, int end) {
    return of(SEED, bytes, start, end);
  }

  static long of(long seed, byte[] bytes, int start, int end) {
    long hash = mix(seed + end - start);
    int done = start;
    for (; done + Long.BYTES <= end; done += Long.BYTES) {
      hash = mix(hash ^ (long) WORDS.get(bytes, done));
    }
    long tail = 0;
    for (; done < end; done++) {
      tail = tail << Byte.SIZE | (bytes[done] & 0xff);
    }
    return mix(mix(hash ^ tail));
  }

  /** Folds the two halves of a 128-bit product. */
  private static long mix(long value) {
    return Math.multiplyHigh(value, FACTOR) ^ (value * FACTOR);
  }
}
