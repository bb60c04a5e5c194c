package io.belfry.node.dispatch;

/** A queue's {@code max_rate}: it fills steadily, and holds a second's worth or else one lease. */
final class TokenBucket {
  private static final long MAX_WAIT_MS = 60_000;

  private double perSecond;
  private double tokens;
  private long filledMs;

  /** Makes a bucket that was empty at a monotonic time. */
  TokenBucket(double perSecond, long emptyMs) {
    this.perSecond = perSecond;
    this.filledMs = emptyMs;
  }

  /** How many leases may be made now, at a rate that may have just changed. */
  long available(double newPerSecond, long elapsedMs) {
    perSecond = newPerSecond;
    tokens = Math.min(Math.max(1, perSecond), tokens + (elapsedMs - filledMs) / 1000.0 * perSecond);
    filledMs = elapsedMs;
    return (long) tokens;
  }

  /** Spends tokens, or with a negative number gives them back. */
  void spend(int leases) {
    tokens -= leases;
  }

  /** When to look again for a token. */
  long nextTokenMs() {
    return filledMs
        + Math.max(1, (long) Math.min(MAX_WAIT_MS, Math.ceil((1 - tokens) / perSecond * 1000)));
  }
}
