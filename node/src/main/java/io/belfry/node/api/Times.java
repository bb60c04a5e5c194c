package io.belfry.node.api;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import io.belfry.node.model.Limits;
import io.belfry.node.model.When;
import java.math.BigDecimal;
import java.time.Instant;

/**
 * Checks durations and timestamps, and turns them into milliseconds, rounded up. Limits apply to
 * the value as it was sent, so rounding lets nothing in.
 */
final class Times {
  /** What a duration may be, with its ends in words for an error. */
  enum Range {
    LEASE(100, 12 * 3_600_000L, "100 ms to 12 h"),
    WAIT(0, 60_000, "0 to 60 s"),
    INTERVAL(10, Limits.MAX_DELAY_MS, "10 ms to 100 years"),
    PERIOD(0, Limits.MAX_DELAY_MS, "0 to 100 years"),
    DELAY(Long.MIN_VALUE, Limits.MAX_DELAY_MS, "100 years");

    private final long minMs;
    private final long maxMs;
    private final String words;

    Range(long minMs, long maxMs, String words) {
      this.minMs = minMs;
      this.maxMs = maxMs;
      this.words = words;
    }

    long toMs(String field, Duration value) {
      long ms = durationMs(field, value);
      long floorMs = value.getSeconds() * 1000 + Math.floorDiv(value.getNanos(), NANOS_PER_MS);
      if (floorMs < minMs || ms > maxMs) {
        BigDecimal seconds =
            BigDecimal.valueOf(value.getSeconds()).add(BigDecimal.valueOf(value.getNanos(), 9));
        throw Failure.invalid(
            "%s is %s s; the limit is %s"
                .formatted(field, seconds.stripTrailingZeros().toPlainString(), words));
      }
      return ms;
    }
  }

  private static final int NANOS_PER_MS = 1_000_000;
  private static final int MAX_NANOS = 999_999_999;

  // Protobuf's own bounds: 10,000 years for a duration, and the years 1 to 9999 for a timestamp.
  private static final long MAX_DURATION_SECONDS = 315_576_000_000L;
  private static final long MIN_TIMESTAMP_SECONDS = -62_135_596_800L;
  private static final long MAX_TIMESTAMP_SECONDS = 253_402_300_799L;

  private Times() {}

  /** Any well-formed duration. */
  static long durationMs(String field, Duration value) {
    long seconds = value.getSeconds();
    int nanos = value.getNanos();
    if (seconds < -MAX_DURATION_SECONDS
        || seconds > MAX_DURATION_SECONDS
        || nanos < -MAX_NANOS
        || nanos > MAX_NANOS
        || Long.signum(seconds) * Integer.signum(nanos) < 0) {
      throw malformed(
          field,
          seconds,
          nanos,
          "Duration: up to 10,000 years, with under a second of nanos of the same sign");
    }
    return roundUp(seconds, nanos);
  }

  /** Any well-formed timestamp. */
  static long timestampMs(String field, Timestamp value) {
    long seconds = value.getSeconds();
    int nanos = value.getNanos();
    if (seconds < MIN_TIMESTAMP_SECONDS
        || seconds > MAX_TIMESTAMP_SECONDS
        || nanos < 0
        || nanos > MAX_NANOS) {
      throw malformed(
          field, seconds, nanos, "Timestamp: in the years 1 to 9999, with 0 to 999999999 nanos");
    }
    // The greatest timestamp, a common way to say "never", would round up into the year 10000.
    return Math.min(roundUp(seconds, nanos), MAX_TIMESTAMP_SECONDS * 1000 + 999);
  }

  static When after(Duration delay) {
    return When.newBuilder().setDelayMs(Range.DELAY.toMs("delay", delay)).build();
  }

  static When at(Timestamp dueTime) {
    return When.newBuilder().setTimeMs(timestampMs("due_time", dueTime)).build();
  }

  /** Refuses a time that is more than 100 years after {@code nowMs}. */
  static void checkReach(String field, long timeMs, long nowMs) {
    if (timeMs - nowMs > Limits.MAX_DELAY_MS) {
      throw Failure.invalid(
          field + " is " + Instant.ofEpochMilli(timeMs) + "; the limit is 100 years ahead");
    }
  }

  static Duration duration(long ms) {
    return Duration.newBuilder()
        .setSeconds(ms / 1000)
        .setNanos((int) (ms % 1000) * NANOS_PER_MS)
        .build();
  }

  private static long roundUp(long seconds, int nanos) {
    return seconds * 1000 - Math.floorDiv(-nanos, NANOS_PER_MS);
  }

  private static Failure malformed(String field, long seconds, int nanos, String type) {
    return Failure.invalid(
        field + " has seconds " + seconds + " and nanos " + nanos + ", which is not a " + type);
  }
}
