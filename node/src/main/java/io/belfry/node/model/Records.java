package io.belfry.node.model;

/** Measures job records, for the budgets that bound how many are held. */
public final class Records {
  /** A record with an empty id, on a heap with compressed pointers. */
  private static final int BARE_BYTES = 160;

  /** The objects of a series or a gathering, and of what they hold. */
  private static final int PART_BYTES = 200;

  private Records() {}

  /** Roughly the heap that a record takes. */
  public static int heapBytes(JobRecord job) {
    return BARE_BYTES
        + 2 * job.getId().length()
        + (job.hasSeries() ? PART_BYTES + 2 * job.getSeries().getSerializedSize() : 0)
        + (job.hasGathering() ? PART_BYTES : 0);
  }
}
