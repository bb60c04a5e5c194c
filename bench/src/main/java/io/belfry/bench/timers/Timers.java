package io.belfry.bench.timers;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.belfry.node.wheel.TimingWheel;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** What the compared timers have in common. {@code H} is a timer that has been set. */
interface Timers<H> {
  H set(long delayMs, Runnable task);

  void cancel(H timer);

  /** Runs the tasks that are due, for the kinds that have no thread to do so. */
  default void poll() {}

  default void close() {}

  static Timers<?> named(String name) {
    return switch (name) {
      case "belfry" -> new Wheel();
      case "delay-queue" -> new Heap();
      case "scheduled-executor" -> new Pool();
      case "netty-wheel" -> new Netty();
      default -> throw new IllegalArgumentException("there are no timers named " + name);
    };
  }

  final class Wheel implements Timers<Wheel.Entry> {
    static final class Entry extends TimingWheel.Timer {
      final Runnable task;

      Entry(Runnable task) {
        this.task = task;
      }
    }

    private final TimingWheel<Entry> wheel = new TimingWheel<>(nowMs());

    @Override
    public Entry set(long delayMs, Runnable task) {
      Entry timer = new Entry(task);
      // The others read the clock for each timer, so this one does too.
      wheel.set(timer, nowMs() + delayMs);
      return timer;
    }

    @Override
    public void cancel(Entry timer) {
      wheel.clear(timer);
    }

    @Override
    public void poll() {
      wheel.advance(nowMs(), timer -> timer.task.run());
    }

    private static long nowMs() {
      return NANOSECONDS.toMillis(System.nanoTime());
    }
  }

  final class Heap implements Timers<Heap.Item> {
    record Item(long dueNanos, Runnable task) implements Delayed {
      @Override
      public long getDelay(TimeUnit unit) {
        return unit.convert(dueNanos - System.nanoTime(), NANOSECONDS);
      }

      @Override
      public int compareTo(Delayed other) {
        return Long.signum(dueNanos - ((Item) other).dueNanos);
      }
    }

    private final DelayQueue<Item> queue = new DelayQueue<>();

    @Override
    public Item set(long delayMs, Runnable task) {
      Item timer = new Item(System.nanoTime() + MILLISECONDS.toNanos(delayMs), task);
      queue.add(timer);
      return timer;
    }

    @Override
    public void cancel(Item timer) {
      queue.remove(timer);
    }

    @Override
    public void poll() {
      for (Item due; (due = queue.poll()) != null; ) {
        due.task.run();
      }
    }
  }

  final class Pool implements Timers<Future<?>> {
    private final ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1);

    Pool() {
      executor.setRemoveOnCancelPolicy(true);
    }

    @Override
    public Future<?> set(long delayMs, Runnable task) {
      return executor.schedule(task, delayMs, MILLISECONDS);
    }

    @Override
    public void cancel(Future<?> timer) {
      timer.cancel(false);
    }

    @Override
    public void close() {
      executor.shutdownNow();
    }
  }

  final class Netty implements Timers<Timeout> {
    /** Belfry's tick, and enough slots that a tick meets few timers of later turns. */
    private final HashedWheelTimer wheel = new HashedWheelTimer(1, MILLISECONDS, 1 << 16);

    @Override
    public Timeout set(long delayMs, Runnable task) {
      return wheel.newTimeout(timeout -> task.run(), delayMs, MILLISECONDS);
    }

    @Override
    public void cancel(Timeout timer) {
      timer.cancel();
    }

    @Override
    public void close() {
      wheel.stop();
    }
  }
}
