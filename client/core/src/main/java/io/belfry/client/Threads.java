package io.belfry.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;

/** Waits for the client's threads to end. */
final class Threads {
  private Threads() {}

  /** Joins all but the current thread, within one time-out for them all. */
  static void joinOthers(List<Thread> threads, Duration timeout) {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    try {
      for (Thread thread : threads) {
        if (!thread.equals(Thread.currentThread())) {
          NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
