package io.belfry.client;

/** Where a job is in its life. */
public enum JobState {
  /** Not due yet. */
  SCHEDULED,
  /** Due, and waiting for a consumer. */
  READY,
  /** With a consumer. */
  LEASED,
  /** Out of attempts. Kept whole until it is rescheduled, replaced or cancelled. */
  DEAD,
  /** Acked. Remembered without its payload for the queue's retention. */
  DONE,
  /** Cancelled. Remembered without its payload for the queue's retention. */
  CANCELLED,
  /** A state of a newer cluster, which this client does not know. */
  UNRECOGNIZED
}
