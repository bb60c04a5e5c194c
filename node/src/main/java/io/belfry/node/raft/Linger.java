package io.belfry.node.raft;

/**
 * Says how long a few commands should wait while timers are firing. In an entry of their own they
 * would be in the way of a lease, and cost every node one more sync.
 *
 * <p>Any thread may announce a lease. For the rest, the caller provides the locking.
 */
final class Linger {
  static final long MAX_WAIT_NANOS = 2_000_000;

  /** The dispatch thread needs about this long to wake and propose. */
  static final long SLACK_NANOS = 300_000;

  /** After a reservation, another one or an ack is likely to come within this time. */
  static final long RESERVING_NANOS = 5_000_000;

  /** The time of a commit is a mean over about this many. */
  private static final int MEMORY_COMMITS = 16;

  private volatile long leaseByNanos;
  private long reservingUntilNanos;
  private long commitNanos;

  Linger(long nowNanos) {
    leaseByNanos = nowNanos - MAX_WAIT_NANOS;
    reservingUntilNanos = nowNanos;
  }

  void reserved(long nowNanos) {
    reservingUntilNanos = nowNanos + RESERVING_NANOS;
  }

  void expectLeaseAt(long timeNanos) {
    leaseByNanos = timeNanos + SLACK_NANOS;
  }

  void committed(long tookNanos) {
    commitNanos += (Math.min(tookNanos, MAX_WAIT_NANOS) - commitNanos) / MEMORY_COMMITS;
  }

  /**
   * How much longer new jobs should wait at most, for the next reservation or ack. Acks must not
   * wait like this, as their consumers would fall behind.
   */
  long remainingForNewJobsNanos(long waitedNanos, long nowNanos) {
    return Math.max(0, Math.min(patienceNanos(waitedNanos), reservingUntilNanos - nowNanos));
  }

  /**
   * How much longer to wait at most, for the next lease or for the entries that are on their way.
   * Where commits are quick an entry is soon out of the way, so no command waits for longer than
   * two of them take.
   */
  long remainingNanos(long waitedNanos, boolean anyInFlight, long nowNanos) {
    long patience = patienceNanos(waitedNanos);
    long untilLease = leaseByNanos - nowNanos;
    if (anyInFlight && Math.abs(untilLease) < MAX_WAIT_NANOS) {
      return Math.max(0, patience);
    }
    return untilLease <= patience ? Math.max(0, untilLease) : 0;
  }

  private long patienceNanos(long waitedNanos) {
    return Math.min(2 * commitNanos, MAX_WAIT_NANOS) - waitedNanos;
  }
}
