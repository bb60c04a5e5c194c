package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The implementation of {@link Worker}. The loop fetches jobs into a buffer and keeps their leases;
 * the handler threads, which start as they are needed, take jobs from it and send the acks without
 * waiting for them. One lock guards what they share, and no handler runs under it.
 */
final class QueueWorker<T> implements Worker {
  private static final Logger logger = LoggerFactory.getLogger(QueueWorker.class);
  private static final Duration POLL_WAIT = Duration.ofSeconds(30);
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(500);

  /** A job that has not started in this time goes back, for a consumer that is free. */
  private static final long MAX_BUFFERED_NANOS = SECONDS.toNanos(1);

  private static final long MAX_BUFFERED_BYTES = 16 << 20;
  private static final int MAX_SETTLING = 5_000;
  private static final long INTERRUPT_GRACE_NANOS = SECONDS.toNanos(2);

  private final QueueRef<T> queue;
  private final WorkerOptions options;
  private final JobHandler<T> handler;
  private final Consumer<QueueWorker<T>> onStopped;
  private final Loop loop;
  private final LeaseKeeper keeper;
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  // Guarded by the lock.
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition hasWork = lock.newCondition();
  private final ArrayDeque<LeasedJob<T>> buffer = new ArrayDeque<>();
  private final List<Runner> runners = new ArrayList<>();
  private final Pace pace;
  private long bufferedBytes;
  private int running;

  /**
   * From the decision to poll until the poll has ended. There is one at a time, to keep the order.
   */
  private boolean polling;

  private volatile boolean stopping;
  private volatile boolean interrupted;

  // Loop only.
  private @Nullable Poll<T> poll;
  private boolean pollsFail;
  private boolean handlersAbandoned;
  private Loop.@Nullable Timer shutdownTimer;

  /** Acks, nacks and releases on their way. */
  private final AtomicInteger settling = new AtomicInteger();

  QueueWorker(
      QueueRef<T> queue,
      WorkerOptions options,
      JobHandler<T> handler,
      Consumer<QueueWorker<T>> onStopped) {
    this.queue = queue;
    this.options = options;
    this.handler = handler;
    this.onStopped = onStopped;
    this.loop = queue.connection().loop;
    this.pace = new Pace(options.concurrency, options.maxPrefetch);
    this.keeper = new LeaseKeeper(loop, options.lease, this::held);
  }

  void start() {
    locked(
        () -> {
          // This thread keeps the JVM alive even before the first job.
          addRunner();
          pollIfWanted();
        });
  }

  @Override
  public boolean isRunning() {
    return !stopping;
  }

  @Override
  public void close() {
    stop();
    if (!isHandlerThread()) {
      stopped.join();
      Threads.joinOthers(threads(), Duration.ofMillis(500));
    }
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    stop();
    return queue.connection().callbacks.expose(stopped);
  }

  boolean isHandlerThread() {
    return threads().contains(Thread.currentThread());
  }

  void stop() {
    locked(
        () -> {
          if (!stopping) {
            stopping = true;
            hasWork.signalAll();
            while (!buffer.isEmpty()) {
              release(takeBuffered());
            }
            loop.execute(this::shutDown);
          }
        });
  }

  private void shutDown() {
    if (poll != null) {
      poll.abandon();
    }
    if (!stopped.isDone()) {
      shutdownTimer =
          loop.after(Times.saturatedNanos(options.shutdownTimeout), this::interruptHandlers);
      finishIfDone();
    }
  }

  private void interruptHandlers() {
    interrupted = true;
    // Interrupting a thread can close its channels, which may block.
    queue.connection().callbacks.pool().execute(() -> threads().forEach(Thread::interrupt));
    shutdownTimer =
        loop.after(
            INTERRUPT_GRACE_NANOS,
            () -> {
              handlersAbandoned = true;
              finishIfDone();
            });
  }

  private void finishIfDone() {
    int unfinished;
    lock.lock();
    try {
      if (!stopping || polling || settling.get() > 0 || (running > 0 && !handlersAbandoned)) {
        return;
      }
      unfinished = running;
    } finally {
      lock.unlock();
    }
    if (shutdownTimer != null) {
      shutdownTimer.cancel();
    }
    onStopped.accept(this);
    if (stopped.complete(null) && unfinished > 0) {
      logger.warn(
          "{} handlers of queue {} ignore their interrupt; their leases will run out",
          unfinished,
          queue.name());
    }
  }

