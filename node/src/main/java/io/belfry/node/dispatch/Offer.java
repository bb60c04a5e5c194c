package io.belfry.node.dispatch;

import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.JobRecord;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that one lease command names.
 *
 * @param bytes no less than its reply will hold
 * @param reserves whether the lease is to be a reservation
 */
record Offer(@Nullable Window window, List<Window.Timer> taken, long bytes, boolean reserves) {
  /** Names no jobs, and so asks for those that its request id was given before. */
  static final Offer REPEAT = new Offer(null, List.of(), LeaseLimits.REPLY_BYTES, false);

  /** A reservation's reply keeps its room for longer, and is read in vain if it is withdrawn. */
  static final long MAX_RESERVED_BYTES = 1 << 20;

  /**
   * The jobs that an offer may name: those that are due, and those that will be by {@code untilMs}
   * for as long as all can be reserved.
   *
   * @param mustReserve whether even due jobs may be named only in a reservation
   */
  record Reach(long nowMs, long untilMs, boolean mustReserve) {
    boolean covers(JobRecord job, boolean reservable) {
      return reservable
          ? job.getDueTimeMs() <= untilMs
          : !mustReserve && job.getDueTimeMs() <= nowMs;
    }
  }

  /** Takes a window's earliest jobs, within a count, a size and a reach. */
  static Offer take(Window window, int maxJobs, long maxBytes, Reach reach) {
    var picker =
        new Predicate<JobRecord>() {
          long bytes;
          boolean reservable = true;
          boolean reserves;

          @Override
          public boolean test(JobRecord job) {
            long withJob = bytes + LeaseLimits.deliveryBytes(window.queue, job);
            reservable &= withJob <= MAX_RESERVED_BYTES && LeaseLimits.isReservable(job);
            if (withJob > maxBytes || !reach.covers(job, reservable)) {
              return false;
            }
            bytes = withJob;
            reserves = reach.mustReserve() || job.getDueTimeMs() > reach.nowMs();
            return true;
          }
        };
    List<Window.Timer> taken = window.take(maxJobs, picker);
    return new Offer(window, taken, picker.bytes, picker.reserves);
  }
}
