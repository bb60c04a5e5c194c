package io.belfry.node.raft;

/**
 * Says when a flood of new work may have the log. If it outran busy consumers, its jobs would
 * overflow the write cache and go through the disk, and fewer of both would get done. So it keeps
 * near their pace, and waits while they are behind or about to make room.
 */
final class FloodGate {
  /** A flood stays back this long for each late job, while its consumer comes round again. */
  private static final long NANOS_PER_LATE_JOB = 100_000;

  static final long MAX_HOLD_NANOS = 200_000_000;

  /** Slower consumers are not what the node's time goes to, so a flood need not keep their pace. */
  private static final double BUSY_JOBS_PER_SECOND = 10_000;

  /** How much faster than busy consumers a flood may go. They speed up only if it leads. */
  private static final double LEAD = 1.4;

  /** The consumers' rate is a mean over about this long, since they too work in bursts. */
  private static final double MEMORY_SECONDS = 2;

  /** Work that fell behind its pace may make up for this much. */
  private static final long BURST_NANOS = 100_000_000;

  /** A flood that is let through at once leaves no queue, so the pace outlasts the queue. */
  private static final long WATCH_NANOS = 2_000_000_000;

  /** The longest that a burst waits for room in the write cache. */
  static final long MAX_PATIENCE_NANOS = 2_000_000_000;

  /** Load that the cache can never hold waits one part in this of the time, and then spills. */
  private static final int TIME_PER_PATIENCE = 10;

  private long lastNanos;
  private boolean roomIsAwaited;
  private boolean wasWaitingForRoom;
  private long patienceNanos = MAX_PATIENCE_NANOS;
  private boolean flooded;
  private long watchNanos;
  private long holdNanos;
  private long paceNanos;
  private double leasedPerSecond;

  /**
   * Moves on to this time, at which a flood waits or not, and likewise any work that it may hold.
   */
  void advance(long nowNanos, boolean flooded, boolean anyHoldable) {
    // The first time may be any number.
    long passedNanos = Math.abs(nowNanos - lastNanos);
    lastNanos = nowNanos;
    this.flooded = flooded;
    watchNanos = flooded ? WATCH_NANOS : Math.max(0, watchNanos - passedNanos);
    holdNanos = Math.max(0, holdNanos - passedNanos);
    paceNanos = Math.max(-BURST_NANOS, paceNanos - passedNanos);
    leasedPerSecond *= Math.exp(-passedNanos / 1e9 / MEMORY_SECONDS);
    patienceNanos =
        wasWaitingForRoom
            ? patienceNanos - Math.min(passedNanos, MAX_HOLD_NANOS)
            : Math.min(MAX_PATIENCE_NANOS, patienceNanos + passedNanos / TIME_PER_PATIENCE);
    wasWaitingForRoom = anyHoldable && awaitsRoom();
  }

  void awaitRoom(boolean awaited) {
    roomIsAwaited = awaited;
  }

  boolean awaitsRoom() {
    return roomIsAwaited && patienceNanos > 0;
  }

  void leased(int jobs, boolean late) {
    leasedPerSecond += jobs / MEMORY_SECONDS;
    if (late) {
      holdNanos = Math.min(MAX_HOLD_NANOS, holdNanos + jobs * NANOS_PER_LATE_JOB);
    }
  }

  void scheduled(int jobs) {
    if (watchNanos > 0 && leasedPerSecond >= BUSY_JOBS_PER_SECOND) {
      long nanos = Math.round(jobs * 1e9 / (LEAD * leasedPerSecond));
      paceNanos = Math.min(MAX_HOLD_NANOS, paceNanos + nanos);
    }
  }

  boolean keepsPace() {
    return paceNanos <= 0;
  }

  boolean isOpen() {
    return keepsPace() && !awaitsRoom() && (holdNanos == 0 || !flooded);
  }
}
