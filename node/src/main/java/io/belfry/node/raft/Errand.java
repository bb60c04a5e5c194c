package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A task that runs only when it is asked for, so that its thread sleeps while the node is idle. All
 * who ask before a run begins share that run. Any thread may ask.
 */
final class Errand {
  private final ScheduledExecutorService thread;
  private final long delayMs;
  private final Runnable task;
  private final AtomicBoolean asked = new AtomicBoolean();

  /**
   * Runs nothing yet.
   *
   * @param task must report its own failure
   */
  Errand(ScheduledExecutorService thread, long delayMs, Runnable task) {
    this.thread = thread;
    this.delayMs = delayMs;
    this.task = task;
  }

  /** Does nothing once the thread has been told to stop. */
  void ask() {
    if (asked.compareAndSet(false, true)) {
      try {
        var unused = thread.schedule(this::run, delayMs, MILLISECONDS);
      } catch (RejectedExecutionException stopped) {
        // It stays asked for, so nobody tries again.
      }
    }
  }

  private void run() {
    asked.set(false);
    task.run();
  }
}
