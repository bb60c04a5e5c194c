package io.belfry.jepsen.history;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;

/** The contract's times as milliseconds, and back. */
public final class Times {
  private Times() {}

  public static long ms(Timestamp time) {
    return time.getSeconds() * 1000 + time.getNanos() / 1_000_000;
  }

  public static long ms(Duration duration) {
    return duration.getSeconds() * 1000 + duration.getNanos() / 1_000_000;
  }

  public static Timestamp timestamp(long ms) {
    return Timestamp.newBuilder()
        .setSeconds(ms / 1000)
        .setNanos((int) (ms % 1000) * 1_000_000)
        .build();
  }

  public static Duration duration(long ms) {
    return Duration.newBuilder()
        .setSeconds(ms / 1000)
        .setNanos((int) (ms % 1000) * 1_000_000)
        .build();
  }
}
