package io.belfry.client;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** What was known of a job when it was fetched, but for its payload. */
public interface JobInfo {
  /** The name of the job's queue. */
  String queue();

  /** The id, unique in the queue. */
  String id();

  /** Where the job is in its life. */
  JobState state();

  /** When the job is or was due. */
  Instant dueTime();

  /** When the job was scheduled. */
  Instant createTime();

  /** The headers given to {@link NewJob#withHeader}. */
  Map<String, String> headers();

  /** How many attempts have started: 1 on the first delivery of a job or an occurrence. */
  int attempts();

  /** Why the last attempt failed. */
  Optional<String> lastError();

  /** The rule of a repeating job. */
  Optional<Repeat> repeat();

  /** Which occurrence of a repeating job this is. Retries and rescheduling leave it as it is. */
  Optional<Instant> occurrenceTime();
}
