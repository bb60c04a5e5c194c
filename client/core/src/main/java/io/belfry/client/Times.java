package io.belfry.client;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;

/** Converts times between Java and the wire. */
final class Times {
  /** Longer than any process lives, yet safe to add to {@link System#nanoTime}. */
  private static final Duration FOREVER = Duration.ofDays(100 * 365);

  private Times() {}

  static com.google.protobuf.Duration toWire(Duration duration) {
    long seconds = duration.getSeconds();
    int nanos = duration.getNano();
    // Java's nanoseconds are never negative, while protobuf's take the sign of the seconds.
    if (seconds < 0 && nanos > 0) {
      seconds++;
      nanos -= 1_000_000_000;
    }
    return com.google.protobuf.Duration.newBuilder().setSeconds(seconds).setNanos(nanos).build();
  }

  static Timestamp toWire(Instant time) {
    return Timestamp.newBuilder()
        .setSeconds(time.getEpochSecond())
        .setNanos(time.getNano())
        .build();
  }

  static Duration fromWire(com.google.protobuf.Duration duration) {
    return Duration.ofSeconds(duration.getSeconds(), duration.getNanos());
  }

  static Instant fromWire(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }

  static long saturatedNanos(Duration duration) {
    return (duration.compareTo(FOREVER) > 0 ? FOREVER : duration).toNanos();
  }
}
