package io.belfry.node.clock;

/**
 * What is known of another member's clock: bounds on its wall time less our monotonic time.
 *
 * <p>If we ask at monotonic time 10, and hear "it is 1000" at 14, that difference lies between 986
 * and 990, however the round trip was spent. A slow link or a pause only widens the bounds. They do
 * not involve our own wall clock, so they still hold after it steps.
 *
 * @param heardNanos the monotonic time at which the bounds held
 */
record PeerClock(long lowNanos, long highNanos, long heardNanos) {
  /** Two clocks that NTP slews in opposite directions part by at most a thousandth. */
  private static final long DRIFT_DIVISOR = 1_000;

  static PeerClock of(long askedNanos, long peerWallNanos, long heardNanos) {
    return new PeerClock(peerWallNanos - heardNanos, peerWallNanos - askedNanos, heardNanos);
  }

  /** The bounds at a later time, widened by what the clocks may have drifted. */
  PeerClock at(long monotonicNanos) {
    long driftNanos = Math.max(0, monotonicNanos - heardNanos) / DRIFT_DIVISOR;
    return new PeerClock(lowNanos - driftNanos, highNanos + driftNanos, monotonicNanos);
  }

  /** Both readings together, or only the newer if they conflict, as when the peer's clock steps. */
  PeerClock refinedBy(PeerClock newer) {
    PeerClock older = at(newer.heardNanos);
    long low = Math.max(older.lowNanos, newer.lowNanos);
    long high = Math.min(older.highNanos, newer.highNanos);
    return low <= high ? new PeerClock(low, high, newer.heardNanos) : newer;
  }

  /** The most that a clock with this wall-less-monotonic offset can differ from the peer's. */
  long greatestSkewNanos(long offsetNanos) {
    return Math.max(offsetNanos - lowNanos, highNanos - offsetNanos);
  }

  /** The best guess at how far a clock with this offset is ahead of the peer's. */
  long likelySkewNanos(long offsetNanos) {
    return offsetNanos - (lowNanos + (highNanos - lowNanos) / 2);
  }
}
