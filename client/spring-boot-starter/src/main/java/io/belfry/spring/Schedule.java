package io.belfry.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import io.belfry.client.RefusedException;
import io.belfry.client.Repeat;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the repeating job behind a {@link BelfryScheduled} method. Every instance does so at every
 * start, under the same id. That is safe because replacing a repeating job changes only its rule,
 * and leaves an occurrence that is due or running as it is. Thread-safe.
 */
final class Schedule {
  private static final Logger log = LoggerFactory.getLogger(Schedule.class);
  private static final String JOB_ID = "schedule";
  private static final int RETRY_SECONDS = 1;

  private final String description;
  private final JobQueue<byte[]> queue;
  private final NewJob<byte[]> job;
  private volatile @Nullable String problem;
  private volatile boolean trying;

  Schedule(String description, JobQueue<byte[]> queue, Repeat repeat) {
    this.description = description;
    this.queue = queue;
    this.job = NewJob.of(JOB_ID, new byte[0]).withRepeat(repeat).replacing();
  }

  /**
   * Tries until the job is stored, the cluster refuses it for good, or {@link #stopTrying} is
   * called.
   *
   * @return the end of the first attempt, which fails only if the refusal is for good
   */
  CompletableFuture<?> store() {
    problem = description + " is not scheduled yet";
    trying = true;
    return attempt();
  }

  void stopTrying() {
    trying = false;
  }

  /** Why the cluster may not hold this schedule. Empty once it does. */
  Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  private CompletableFuture<?> attempt() {
    return queue
        .scheduleAsync(job)
        .handle(
            (result, failure) -> {
              if (failure == null) {
                problem = null;
              } else if (trying) {
                failed(unwrap(failure));
              }
              return true;
            });
  }

  private void failed(Throwable failure) {
    if (isLasting(failure)) {
      String message = description + " cannot be scheduled: " + failure.getMessage();
      problem = message;
      log.error("{}", message);
      throw new IllegalStateException(message, failure);
    }
    log.warn("{} is not scheduled yet; trying again: {}", description, failure.getMessage());
    CompletableFuture.delayedExecutor(RETRY_SECONDS, SECONDS).execute(this::retry);
  }

  private void retry() {
    if (trying) {
      // Nobody waits for a later attempt: its failure goes to the log and the health check.
      var unused = attempt();
    }
  }

  private static boolean isLasting(Throwable failure) {
    return failure instanceof RefusedException refusal
        && refusal.reason() != RefusedException.Reason.UNAVAILABLE
        && refusal.reason() != RefusedException.Reason.OVERLOADED;
  }

  private static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
