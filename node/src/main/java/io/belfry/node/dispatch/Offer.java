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
 */
record Offer(@Nullable Window window, List<Window.Timer> taken, long bytes) {
  /** Names no jobs, and so asks for those that its request id was given before. */
  static final Offer REPEAT = new Offer(null, List.of(), LeaseLimits.REPLY_BYTES);

  /** Takes a window's earliest due jobs, within a count and a size. */
  static Offer take(Window window, int maxJobs, long maxBytes) {
    var sizer =
        new Predicate<JobRecord>() {
          long bytes;

          @Override
          public boolean test(JobRecord job) {
            long withJob = bytes + LeaseLimits.deliveryBytes(window.queue, job);
            bytes = withJob <= maxBytes ? withJob : bytes;
            return withJob <= maxBytes;
          }
        };
    List<Window.Timer> taken = window.take(maxJobs, sizer);
    return new Offer(window, taken, sizer.bytes);
  }
}
