package io.belfry.client;

import java.time.Instant;
import java.util.Optional;

/** The answer to scheduling a job. */
public interface ScheduleResult {
  /** The job's id, given or generated. */
  String id();

  /** Whether the job was stored. */
  ScheduleOutcome outcome();

  /** When the job is due; for {@code EXISTS}, when the existing job is. */
  Instant dueTime();

  /** The state of the job; for {@code EXISTS}, that of the existing job. */
  JobState state();

  /** For {@code REPLACED}, the state of the job that was replaced. */
  Optional<JobState> previousState();
}
