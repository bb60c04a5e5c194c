package io.belfry.bench.workload;

import static com.google.common.base.Preconditions.checkState;

import io.belfry.bench.driver.Job;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.HdrHistogram.Histogram;

/**
 * Issues a series of jobs, and checks that each is delivered once and none before its time. It
 * keeps a few bits for each job. Any thread may call it.
 */
final class Ledger {
  private final long series = ThreadLocalRandom.current().nextLong();
  private final AtomicInteger issued = new AtomicInteger();
  private final BitSet delivered = new BitSet();
  private final BitSet refused = new BitSet();

  /** The jobs that are no longer owed. */
  private final BitSet settled = new BitSet();

  private final Histogram latenessMicros = new Histogram(3);
  private long doubled;
  private long early;
  private long strays;
  private long watchedAfterMs = Long.MAX_VALUE;
  private CompletableFuture<Long> watch = new CompletableFuture<>();

  Job issue(long dueTimeMs) {
    return new Job(series, issued.getAndIncrement(), dueTimeMs, Job.USUAL_BYTES);
  }

  int issued() {
    return issued.get();
  }

  /** Notes that the system turned a job down, which therefore must not arrive. */
  synchronized void refused(Job job) {
    refused.set(job.number());
    settled.set(job.number());
  }

  /** Notes that a job's call ended without an answer, so that it may arrive or not. */
  synchronized void unknown(Job job) {
    settled.set(job.number());
  }

  synchronized void received(List<Job> jobs, long nowMicros) {
    for (Job job : jobs) {
      long lateMicros = nowMicros - job.dueTimeMs() * 1_000;
      if (job.series() != series
          || job.number() >= issued()
          || job.payloadBytes() != Job.USUAL_BYTES) {
        strays++;
      } else if (delivered.get(job.number())) {
        doubled++;
      } else {
        delivered.set(job.number());
        settled.set(job.number());
        early += lateMicros < 0 ? 1 : 0;
        latenessMicros.recordValue(Math.max(0, lateMicros));
        if (job.dueTimeMs() > watchedAfterMs) {
          watchedAfterMs = Long.MAX_VALUE;
          watch.complete(System.nanoTime());
        }
      }
    }
  }

  /** Gives the {@link System#nanoTime} at which a job due after this time first arrives. */
  synchronized CompletableFuture<Long> nextDeliveryDueAfter(long timeMs) {
    watchedAfterMs = timeMs;
    watch = new CompletableFuture<>();
    return watch;
  }

  synchronized boolean owesNothing() {
    return settled.nextClearBit(0) >= issued();
  }

  synchronized Histogram latenessMicros() {
    return latenessMicros.copy();
  }

  /** Throws unless every job that is owed has arrived, once and on time, and no other has. */
  synchronized void check() {
    int lost = issued() - settled.cardinality();
    long unexpected = strays + refused.stream().filter(delivered::get).count();
    checkState(
        lost + doubled + early + unexpected == 0,
        "of %s jobs, %s lost, %s doubled, %s early, %s unexpected",
        issued(),
        lost,
        doubled,
        early,
        unexpected);
  }
}
