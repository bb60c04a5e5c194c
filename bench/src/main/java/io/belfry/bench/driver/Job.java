package io.belfry.bench.driver;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A job of a workload. Its id follows from its series and number, and its payload names both, so a
 * workload can check or cancel any of millions of jobs without keeping them.
 *
 * @param series a random number that the jobs of one stretch of load share
 * @param number its place in the series, from 0
 */
public record Job(long series, int number, long dueTimeMs, int payloadBytes) {
  public static final int USUAL_BYTES = 256;

  /** Reads a job back from its {@link #payload}. */
  public static Job of(byte[] payload) {
    ByteBuffer fields = ByteBuffer.wrap(payload);
    return new Job(fields.getLong(), fields.getInt(), fields.getLong(), payload.length);
  }

  /** A version 4 UUID, whose bits are as scattered as a random one's. */
  public String id() {
    SplittableRandom bits = new SplittableRandom(series + number);
    long high = (bits.nextLong() & ~0xf000L) | 0x4000L;
    long low = (bits.nextLong() >>> 2) | Long.MIN_VALUE;
    return new UUID(high, low).toString();
  }

  /** The job's fields, then bytes that do not compress. */
  public byte[] payload() {
    byte[] payload = new byte[payloadBytes];
    ByteBuffer fields = ByteBuffer.wrap(payload);
    while (fields.remaining() >= Long.BYTES) {
      fields.putLong(ThreadLocalRandom.current().nextLong());
    }
    fields.rewind().putLong(series).putInt(number).putLong(dueTimeMs);
    return payload;
  }

  /** For the systems that take a delay and no due time. */
  long delayMs() {
    return Math.max(0, dueTimeMs - System.currentTimeMillis());
  }
}