  /** Polls when a handler is idle, or when there is room for a batch worth the call. */
  private void pollIfWanted() {
    if (polling
        || stopping
        || bufferedBytes > MAX_BUFFERED_BYTES
        || settling.get() > MAX_SETTLING) {
      return;
    }
    int prefetch = pace.prefetch();
    int wanted = options.concurrency + prefetch - buffer.size() - running;
    if (wanted >= Math.max(1, Math.min(prefetch / 2, Checks.MAX_BATCH))) {
      polling = true;
      loop.execute(this::poll);
    }
  }

  private void poll() {
    int wanted;
    lock.lock();
    try {
      wanted = stopping ? 0 : options.concurrency + pace.prefetch() - buffer.size() - running;
      pace.age();
    } finally {
      lock.unlock();
    }
    if (wanted <= 0) {
      pollEnded();
      return;
    }
    Poll<T> started =
        Poll.start(queue, Math.min(wanted, Checks.MAX_BATCH), POLL_WAIT, options.lease);
    poll = started;
    Failures.onEnd(started.ended, (ended, never) -> Failures.onEnd(started.result, this::onPolled));
  }

  private void onPolled(List<LeasedJob<T>> jobs, @Nullable Throwable failure) {
    poll = null;
    if (failure == null) {
      pollsFail = false;
      if (!jobs.isEmpty()) {
        locked(() -> accept(jobs));
        keeper.watch(jobs.get(0));
      }
    } else if (!stopping) {
      if (!pollsFail) {
        logger.warn(
            "The worker of queue {} gets no jobs, and keeps trying: {}",
            queue.name(),
            failure.getMessage());
      }
      pollsFail = true;
      loop.after(RETRY_NANOS, this::pollEnded);
      return;
    }
    pollEnded();
  }

  private void pollEnded() {
    locked(
        () -> {
          polling = false;
          pollIfWanted();
        });
    finishIfDone();
  }

  private void accept(List<LeasedJob<T>> jobs) {
    if (stopping) {
      jobs.forEach(this::release);
      return;
    }
    for (LeasedJob<T> job : jobs) {
      buffer.add(job);
      bufferedBytes += job.bytes();
    }
    wakeRunner();
  }

  /** Gets one more thread to look at the buffer. If it leaves jobs there, it does the same. */
  private void wakeRunner() {
    if (lock.hasWaiters(hasWork)) {
      hasWork.signal();
    } else if (runners.size() == running && running < options.concurrency) {
      addRunner();
    }
  }

  private void addRunner() {
    Runner runner = new Runner("belfry-worker-" + queue.name() + "-" + (runners.size() + 1));
    runner.thread.start();
    runners.add(runner);
  }

  /** The jobs whose leases are to be kept, after handing back those that have waited too long. */
  private List<LeasedJob<T>> held() {
    List<LeasedJob<T>> jobs = new ArrayList<>();
    locked(
        () -> {
          releaseOverdue(System.nanoTime());
          jobs.addAll(buffer);
          for (Runner runner : runners) {
            if (runner.job != null && !handlersAbandoned) {
              jobs.add(runner.job);
            }
          }
        });
    return jobs;
  }

  private void releaseOverdue(long nowNanos) {
    while (!buffer.isEmpty()
        && (buffer.element().isStale()
            || nowNanos - buffer.element().receivedNanos > MAX_BUFFERED_NANOS)) {
      release(takeBuffered());
      pace.forget();
    }
  }

  private LeasedJob<T> takeBuffered() {
    LeasedJob<T> job = buffer.remove();
    bufferedBytes -= job.bytes();
    return job;
  }

  private void release(LeasedJob<T> job) {
    track(job, job.settleOwn(ReceiptCalls.RELEASES), /* handled= */ false);
  }

  /**
   * A receipt outlives an outage, so a verdict is sent until it is answered or the worker stops.
   */
  private void settle(
      LeasedJob<T> job, BatchKind<String, Boolean> verdict, CompletableFuture<Boolean> result) {
    Failures.onEnd(
        job.settleOwn(verdict),
        (tookEffect, failure) -> {
          if (failure == null) {
            result.complete(tookEffect);
          } else if (stopping || !Failures.mayPass(failure)) {
            result.completeExceptionally(failure);
          } else {
            loop.execute(() -> loop.after(RETRY_NANOS, () -> settle(job, verdict, result)));
          }
        });
  }

