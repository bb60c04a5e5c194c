package io.belfry.node.model;

/** The contract's limits that more than one layer needs. */
public final class Limits {
  public static final int MAX_NAME_BYTES = 255;
  public static final int MAX_PAYLOAD_BYTES = 1 << 20;
  public static final int MAX_MESSAGE_BYTES = 4 << 20;
  public static final int MAX_QUEUES = 100_000;

  /** The most jobs, ids, receipts or parts in one call, page or gathered job. */
  public static final int MAX_BATCH = 1_000;

  /** A hundred years, with a day for each leap year that they can hold. */
  public static final long MAX_DELAY_MS = 36_525L * 24 * 60 * 60 * 1000;

  private Limits() {}
}
