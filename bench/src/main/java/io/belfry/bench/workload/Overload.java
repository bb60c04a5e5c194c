package io.belfry.bench.workload;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Timestamp;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.bench.driver.BelfryCluster;
import io.belfry.bench.driver.Job;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleBatchResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Jobs are offered at twice the life cycle's rate for a minute. The Java client would hold them
 * back, so the producer calls the leader through a bare stub, as a crowd of clients would.
 */
final class Overload {
  private static final int BATCH_JOBS = 100;

  /** Several times what a node admits. It only protects this process's heap. */
  private static final int MAX_OUTSTANDING_BATCHES = 4_000;

  private final Ledger ledger;
  private final SchedulerGrpc.SchedulerStub leader;
  private final Semaphore room = new Semaphore(MAX_OUTSTANDING_BATCHES);
  private final AtomicLong refused = new AtomicLong();
  private final AtomicLong unanswered = new AtomicLong();

  private Overload(Ledger ledger, SchedulerGrpc.SchedulerStub leader) {
    this.ledger = ledger;
    this.leader = leader;
  }

  static void run(Trial trial) throws Exception {
    double peak = LifeCycle.rate(trial);
    long termBefore = trial.cluster().term();
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      var flood =
          new Overload(traffic.ledger, SchedulerGrpc.newStub(trial.cluster().leaderChannel()));
      trial.progress.accept("offering " + Math.round(2 * peak) + " jobs a second");
      double mibBefore = trial.residentMib();
      long startNanos = System.nanoTime();
      flood.offer(2 * peak, trial.scaledNanos(30));
      double mibHalfway = trial.residentMib();
      flood.offer(2 * peak, trial.scaledNanos(30));
      double seconds = Trial.secondsSince(startNanos);
      double rate = traffic.acked() / seconds;
      double mibAtEnd = trial.residentMib();
      flood.room.acquire(MAX_OUTSTANDING_BATCHES);
      traffic.finish();

      trial.record("jobs_per_s_peak", peak);
      trial.record("offered_per_s", traffic.ledger.issued() / seconds);
      trial.record("accepted_per_s", (traffic.ledger.issued() - flood.refused.get()) / seconds);
      trial.record("jobs_per_s", rate);
      trial.record("jobs_per_s_ratio", rate / peak);
      trial.record("refused_jobs", flood.refused.doubleValue());
      trial.record("unanswered_jobs", flood.unanswered.doubleValue());
      trial.record("elections", (double) (trial.cluster().term() - termBefore));
      trial.record("resident_mib_before", mibBefore);
      trial.record("resident_mib_halfway", mibHalfway);
      trial.record("resident_mib_at_end", mibAtEnd);
      // Nobody waits for a job whose call had no answer, so such jobs may be left.
      if (flood.unanswered.get() == 0) {
        trial.expectUnfinished(0);
      }
    }
  }

  private void offer(double jobsPerSecond, long nanos) throws InterruptedException {
    long startNanos = System.nanoTime();
    for (long jobs = 0; System.nanoTime() - startNanos < nanos; jobs += BATCH_JOBS) {
      Traffic.parkUntil(startNanos + Math.round(jobs * 1e9 / jobsPerSecond));
      room.acquire();
      long dueTimeMs = System.currentTimeMillis() + LifeCycle.DELAY_MS;
      send(Stream.generate(() -> ledger.issue(dueTimeMs)).limit(BATCH_JOBS).toList());
    }
  }

  private void send(List<Job> jobs) {
    var request = ScheduleBatchRequest.newBuilder().setRequestId(UUID.randomUUID().toString());
    for (Job job : jobs) {
      request
          .addJobsBuilder()
          .setQueue(BelfryCluster.QUEUE)
          .setId(job.id())
          .setPayload(UnsafeByteOperations.unsafeWrap(job.payload()))
          .setDueTime(
              Timestamp.newBuilder()
                  .setSeconds(job.dueTimeMs() / 1_000)
                  .setNanos((int) (job.dueTimeMs() % 1_000) * 1_000_000));
    }
    leader
        .withDeadlineAfter(30, SECONDS)
        .withExecutor(Runnable::run)
        .scheduleBatch(request.build(), answerTo(jobs));
  }

  private StreamObserver<ScheduleBatchResponse> answerTo(List<Job> jobs) {
    return new StreamObserver<>() {
      @Override
      public void onNext(ScheduleBatchResponse accepted) {}

      @Override
      public void onCompleted() {
        room.release();
      }

      @Override
      public void onError(Throwable error) {
        boolean isRefusal = Status.fromThrowable(error).getCode() == Status.Code.RESOURCE_EXHAUSTED;
        jobs.forEach(isRefusal ? ledger::refused : ledger::unknown);
        (isRefusal ? refused : unanswered).addAndGet(jobs.size());
        room.release();
      }
    };
  }
}
