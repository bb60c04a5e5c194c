package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Completes the futures that applications hold, away from the loop, since their callbacks may do
 * anything. One thread works through a whole batch of answers, which is far cheaper than a task for
 * each. When callbacks are slow or block, perhaps on a future further back, more threads join in.
 */
final class Callbacks {
  private static final int MAX_THREADS = 2_048;
  private static final long CHECK_NANOS = MILLISECONDS.toNanos(10);

  /** A thread that completes fewer futures than this between two checks counts as held up. */
  private static final int BRISK_COMPLETIONS = 10;

  private final Loop loop;
  private final Room room;
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final ThreadPoolExecutor pool;
  private final ConcurrentLinkedQueue<Runnable> backlog = new ConcurrentLinkedQueue<>();
  private final AtomicInteger drainers = new AtomicInteger();
  private final AtomicLong taken = new AtomicLong();

  // Loop only.
  private final List<Runnable> fresh = new ArrayList<>();
  private long added;
  private boolean checking;

  /** Answers count against {@code room} until their callbacks start, which bounds the backlog. */
  Callbacks(Loop loop, Room room) {
    this.loop = loop;
    this.room = room;
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    AtomicInteger serial = new AtomicInteger();
    ThreadFactory factory =
        task -> {
          Thread thread =
              new Thread(
                  () -> runTracked(task), "belfry-client-callback-" + serial.incrementAndGet());
          thread.setDaemon(true);
          thread.setContextClassLoader(loader);
          return thread;
        };
    pool =
        new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 10, SECONDS, new SynchronousQueue<>(), factory);
  }

  /** For the client's own work that blocks. */
  Executor pool() {
    return pool;
  }

  /** Returns a future for the application that follows one that the loop completes. */
  <V> CompletableFuture<V> expose(CompletableFuture<V> inner) {
    CompletableFuture<V> outer = new CompletableFuture<>();
    Failures.onEnd(
        inner,
        (value, failure) -> {
          Runnable completion =
              () -> {
                if (failure != null) {
                  outer.completeExceptionally(failure);
                } else {
                  outer.complete(value);
                }
              };
          if (loop.isCurrentThread()) {
            add(completion);
          } else {
            completion.run();
          }
        });
    return outer;
  }

  /** Ends the threads, after the loop has ended. A callback that blocks is left to itself. */
  void close() {
    // The loop's checks have stopped, so this thread takes them over.
    while (!backlog.isEmpty() && drainers.get() < MAX_THREADS) {
      long before = taken.get();
      LockSupport.parkNanos(CHECK_NANOS);
      reinforceIfSlow(before);
    }
    pool.shutdown();
    Threads.joinOthers(List.copyOf(threads), Duration.ofSeconds(1));
  }

  private void runTracked(Runnable task) {
    threads.add(Thread.currentThread());
    try {
      task.run();
    } finally {
      threads.remove(Thread.currentThread());
    }
  }

  private void add(Runnable completion) {
    if (fresh.isEmpty()) {
      loop.execute(this::flush);
    }
    fresh.add(completion);
  }

  /** Hands over the answers of this turn of the loop. Loop only. */
  void flush() {
    if (fresh.isEmpty()) {
      return;
    }
    // With no backlog, any thread still at work is in its last callback, which may never return.
    boolean wasEmpty = backlog.isEmpty();
    room.occupy(fresh.size());
    added += fresh.size();
    backlog.addAll(fresh);
    fresh.clear();
    if (wasEmpty || drainers.get() == 0) {
      startDrainers(1);
    }
    checkLater();
  }

  private void checkLater() {
    if (checking) {
      return;
    }
    checking = true;
    long takenBefore = taken.get();
    long addedBefore = added;
    loop.after(
        CHECK_NANOS,
        () -> {
          checking = false;
          if (taken.get() < addedBefore) {
            reinforceIfSlow(takenBefore);
          }
          if (!backlog.isEmpty()) {
            checkLater();
          }
        });
  }

  private void reinforceIfSlow(long takenBefore) {
    int working = Math.max(1, drainers.get());
    if (taken.get() - takenBefore < (long) BRISK_COMPLETIONS * working) {
      // Starting a thread takes the loop's time, so only a few are started at once.
      startDrainers(Math.min(working, 32));
    }
  }

  private void startDrainers(int count) {
    for (int i = 0; i < count && drainers.get() < MAX_THREADS && !backlog.isEmpty(); i++) {
      drainers.incrementAndGet();
      pool.execute(this::drain);
    }
  }

  private void drain() {
    while (true) {
      Runnable completion;
      while ((completion = backlog.poll()) != null) {
        taken.incrementAndGet();
        room.free(0);
        completion.run();
        // One callback's interrupt is not meant for the next.
        Thread.interrupted();
      }
      drainers.decrementAndGet();
      // A flush may have counted on this thread just as it found nothing.
      if (backlog.isEmpty()) {
        return;
      }
      drainers.incrementAndGet();
    }
  }
}
