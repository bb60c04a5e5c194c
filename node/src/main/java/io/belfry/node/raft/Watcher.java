package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that tends a node's links and guards, in rounds. They are further apart while nothing
 * happens, since waking up is most of what an idle node costs. Its tasks must report their own
 * failures.
 */
final class Watcher {
  private static final Logger log = LoggerFactory.getLogger(Watcher.class);
  private static final long PAUSE_MS = 100;
  private static final long RESTING_PAUSE_MS = 300;
  private static final long REST_AFTER_NANOS = SECONDS.toNanos(2);

  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, Threads.named("belfry-watch"));
  private final LongSupplier nanoTime;
  private long stirredNanos;

  Watcher(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    this.stirredNanos = nanoTime.getAsLong();
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  void start(Runnable round) {
    repeat(round, 0);
  }

  private void repeat(Runnable round, long afterMs) {
    schedule(
        () -> {
          round.run();
          repeat(round, isResting() ? RESTING_PAUSE_MS : PAUSE_MS);
        },
        afterMs);
  }

  /** Runs a task before the next round. Any thread may call it. */
  void soon(Runnable task) {
    schedule(task, 0);
  }

  private void schedule(Runnable task, long afterMs) {
    try {
      var unused = thread.schedule(task, afterMs, MILLISECONDS);
    } catch (RejectedExecutionException e) {
      log.debug("The watcher has stopped.", e);
    }
  }

  /** From a round or a task, notes that something is going on. */
  void stir() {
    stirredNanos = nanoTime.getAsLong();
  }

  /** From a round or a task, says whether nothing has gone on for a while. */
  boolean isResting() {
    return nanoTime.getAsLong() - stirredNanos >= REST_AFTER_NANOS;
  }

  void stop() {
    Threads.stop(thread);
  }
}
