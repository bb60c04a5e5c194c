package io.belfry.client;

/** What cancelling a job did. Cancelling a cancelled job gives the same outcome again. */
public enum CancelOutcome {
  /** No consumer has ever had the job, and none will. */
  CANCELLED,
  /** The job will not be delivered again, but a consumer has had it and may be working on it. */
  CANCELLED_AFTER_DELIVERY,
  /** The job had been acked. */
  ALREADY_DONE,
  /** The id was never scheduled, or is finished and forgotten. */
  NOT_FOUND,
  /** An outcome of a newer cluster, which this client does not know. */
  UNRECOGNIZED
}
