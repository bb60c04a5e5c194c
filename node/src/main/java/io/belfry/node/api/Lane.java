package io.belfry.node.api;

import io.grpc.netty.shaded.io.netty.util.concurrent.EventExecutor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One of the API's event loops, with the calls that live on it.
 *
 * <p>All that happens to a call happens on its lane, so its state needs no lock. A client's call
 * stays on the loop that serves its connection. Its reply has to reach that thread anyway, so
 * encoding it there takes work off the apply thread at no cost in latency.
 */
final class Lane implements Executor {
  private static final Logger log = LoggerFactory.getLogger(Lane.class);

  private final EventExecutor loop;
  private final Set<RoutedCall<?, ?>> calls = new HashSet<>();

  Lane(EventExecutor loop) {
    this.loop = loop;
  }

  boolean isCurrent() {
    return loop.inEventLoop();
  }

  /** Queues a task from any thread. It is dropped once the lane has stopped and ended its calls. */
  @Override
  public void execute(Runnable task) {
    offer(task);
  }

  /** Queues a task from any thread, and says whether the lane still runs. */
  boolean offer(Runnable task) {
    try {
      loop.execute(task);
      return true;
    } catch (RejectedExecutionException stopped) {
      return false;
    }
  }

  Future<?> schedule(Runnable task, long delayNanos) {
    return loop.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
  }

  Future<?> repeat(Runnable task, long periodNanos) {
    Runnable guarded =
        () -> {
          try {
            task.run();
          } catch (RuntimeException e) {
            log.error("A periodic task failed, and will run again.", e);
          }
        };
    return loop.scheduleWithFixedDelay(guarded, periodNanos, periodNanos, TimeUnit.NANOSECONDS);
  }

  void add(RoutedCall<?, ?> call) {
    calls.add(call);
  }

  void remove(RoutedCall<?, ?> call) {
    calls.remove(call);
  }

  /** From any thread, has the lane do something to each of its calls. */
  void forEachCall(Consumer<RoutedCall<?, ?>> action) {
    execute(() -> List.copyOf(calls).forEach(action));
  }
}
