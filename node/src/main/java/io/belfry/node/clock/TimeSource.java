package io.belfry.node.clock;

import java.time.Instant;

/** Where a node reads the time. Any thread may call it. */
public interface TimeSource {
  /** The machine's own clocks. */
  TimeSource SYSTEM =
      new TimeSource() {
        @Override
        public long wallNanos() {
          Instant now = Instant.now();
          return now.getEpochSecond() * 1_000_000_000L + now.getNano();
        }

        @Override
        public long monotonicNanos() {
          return System.nanoTime();
        }
      };

  /** Nanoseconds since the epoch. It may step either way. */
  long wallNanos();

  /** Nanoseconds since some fixed moment. It never goes back. */
  long monotonicNanos();

  /** Whether the wall clock moves by itself, so that a time just ahead is sure to come soon. */
  default boolean runs() {
    return true;
  }

  /** Whole milliseconds since the epoch, rounded down. */
  default long wallMs() {
    return toMs(wallNanos());
  }

  /** Whole milliseconds of the monotonic clock, rounded down. */
  default long monotonicMs() {
    return toMs(monotonicNanos());
  }

  /** A reading of either clock in whole milliseconds, rounded down. */
  static long toMs(long nanos) {
    return Math.floorDiv(nanos, 1_000_000);
  }
}
