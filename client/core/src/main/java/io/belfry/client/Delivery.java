package io.belfry.client;

import java.time.Instant;

/** A due job together with the lease on it. */
public interface Delivery<T> extends Job<T>, Lease {
  /**
   * A number that is greater for every later lease on this queue and id. Store it with what the job
   * changes, to turn away a consumer that lost its lease without noticing.
   */
  long fence();

  /** When the lease ends by the leader's clock, as of its last extension. */
  Instant leaseEndTime();

  /**
   * Whether the lease slipped away before this consumer ended it: the cluster called the receipt
   * stale, or the lease's time passed without an extension. This makes no call, so a long handler
   * can ask often.
   */
  boolean isLeaseLost();
}
