package io.belfry.node.dispatch;

import io.belfry.node.store.StoredQueue;
import java.util.HashMap;
import java.util.Map;

/**
 * A token bucket for each queue with a {@code max_rate}. It fills steadily by the monotonic clock,
 * and holds a second's worth of leases, or else one.
 */
final class RateLimits {
  private static final long MAX_WAIT_MS = 60_000;

  private static final class Bucket {
    double tokens;
    long filledMs;

    Bucket(long emptyMs) {
      filledMs = emptyMs;
    }
  }

  private final Map<StoredQueue, Bucket> buckets = new HashMap<>();
  private final long startMs;

  /** Every bucket is empty at the start, since the last leader may have just spent it. */
  RateLimits(long startMs) {
    this.startMs = startMs;
  }

  /** How many leases the queue may make now. */
  long available(StoredQueue queue, long elapsedMs) {
    double rate = queue.policy().getMaxRate();
    if (rate == 0) {
      forget(queue);
      return Long.MAX_VALUE;
    }
    Bucket bucket = buckets.computeIfAbsent(queue, unused -> new Bucket(startMs));
    double earned = (elapsedMs - bucket.filledMs) / 1000.0 * rate;
    bucket.tokens = Math.min(Math.max(1, rate), bucket.tokens + earned);
    bucket.filledMs = elapsedMs;
    return (long) bucket.tokens;
  }

  /** Spends tokens, or with a negative number gives them back. */
  void spend(StoredQueue queue, int leases) {
    Bucket bucket = buckets.get(queue);
    if (bucket != null) {
      bucket.tokens -= leases;
    }
  }

  /** When to look again, after none was available. */
  long nextTokenMs(StoredQueue queue) {
    Bucket bucket = buckets.getOrDefault(queue, new Bucket(startMs));
    double waitMs = Math.ceil((1 - bucket.tokens) / queue.policy().getMaxRate() * 1000);
    return bucket.filledMs + Math.max(1, (long) Math.min(MAX_WAIT_MS, waitMs));
  }

  void forget(StoredQueue queue) {
    buckets.remove(queue);
  }
}
