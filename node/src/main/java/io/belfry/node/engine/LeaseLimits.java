package io.belfry.node.engine;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Limits;
import io.belfry.node.store.StoredQueue;

/** How much may be leased. The leader plans by these figures. */
public final class LeaseLimits {
  /** What the deliveries of one reply may add up to. */
  public static final long REPLY_BYTES = Limits.MAX_MESSAGE_BYTES;

  /** How long after its entry's time a reservation may start. The log's format fixes it. */
  public static final long MAX_AHEAD_MS = 20;

  private LeaseLimits() {}

  /** Whether a lease of the job changes so little that it can be withdrawn without a trace. */
  public static boolean isReservable(JobRecord job) {
    return !job.getDelivered() && !job.hasSeries() && !job.hasGathering();
  }

  /** How many more jobs the queue's settings allow out now. */
  public static long room(StoredQueue queue) {
    if (queue.policy().getPaused()) {
      return 0;
    }
    long maxLeased = Integer.toUnsignedLong(queue.policy().getMaxLeased());
    return maxLeased == 0 ? Long.MAX_VALUE : Math.max(0, maxLeased - queue.count(Lane.LANE_LEASED));
  }

  /** No less than the job takes in a reply. */
  public static long deliveryBytes(StoredQueue queue, JobRecord job) {
    // The queue's name and the id each appear twice, once in the receipt's Base64, at up to three
    // bytes a character. Notes count eightfold, for the heap that many small headers take once
    // parsed.
    return job.getPayloadBytes()
        + 8L * job.getNotesBytes()
        + 16L * job.getGathering().getReceivedParts()
        + job.getSeries().getRule().getSerializedSize()
        + 7L * (queue.name().length() + job.getId().length())
        + 256;
  }
}
