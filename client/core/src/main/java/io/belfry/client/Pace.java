package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Estimates how many jobs a worker's handlers can start soon, from how long they have lately taken.
 * With 4 handlers of 2 ms each that is 60; with handlers of a second it is none. Not thread-safe.
 */
final class Pace {
  private static final long SOON_NANOS = MILLISECONDS.toNanos(30);

  /** A few quick jobs prove little, so the estimate is at most this many times the evidence. */
  private static final int GROWTH = 4;

  private final int concurrency;
  private final int maxPrefetch;
  private double jobs;
  private double nanos;

  Pace(int concurrency, int maxPrefetch) {
    this.concurrency = concurrency;
    this.maxPrefetch = maxPrefetch;
  }

  void handled(long elapsedNanos) {
    jobs++;
    nanos += (double) elapsedNanos;
  }

  /** Halves the weight of what was seen so far. */
  void age() {
    jobs /= 2;
    nanos /= 2;
  }

  void forget() {
    jobs = 0;
    nanos = 0;
  }

  int prefetch() {
    double soon = (double) SOON_NANOS * concurrency * jobs / Math.max(1, nanos);
    return (int) Math.min(maxPrefetch, Math.min(soon, GROWTH * jobs));
  }
}
