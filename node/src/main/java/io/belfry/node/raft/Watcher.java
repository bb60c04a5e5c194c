package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that tends a node's links and guards, in rounds. They are further apart while nothing
 * happens, since waking up is most of what an idle node costs. Any thread may call it. Its tasks
 * must report their own failures.
 */
final class Watcher {
  private static final Logger log = LoggerFactory.getLogger(Watcher.class);
  private static final long PAUSE_MS = 100;
  private static final long REST_AFTER_NANOS = SECONDS.toNanos(2);

  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, Threads.named("belfry-watch"));
  private final Runnable round;
  private final Duration restingPause;
  private final LongSupplier nanoTime;
  private long stirredNanos;

  /** The number of the round that was planned last. One that it has replaced does not run. */
  private long planned;

  private boolean inRestingPause;

  /** Runs no round yet. */
  Watcher(Runnable round, Duration restingPause, LongSupplier nanoTime) {
    this.round = round;
    this.restingPause = restingPause;
    this.nanoTime = nanoTime;
    this.stirredNanos = nanoTime.getAsLong();
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  synchronized void start() {
    plan(0);
  }

  /** Notes that something is going on. If that ends a rest, the next round comes at once. */
  synchronized void stir() {
    stirredNanos = nanoTime.getAsLong();
    if (inRestingPause) {
      inRestingPause = false;
      plan(0);
    }
  }

  /** Whether nothing has gone on for a while. */
  synchronized boolean isResting() {
    return nanoTime.getAsLong() - stirredNanos >= REST_AFTER_NANOS;
  }

  /** Runs a task without waiting for the next round. */
  void soon(Runnable task) {
    schedule(task, 0);
  }

  void stop() {
    Threads.stop(thread);
  }

  private void plan(long afterMs) {
    long number = ++planned;
    schedule(
        () -> {
          if (begin(number)) {
            round.run();
            planNext();
          }
        },
        afterMs);
  }

  private synchronized boolean begin(long number) {
    if (number != planned) {
      return false;
    }
    inRestingPause = false;
    return true;
  }

  private synchronized void planNext() {
    inRestingPause = isResting();
    plan(inRestingPause ? restingPause.toMillis() : PAUSE_MS);
  }

  private void schedule(Runnable task, long afterMs) {
    try {
      var unused = thread.schedule(task, afterMs, MILLISECONDS);
    } catch (RejectedExecutionException e) {
      log.debug("The watcher has stopped.", e);
    }
  }
}
