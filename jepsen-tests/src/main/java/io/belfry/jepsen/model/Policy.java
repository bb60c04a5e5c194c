package io.belfry.jepsen.model;

import io.belfry.jepsen.history.Times;
import io.belfry.v1.QueueSettings;

/** The settings of a queue that shape a job's life. They must not change during a history. */
public record Policy(int maxAttempts, long minBackoffMs, long maxBackoffMs, long retentionMs) {
  public static final Policy DEFAULT = new Policy(20, 1000, 3_600_000, 3_600_000);

  public Policy with(QueueSettings change) {
    return new Policy(
        change.hasMaxAttempts() ? change.getMaxAttempts() : maxAttempts,
        change.hasMinBackoff() ? Times.ms(change.getMinBackoff()) : minBackoffMs,
        change.hasMaxBackoff() ? Times.ms(change.getMaxBackoff()) : maxBackoffMs,
        change.hasRetention() ? Times.ms(change.getRetention()) : retentionMs);
  }

  boolean isLast(int attempt) {
    return maxAttempts != 0 && attempt >= maxAttempts;
  }

  /** The wait after a failed attempt, before jitter takes up to a fifth off it. */
  long backoffMs(int attempt) {
    return Math.min(maxBackoffMs, minBackoffMs << Math.min(attempt - 1, 30));
  }
}
