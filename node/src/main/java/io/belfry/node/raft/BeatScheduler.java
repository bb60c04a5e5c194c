package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.alipay.sofa.jraft.core.Scheduler;
import com.alipay.sofa.jraft.util.LogScheduledThreadPoolExecutor;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/**
 * Runs a JRaft node's delayed tasks, and sends all its heartbeats on one beat. JRaft times each
 * follower's from that follower's last answer, so they would drift apart, and an idle leader would
 * wake its threads for each. Any thread may call it.
 */
final class BeatScheduler implements Scheduler {
  /** It logs what a task throws, since JRaft reads no task's future. */
  private final ScheduledExecutorService thread =
      new LogScheduledThreadPoolExecutor(1, Threads.named("belfry-beat"), "belfry-beat");

  private volatile long beatNanos;

  /** From now on, a task that would wait up to this long runs on the next beat instead. */
  void beatEvery(Duration beat) {
    beatNanos = beat.toNanos();
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    long waitNanos = waitNanos(unit.toNanos(delay), beatNanos, System.nanoTime());
    return thread.schedule(task, waitNanos, NANOSECONDS);
  }

  static long waitNanos(long delayNanos, long beatNanos, long nowNanos) {
    return delayNanos > 0 && delayNanos <= beatNanos
        ? beatNanos - Math.floorMod(nowNanos, beatNanos)
        : delayNanos;
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long initialDelay, long period, TimeUnit unit) {
    return thread.scheduleAtFixedRate(task, initialDelay, period, unit);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long initialDelay, long delay, TimeUnit unit) {
    return thread.scheduleWithFixedDelay(task, initialDelay, delay, unit);
  }

  @Override
  public void shutdown() {
    thread.shutdownNow();
  }
}
