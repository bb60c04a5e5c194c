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
 * @param reserves whether some of the jobs are not due yet
 */
record Offer(@Nullable Window window, List<Window.Timer> taken, long bytes, boolean reserves) {
  /** Names no jobs, and so asks for those that its request id was given before. */
  static final Offer REPEAT = new Offer(null, List.of(), LeaseLimits.REPLY_BYTES, false);

  /** A reservation's reply keeps its room for longer, and is read in vain if it is withdrawn. */
  static final long MAX_RESERVED_BYTES = 1 << 20;

  /**
   * Takes a window's earliest jobs, within a count and a size: those that are due, and those that
   * will be by {@code reachMs} for as long as all can be reserved.
   */
  static Offer take(Window window, int maxJobs, long maxBytes, long nowMs, long reachMs) {
    var picker =
        new Predicate<JobRecord>() {
          long bytes;
          boolean reservable = true;
          boolean reserves;

          @Override
          public boolean test(JobRecord job) {
            long withJob = bytes + LeaseLimits.deliveryBytes(window.queue, job);
            reservable &= withJob <= MAX_RESERVED_BYTES && LeaseLimits.isReservable(job);
            if (withJob > maxBytes || job.getDueTimeMs() > (reservable ? reachMs : nowMs)) {
              return false;
            }
            bytes = withJob;
            reserves = job.getDueTimeMs() > nowMs;
            return true;
          }
        };
    List<Window.Timer> taken = window.take(maxJobs, picker);
    return new Offer(window, taken, picker.bytes, picker.reserves);
  }
}
