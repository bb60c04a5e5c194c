package io.belfry.bench.driver;

import static com.google.common.base.Preconditions.checkState;

import io.belfry.client.CancelOutcome;
import io.belfry.client.Delivery;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import io.belfry.client.QueueStatus;
import io.belfry.client.ScheduleOutcome;
import io.belfry.client.ScheduleResult;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Makes one call of the Java client for each job. The client packs them into batches. */
record BelfryDriver(JobQueue<byte[]> queue) implements Driver {
  private static final Duration LONG_POLL = Duration.ofSeconds(20);

  @Override
  public CompletableFuture<?> schedule(Job job) {
    return queue.scheduleAsync(newJob(job)).thenAccept(BelfryDriver::checkCreated);
  }

  @Override
  public void scheduleAndWait(Job job) {
    checkCreated(queue.schedule(newJob(job)));
  }

  @Override
  public CompletableFuture<?> cancel(Job job) {
    return queue
        .cancelAsync(job.id())
        .thenAccept(was -> checkState(was == CancelOutcome.CANCELLED, "a cancel gave %s", was));
  }

  @Override
  public Receiver receiver(int maxJobs) {
    return new Receiver() {
      private List<Delivery<byte[]>> held = List.of();

      @Override
      public List<Job> receive() throws InterruptedException {
        held = queue.receive(maxJobs, LONG_POLL);
        return held.stream().map(delivery -> Job.of(delivery.payload())).toList();
      }

      @Override
      public void ack() {
        List<CompletableFuture<Boolean>> acks = held.stream().map(Delivery::ackAsync).toList();
        // Answers come in order, so waiting for the last one first saves wake-ups.
        for (int i = acks.size() - 1; i >= 0; i--) {
          checkState(acks.get(i).join(), "a receipt was stale");
        }
      }
    };
  }

  @Override
  public long unfinished() {
    QueueStatus status = queue.status().orElseThrow();
    return status.scheduled() + status.ready() + status.leased() + status.dead();
  }

  private static NewJob<byte[]> newJob(Job job) {
    return NewJob.of(job.id(), job.payload()).withDueTime(Instant.ofEpochMilli(job.dueTimeMs()));
  }

  private static void checkCreated(ScheduleResult result) {
    checkState(result.outcome() == ScheduleOutcome.CREATED, "a new job gave %s", result.outcome());
  }
}
