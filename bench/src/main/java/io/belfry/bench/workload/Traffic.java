package io.belfry.bench.workload;

import static java.time.temporal.ChronoUnit.MICROS;

import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Job;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One stretch of load: jobs that are scheduled, and consumer threads that receive and ack them. */
final class Traffic implements AutoCloseable {
  /** Each takes two round trips for a window of jobs, so two would only just match the producer. */
  private static final int USUAL_CONSUMERS = 4;

  private static final int PACED_JOBS_PER_SECOND = 1_000;
  private static final Duration GIVE_UP = Duration.ofMinutes(1);

  final Ledger ledger = new Ledger();
  private final Window window = new Window();
  private final Duration giveUp;
  private final List<Thread> consumers = new ArrayList<>();
  private final AtomicLong received = new AtomicLong();
  private final AtomicLong acked = new AtomicLong();
  private volatile long lastAckNanos;
  private volatile boolean closed;
  private volatile @Nullable Exception failure;

  Traffic() {
    this(GIVE_UP);
  }

  /** Jobs count as lost once nothing at all has arrived for {@code giveUp}. */
  Traffic(Duration giveUp) {
    this.giveUp = giveUp;
  }

  void consume(Driver queue) throws IOException {
    for (int i = 0; i < USUAL_CONSUMERS; i++) {
      addConsumer(queue, Driver.WINDOW);
    }
  }

  void addConsumer(Driver queue, int maxJobs) throws IOException {
    Driver.Receiver receiver = queue.receiver(maxJobs);
    Thread thread = new Thread(() -> receiveAndAck(receiver), "consumer-" + consumers.size());
    consumers.add(thread);
    thread.start();
  }

  /** Schedules a job once the window has room, and only then reads the clock. */
  void scheduleIn(Driver queue, long delayMs) throws Exception {
    checkConsumers();
    window.submit(() -> queue.schedule(ledger.issue(System.currentTimeMillis() + delayMs)));
  }

  void scheduleAt(Driver queue, long dueTimeMs) throws Exception {
    window.submit(() -> queue.schedule(ledger.issue(dueTimeMs)));
  }

  /** Schedules 1,000 jobs a second, and asks once a second whether to go on. */
  void pace(Driver queue, LongSupplier delayMs, Callable<Boolean> goOn) throws Exception {
    long slotNanos = System.nanoTime();
    do {
      for (int i = 0; i < PACED_JOBS_PER_SECOND; i++) {
        parkUntil(slotNanos);
        scheduleIn(queue, delayMs.getAsLong());
        slotNanos += 1_000_000_000 / PACED_JOBS_PER_SECOND;
      }
    } while (goOn.call());
  }

  static void parkUntil(long nanoTime) {
    for (long left; (left = nanoTime - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }

  void awaitAnswers() throws InterruptedException {
    window.awaitAnswers();
  }

  long acked() {
    return acked.get();
  }

  /** Waits until every job is acked, checks the ledger, and returns the last ack's nano time. */
  long finish() throws InterruptedException {
    awaitAnswers();
    long startNanos = System.nanoTime();
    while (!ledger.owesNothing() || acked.get() < received.get()) {
      checkConsumers();
      long quietNanos = System.nanoTime() - startNanos;
      if (acked.get() > 0) {
        quietNanos = Math.min(quietNanos, System.nanoTime() - lastAckNanos);
      }
      if (quietNanos > giveUp.toNanos()) {
        break;
      }
      Thread.sleep(50);
    }
    close();
    checkConsumers();
    ledger.check();
    return lastAckNanos;
  }

  @Override
  public void close() throws InterruptedException {
    closed = true;
    consumers.forEach(Thread::interrupt);
    for (Thread consumer : consumers) {
      consumer.join();
    }
  }

  private void receiveAndAck(Driver.Receiver receiver) {
    try (receiver) {
      while (!closed) {
        List<Job> jobs = receiver.receive();
        if (!jobs.isEmpty()) {
          received.addAndGet(jobs.size());
          ledger.received(jobs, MICROS.between(Instant.EPOCH, Instant.now()));
          receiver.ack();
          lastAckNanos = System.nanoTime();
          acked.addAndGet(jobs.size());
        }
      }
    } catch (InterruptedException | IOException | RuntimeException e) {
      if (!closed) {
        failure = e;
      }
    }
  }

  private void checkConsumers() {
    Exception error = failure;
    if (error != null) {
      throw new IllegalStateException("a consumer failed", error);
    }
  }
}
