package io.belfry.client;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A consumer's hold on a job. It is safe for any number of threads.
 *
 * <p>Each call returns true if it took effect, and false if the receipt was stale and nothing
 * changed. Failures are as described in {@link JobQueue}.
 */
public interface Lease {
  /** Names this lease to {@link JobQueue#lease}, in any process. It is safe in a URL or a shell. */
  String receipt();

  /**
   * Finishes the job. This works even after the lease ran out, until the job is leased again,
   * moved, replaced or cancelled.
   */
  boolean ack();

  /** See {@link #ack}. */
  CompletableFuture<Boolean> ackAsync();

  /**
   * Fails this attempt. The job returns after the queue's backoff, or is dead if it was the last.
   */
  boolean nack(String error);

  /** As {@link #nack(String)}, with a delay in place of the backoff. */
  boolean nack(String error, Duration retryDelay);

  /** See {@link #nack(String)}. */
  CompletableFuture<Boolean> nackAsync(String error);

  /** See {@link #nack(String, Duration)}. */
  CompletableFuture<Boolean> nackAsync(String error, Duration retryDelay);

  /** Fails the job for good: it is dead, whatever attempts it had left. */
  boolean giveUp(String error);

  /** See {@link #giveUp}. */
  CompletableFuture<Boolean> giveUpAsync(String error);

  /** Hands the job back without using up an attempt. It is ready at once. */
  boolean release();

  /** Hands the job back without using up an attempt. It is ready after the delay. */
  boolean release(Duration delay);

  /** See {@link #release()}. */
  CompletableFuture<Boolean> releaseAsync();

  /** See {@link #release(Duration)}. */
  CompletableFuture<Boolean> releaseAsync(Duration delay);

  /** Makes the lease end this long from now: 100 ms to 12 hours. */
  boolean extend(Duration lease);

  /** See {@link #extend}. */
  CompletableFuture<Boolean> extendAsync(Duration lease);
}
