package io.belfry.bench.workload;

import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Job;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.Histogram;

/**
 * Jobs that do not come due during the run, so that they are checked by counting and cancelling.
 */
final class Backlog {
  /** Longer than any run, and within what RabbitMQ takes. */
  static final Duration FAR = Duration.ofDays(30);

  private final long series = ThreadLocalRandom.current().nextLong();
  private final Trial trial;
  private final long delayMs;
  private final int payloadBytes;
  private final Window window = new Window();
  private final BitSet cancelled = new BitSet();
  private int issued;

  Backlog(Trial trial, Duration delay, int payloadBytes) {
    this.trial = trial;
    this.delayMs = delay.toMillis();
    this.payloadBytes = payloadBytes;
  }

  /** The next job, which the caller must schedule. */
  Job issue() {
    return job(issued++);
  }

  int issued() {
    return issued;
  }

  int size() {
    return issued - cancelled.cardinality();
  }

  CompletableFuture<?> add(Driver queue) throws Exception {
    return window.submit(() -> queue.schedule(issue()));
  }

  /** Cancels a job whose schedule call has been answered. */
  CompletableFuture<?> cancel(int number) throws Exception {
    cancelled.set(number);
    return window.submit(() -> trial.driver().cancel(job(number)));
  }

  /** Schedules jobs until this many are pending, and returns how many it scheduled a second. */
  double growTo(int jobs) throws Exception {
    trial.progress.accept("filling to " + jobs + " jobs");
    long startNanos = System.nanoTime();
    int missing = jobs - size();
    for (int i = 0; i < missing; i++) {
      var unused = add(trial.driver());
    }
    awaitAnswers();
    return missing / Trial.secondsSince(startNanos);
  }

  void awaitAnswers() throws InterruptedException {
    window.awaitAnswers();
  }

  /** Cancels random pending jobs one at a time, and returns the microseconds that each took. */
  Histogram cancelSample(int calls) throws Exception {
    Histogram micros = new Histogram(3);
    for (int left = Math.min(trial.scaled(calls), size()); left > 0; ) {
      int number = ThreadLocalRandom.current().nextInt(issued);
      if (!cancelled.get(number)) {
        long startNanos = System.nanoTime();
        cancel(number).join();
        micros.recordValue((System.nanoTime() - startNanos) / 1_000);
        left--;
      }
    }
    return micros;
  }

  /** Throws unless the queue holds as many jobs as this does. */
  void check() throws Exception {
    awaitAnswers();
    trial.expectUnfinished(size());
  }

  private Job job(int number) {
    return new Job(series, number, System.currentTimeMillis() + delayMs, payloadBytes);
  }
}
