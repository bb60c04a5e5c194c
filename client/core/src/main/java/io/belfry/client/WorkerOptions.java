package io.belfry.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link Worker}. Immutable: each {@code with…} returns a changed copy. */
public final class WorkerOptions {
  private static final WorkerOptions DEFAULTS =
      new WorkerOptions(1, 2_000, null, Duration.ofSeconds(30));

  final int concurrency;
  final int maxPrefetch;
  final @Nullable Duration lease;
  final Duration shutdownTimeout;

  private WorkerOptions(
      int concurrency, int maxPrefetch, @Nullable Duration lease, Duration shutdownTimeout) {
    this.concurrency = concurrency;
    this.maxPrefetch = maxPrefetch;
    this.lease = lease;
    this.shutdownTimeout = shutdownTimeout;
  }

  /** One handler at a time, the queue's lease time, and 30 seconds to shut down. */
  public static WorkerOptions defaults() {
    return DEFAULTS;
  }

  /** Sets how many handlers may run at once, each on a thread of its own: 1 to 10,000. */
  public WorkerOptions withConcurrency(int concurrency) {
    if (concurrency < 1 || concurrency > 10_000) {
      throw new IllegalArgumentException(
          "concurrency is " + concurrency + "; it must be 1 to 10000");
    }
    return new WorkerOptions(concurrency, maxPrefetch, lease, shutdownTimeout);
  }

  /**
   * Bounds the jobs leased ahead of a free handler: 0 to 10,000, and 2,000 by default. Within this,
   * a worker leases only what its handlers have lately got through in a few hundredths of a second.
   */
  public WorkerOptions withMaxPrefetch(int jobs) {
    if (jobs < 0 || jobs > 10_000) {
      throw new IllegalArgumentException("maxPrefetch is " + jobs + "; it must be 0 to 10000");
    }
    return new WorkerOptions(concurrency, jobs, lease, shutdownTimeout);
  }

  /**
   * Sets the lease time, 100 ms to 12 hours, in place of the queue's. It is how soon a job returns
   * after this process dies, and no limit on a handler.
   */
  public WorkerOptions withLease(Duration lease) {
    if (lease.compareTo(Checks.MIN_LEASE) < 0 || lease.compareTo(Checks.MAX_LEASE) > 0) {
      throw new IllegalArgumentException("lease is " + lease + "; it must be 100 ms to 12 hours");
    }
    return new WorkerOptions(concurrency, maxPrefetch, lease, shutdownTimeout);
  }

  /** Sets how long {@link Worker#close} lets running handlers go on before it interrupts them. */
  public WorkerOptions withShutdownTimeout(Duration timeout) {
    if (timeout.isNegative()) {
      throw new IllegalArgumentException(
          "shutdownTimeout is " + timeout + "; it must not be negative");
    }
    return new WorkerOptions(concurrency, maxPrefetch, lease, timeout);
  }
}