  private void track(LeasedJob<T> job, CompletableFuture<Boolean> settlement, boolean handled) {
    settling.incrementAndGet();
    Failures.onEnd(
        settlement,
        (tookEffect, failure) -> {
          if (failure != null && handled) {
            logger.warn(
                "Job {} in queue {} was handled but may be delivered again: {}",
                job.id(),
                queue.name(),
                failure.getMessage());
          } else if (handled && !tookEffect) {
            logger.debug(
                "Job {} in queue {} was cancelled, replaced or leased again while it ran",
                job.id(),
                queue.name());
          }
          int left = settling.decrementAndGet();
          if (left == 0 || left == MAX_SETTLING) {
            loop.execute(this::reconsider);
          }
        });
  }

  private void reconsider() {
    locked(this::pollIfWanted);
    finishIfDone();
  }

  private List<Thread> threads() {
    List<Thread> threads = new ArrayList<>();
    locked(() -> runners.forEach(runner -> threads.add(runner.thread)));
    return threads;
  }

  private void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  /** One handler thread. */
  private final class Runner {
    final Thread thread;

    /** The job in its handler. Guarded by the lock. */
    @Nullable LeasedJob<T> job;

    private long startedNanos;

    Runner(String name) {
      thread = new Thread(null, this::run, name, 0, /* inheritThreadLocals= */ false);
      thread.setDaemon(false);
      thread.setContextClassLoader(classLoader);
    }

    private void run() {
      LeasedJob<T> next;
      while ((next = next()) != null) {
        handle(next);
      }
      loop.execute(QueueWorker.this::finishIfDone);
    }

    /** Ends the last job and waits for another. Null once the worker is stopping. */
    private @Nullable LeasedJob<T> next() {
      long now = System.nanoTime();
      lock.lock();
      try {
        if (job != null) {
          job = null;
          running--;
          pace.handled(now - startedNanos);
        }
        releaseOverdue(now);
        pollIfWanted();
        while (buffer.isEmpty() && !stopping) {
          hasWork.awaitUninterruptibly();
          now = System.nanoTime();
          releaseOverdue(now);
        }
        if (stopping) {
          return null;
        }
        job = takeBuffered();
        running++;
        startedNanos = now;
        if (!buffer.isEmpty()) {
          wakeRunner();
        }
        // An interrupt left over from the last handler is not meant for this one.
        Thread.interrupted();
        return job;
      } finally {
        lock.unlock();
      }
    }

    private void handle(LeasedJob<T> leased) {
      BatchKind<String, Boolean> verdict = BatchKind.ACKS;
      try {
        handler.handle(leased);
        RefusedException refusal = leased.refusedNack();
        if (refusal != null) {
          // The handler may never look at the refusal, and it did not mean the job to be acked.
          verdict = nackFor(leased, refusal);
        }
      } catch (Throwable failure) {
        if (!interrupted) {
          verdict = nackFor(leased, failure);
        }
      }
      if (interrupted) {
        // Even a handler that returns may have left its work half done.
        verdict = ReceiptCalls.RELEASES;
      }
      CompletableFuture<Boolean> settlement = leased.settlementAttempt();
      if (settlement == null) {
        settlement = new CompletableFuture<>();
        settle(leased, verdict, settlement);
      }
      track(leased, settlement, /* handled= */ true);
    }

    private BatchKind.Nacks nackFor(LeasedJob<T> leased, Throwable failure) {
      String error = failure.getClass().getName();
      try {
        error = failure.toString();
        logger.warn(
            "Attempt {} at job {} in queue {} failed",
            leased.attempts(),
            leased.id(),
            queue.name(),
            failure);
      } catch (RuntimeException | Error e) {
        // An exception whose own message fails must not cost the worker a thread.
        logger.warn("Job {} in queue {} failed with {}", leased.id(), queue.name(), error);
      }
      return new BatchKind.Nacks(ReceiptCalls.failure(String.valueOf(error)).build());
    }
  }
}
