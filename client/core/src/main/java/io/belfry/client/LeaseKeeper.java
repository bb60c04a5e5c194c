package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Extends the leases that a worker holds, for as long as it holds any. Loop only. */
final class LeaseKeeper {
  private static final Logger logger = LoggerFactory.getLogger(LeaseKeeper.class);
  private static final long MIN_PERIOD_NANOS = MILLISECONDS.toNanos(15);
  private static final long MAX_PERIOD_NANOS = MILLISECONDS.toNanos(250);

  private final Loop loop;
  private final @Nullable Duration lease;
  private final Supplier<List<? extends LeasedJob<?>>> held;
  private long periodNanos = MAX_PERIOD_NANOS;
  private Loop.@Nullable Timer timer;

  /** A null {@code lease} stands for the queue's. */
  LeaseKeeper(Loop loop, @Nullable Duration lease, Supplier<List<? extends LeasedJob<?>>> held) {
    this.loop = loop;
    this.lease = lease;
    this.held = held;
  }

  /** Makes sure that the next round is soon enough for a job that has just arrived. */
  void watch(LeasedJob<?> job) {
    long neededNanos =
        Math.max(MIN_PERIOD_NANOS, Math.min(job.firstLeaseNanos / 6, MAX_PERIOD_NANOS));
    if (timer != null && neededNanos >= periodNanos) {
      return;
    }
    if (timer != null) {
      timer.cancel();
    }
    periodNanos = neededNanos;
    timer = loop.after(periodNanos, this::round);
  }

  private void round() {
    List<? extends LeasedJob<?>> jobs = held.get();
    timer = jobs.isEmpty() ? null : loop.after(periodNanos, this::round);
    long now = System.nanoTime();
    for (LeasedJob<?> job : jobs) {
      Duration length = lease != null ? lease : guessQueueLease(job);
      // Two thirds of the lease are left for the extension to get through a failover.
      if (job.leaseLeftNanos(now) < length.toNanos() / 3 * 2
          && !job.renewing
          && !job.isStale()
          && job.settlement() == null) {
        renew(job, length);
      }
    }
  }

  /** What was left of the lease on arrival, rounded so that extensions can share a request. */
  private static Duration guessQueueLease(LeasedJob<?> job) {
    long seconds = Math.round(job.firstLeaseNanos / 1e9);
    return Duration.ofSeconds(Math.max(1, Math.min(seconds, Checks.MAX_LEASE.toSeconds())));
  }

  private static void renew(LeasedJob<?> job, Duration length) {
    job.renewing = true;
    Failures.onEnd(
        job.renew(length),
        (end, failure) -> {
          job.renewing = false;
          if (failure != null) {
            logger.debug(
                "Could not extend the lease of job {} in queue {}", job.id(), job.queue(), failure);
          }
        });
  }
}
