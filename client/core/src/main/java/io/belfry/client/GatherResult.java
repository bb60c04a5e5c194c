package io.belfry.client;

/** The answer to a part of a gathered job. */
public interface GatherResult {
  /** What became of the part. */
  GatherOutcome outcome();

  /** How many parts the job has now. */
  int receivedParts();
}
