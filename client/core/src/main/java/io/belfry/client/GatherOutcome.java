package io.belfry.client;

/** What became of a part of a gathered job. */
public enum GatherOutcome {
  /** It was stored, and more are expected. */
  ADDED,
  /** It was the last one: the job is due now. */
  COMPLETED,
  /** A part with this name arrived before, and that one stands. */
  DUPLICATE,
  /** The job had completed, timed out or been cancelled. The part was not stored. */
  LATE,
  /** An outcome of a newer cluster, which this client does not know. */
  UNRECOGNIZED
}
