package io.belfry.node;

import static com.google.common.base.Preconditions.checkArgument;

import io.belfry.node.clock.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * A wall clock that stands on a whole millisecond until it is advanced. Its monotonic clock runs
 * on, so that waits and time-outs still end, and jumps with each advance, so that an advance looks
 * like time that passed and not like a clock that stepped.
 */
final class ManualClock implements TimeSource {
  // Nanoseconds since 1970 overflow a long in 2262.
  private static final Instant END = Instant.parse("2200-01-01T00:00:00Z");

  private final long startNanos;
  private volatile long advancedNanos;

  ManualClock(Instant start) {
    checkArgument(
        !start.isBefore(Instant.EPOCH) && start.isBefore(END),
        "the clock's start is %s; it must lie in the years 1970 to 2199",
        start);
    startNanos = Duration.between(Instant.EPOCH, start.truncatedTo(ChronoUnit.MILLIS)).toNanos();
  }

  /** Moves the clock forwards by the duration, rounded up to a millisecond. */
  synchronized void advance(Duration duration) {
    checkArgument(
        !duration.isNegative(), "cannot advance the clock by %s: it is negative", duration);
    checkArgument(
        duration.compareTo(Duration.between(Instant.ofEpochMilli(wallMs()), END)) < 0,
        "cannot advance the clock by %s: it ends with the year 2199",
        duration);
    advancedNanos += duration.plusNanos(999_999).truncatedTo(ChronoUnit.MILLIS).toNanos();
  }

  @Override
  public long wallNanos() {
    return startNanos + advancedNanos;
  }

  @Override
  public boolean runs() {
    return false;
  }

  @Override
  public long monotonicNanos() {
    return System.nanoTime() + advancedNanos;
  }
}
