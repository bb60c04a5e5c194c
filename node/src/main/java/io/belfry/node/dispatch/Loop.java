package io.belfry.node.dispatch;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The lock around a node's state, and the thread that works on it between entries.
 *
 * <p>The apply thread takes the lock itself. Everyone else posts tasks, so that no transport thread
 * waits for it. There are at most a few tasks for each call in progress, and the API bounds those.
 */
final class Loop implements AutoCloseable {
  /** Tasks hold the lock about this long at a stretch, and then entries and timers have a turn. */
  private static final long TURN_NANOS = 2_000_000;

  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);
  private final Queue<Runnable> inbox = new ConcurrentLinkedQueue<>();
  private final Thread thread = new Thread(this::run, "belfry-dispatch");
  private final Runnable advance;
  private final LongSupplier idleNanos;
  private final Consumer<Throwable> onFatal;
  private List<Runnable> outbox = new ArrayList<>();
  private long wakeNanos;
  private volatile boolean closed;

  /** What first went wrong under the lock. Whichever thread reports the stop must name this. */
  private @Nullable Throwable failure;

  /** Backs up an unpark, which any other wait on the loop's thread would use up. */
  private volatile boolean signalled;

  /**
   * Makes a loop that is not running yet.
   *
   * @param advance does what is due, under the lock
   * @param idleNanos says, under the lock, how long until more is due
   */
  Loop(Runnable advance, LongSupplier idleNanos, Consumer<Throwable> onFatal) {
    this.advance = advance;
    this.idleNanos = idleNanos;
    this.onFatal = onFatal;
  }

  void start() {
    thread.start();
  }

  /** Runs a task under the lock, later and in order. Any thread may call it. */
  void post(Runnable task) {
    inbox.add(task);
    LockSupport.unpark(thread);
  }

  /** From under the lock, runs an action once the lock is free. Callers are answered this way. */
  void afterwards(Runnable action) {
    outbox.add(action);
  }

  /**
   * Does work under the lock on the caller's thread, and wakes the loop if it now has more to do.
   */
  <T> T call(Supplier<T> work) {
    lock.lock();
    try {
      if (failure != null) {
        throw new IllegalStateException(failure.getMessage(), failure);
      }
      if (closed) {
        throw new IllegalStateException("the node's state is closed");
      }
      T result = work.get();
      if (!outbox.isEmpty() || wakeNanos - System.nanoTime() > idleNanos.getAsLong()) {
        signalled = true;
        LockSupport.unpark(thread);
      }
      return result;
    } catch (RuntimeException | Error e) {
      fail(e);
      throw e;
    } finally {
      lock.unlock();
    }
  }

  void execute(Runnable work) {
    call(
        () -> {
          work.run();
          return true;
        });
  }

  /** Whether it was closed, or work under the lock has failed. */
  boolean isClosed() {
    return closed;
  }

  private void run() {
    try {
      while (!closed) {
        long sleepNanos = turn() - System.nanoTime();
        if (inbox.isEmpty() && !signalled && !closed) {
          LockSupport.parkNanos(this, sleepNanos);
        }
      }
    } catch (RuntimeException | Error e) {
      onFatal.accept(e);
    }
  }

  /** Returns when to wake. */
  private long turn() {
    List<Runnable> actions;
    long wake;
    lock.lock();
    try {
      if (closed) {
        return System.nanoTime();
      }
      signalled = false;
      long startNanos = System.nanoTime();
      while (!inbox.isEmpty() && System.nanoTime() - startNanos < TURN_NANOS) {
        inbox.remove().run();
      }
      advance.run();
      wake = System.nanoTime() + idleNanos.getAsLong();
      wakeNanos = wake;
      actions = outbox;
      outbox = new ArrayList<>();
    } catch (RuntimeException | Error e) {
      fail(e);
      throw e;
    } finally {
      lock.unlock();
    }
    actions.forEach(Runnable::run);
    return wake;
  }

  /** The state may be half changed, so nothing more is read from it. */
  private void fail(Throwable error) {
    if (!closed) {
      failure = error;
      closed = true;
    }
  }

  /** Stops the thread, and returns once nobody is at work under the lock, or ever will be. */
  @Override
  public void close() {
    lock.lock();
    try {
      closed = true;
    } finally {
      lock.unlock();
    }
    LockSupport.unpark(thread);
    if (!thread.equals(Thread.currentThread())) {
      Uninterruptibles.joinUninterruptibly(thread);
    }
  }
}
