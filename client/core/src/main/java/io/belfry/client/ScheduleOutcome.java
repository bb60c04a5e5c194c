package io.belfry.client;

/** What scheduling a job did. */
public enum ScheduleOutcome {
  /** The job was stored. */
  CREATED,
  /** A job with this id exists, and nothing was stored. */
  EXISTS,
  /** The job took the place of an unfinished one. */
  REPLACED,
  /** An outcome of a newer cluster, which this client does not know. */
  UNRECOGNIZED
}
