package io.belfry.cli;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.belfry.client.JobQueue;
import io.belfry.client.Worker;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.Histogram;

/**
 * One pass of {@code belfry bench}. A payload carries its job's number and when it was sent, by
 * this process's monotonic clock, so the figures do not depend on the cluster's clock agreeing with
 * ours.
 */
final class BenchLoad {
  static final int MIN_PAYLOAD_BYTES = Integer.BYTES + Long.BYTES;
  private static final Duration DELAY = Duration.ofSeconds(1);
  private static final int OUTSTANDING_CALLS = 1_000;

  record Result(
      int jobs,
      double jobsPerSecond,
      Histogram scheduleMicros,
      Histogram latenessMicros,
      int lost,
      long doubled) {
    boolean isClean() {
      return lost == 0 && doubled == 0;
    }
  }

  private final JobQueue<byte[]> queue;
  private final int payloadBytes;

  // Guarded by this.
  private final Histogram latenessMicros = new Histogram(3);
  private final BitSet delivered = new BitSet();
  private long doubled;
  private long lastEventNanos;

  BenchLoad(JobQueue<byte[]> queue, int payloadBytes) {
    this.queue = queue;
    this.payloadBytes = payloadBytes;
  }

  /** Jobs count as lost once none has arrived for {@code patience} longer than their delay. */
  Result run(Duration length, double intervalNanos, Duration patience) throws InterruptedException {
    Histogram scheduleMicros = new Histogram(3);
    Pipeline<Long> calls = new Pipeline<>(OUTSTANDING_CALLS, scheduleMicros::recordValue);
    long startNanos = System.nanoTime();
    int jobs = 0;
    try (Worker worker = queue.consume(job -> received(ByteBuffer.wrap(job.payload())))) {
      do {
        calls.add(schedule(jobs++), 1);
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        NANOSECONDS.sleep(startNanos + (long) (jobs * intervalNanos) - System.nanoTime());
      } while (System.nanoTime() - startNanos < length.toNanos() && jobs < Integer.MAX_VALUE);
      calls.finish();
      awaitDeliveries(jobs, DELAY.plus(patience));
    }
    synchronized (this) {
      long nanos = Math.max(length.toNanos(), lastEventNanos - startNanos - DELAY.toNanos());
      int arrived = delivered.cardinality();
      return new Result(
          jobs, arrived * 1e9 / nanos, scheduleMicros, latenessMicros, jobs - arrived, doubled);
    }
  }

  /** Gives the microseconds that the call took. */
  private CompletableFuture<Long> schedule(int number) {
    byte[] payload = new byte[payloadBytes];
    ThreadLocalRandom.current().nextBytes(payload);
    String id = UUID.randomUUID().toString();
    long sentNanos = System.nanoTime();
    ByteBuffer.wrap(payload).putInt(number).putLong(sentNanos);
    return queue
        .scheduleAsync(id, payload, DELAY)
        .thenApply(result -> (System.nanoTime() - sentNanos) / 1_000);
  }

  private synchronized void received(ByteBuffer payload) {
    int number = payload.getInt();
    lastEventNanos = System.nanoTime();
    if (delivered.get(number)) {
      doubled++;
    } else {
      delivered.set(number);
      long lateNanos = lastEventNanos - payload.getLong() - DELAY.toNanos();
      latenessMicros.recordValue(Math.max(0, lateNanos / 1_000));
    }
  }

  private synchronized void awaitDeliveries(int jobs, Duration silence)
      throws InterruptedException {
    lastEventNanos = System.nanoTime();
    while (delivered.nextClearBit(0) < jobs
        && System.nanoTime() - lastEventNanos < silence.toNanos()) {
      wait(20);
    }
  }
}
