package io.belfry.node.raft;

/**
 * Says how long commands that finish work should wait while new jobs keep the log busy. The next
 * entry of those is then never far off, and to share it spares every node a message, a sync and
 * several changes of thread. The caller provides the locking.
 */
final class Convoy {
  static final long MAX_WAIT_NANOS = 5_000_000;

  /** The log counts as busy for this long after two large entries were on their way at once. */
  static final long BUSY_NANOS = 50_000_000;

  private long busyUntilNanos;

  Convoy(long nowNanos) {
    busyUntilNanos = nowNanos;
  }

  /**
   * Notes that a large entry of new jobs set out before the last had arrived. A caller that sends a
   * batch, receives it and acks it, each in turn, never causes that, and so never waits.
   */
  void overlapped(long nowNanos) {
    busyUntilNanos = nowNanos + BUSY_NANOS;
  }

  /** Notes that finishing work went alone, so that a mere pair of batches holds it only once. */
  void missed(long nowNanos) {
    busyUntilNanos = nowNanos;
  }

  /** How much longer to wait at most, if all that waits finishes work. */
  long remainingNanos(long waitedNanos, long nowNanos) {
    return Math.max(0, Math.min(MAX_WAIT_NANOS - waitedNanos, busyUntilNanos - nowNanos));
  }
}
