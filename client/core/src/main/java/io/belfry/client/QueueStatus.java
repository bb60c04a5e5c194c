package io.belfry.client;

import java.time.Duration;

/** A queue's settings and counts at one moment. */
public interface QueueStatus {
  /** The queue's name. */
  String name();

  /** The settings in force, all of them present. */
  QueueSettings settings();

  /** Jobs that are not due yet. The sum with {@link #ready} is exact; the split may trail. */
  long scheduled();

  /** Jobs that are due and wait for a consumer. */
  long ready();

  /** Jobs that are with a consumer. */
  long leased();

  /** Jobs that ran out of attempts. */
  long dead();

  /** How long the oldest ready job has been due. */
  Duration lag();
}
