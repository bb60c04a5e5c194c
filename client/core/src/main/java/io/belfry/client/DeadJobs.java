package io.belfry.client;

import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.GetJobRequest;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;

/** What can be done with dead jobs. The contract has no call for either, so each takes a few. */
enum DeadJobs {
  RETRY {
    @Override
    CompletableFuture<Boolean> send(
        Transport transport, String queue, String id, long deadlineNanos) {
      RescheduleRequest.Builder request =
          RescheduleRequest.newBuilder()
              .setQueue(queue)
              .setId(id)
              .setDelay(Times.toWire(Duration.ZERO));
      return transport
          .write(
              SchedulerGrpc.getRescheduleMethod(),
              requestId -> request.setRequestId(requestId).build(),
              deadlineNanos)
          .thenApply(moved -> true);
    }
  },

  DROP {
    @Override
    CompletableFuture<Boolean> send(
        Transport transport, String queue, String id, long deadlineNanos) {
      return BatchKind.CANCELS
          .send(transport, queue, List.of(id), deadlineNanos)
          .thenApply(outcomes -> wasCancelled(outcomes.get(0)));
    }
  };

  /** Each look-up brings a payload of up to 1 MiB with it. */
  private static final int CALLS_AT_ONCE = 64;

  /** Acts on a job that was just seen dead. Loop only. */
  abstract CompletableFuture<Boolean> send(
      Transport transport, String queue, String id, long deadlineNanos);

  /**
   * Looks the job up first, so that a mistaken id does not fire or cancel a job that is waiting.
   */
  CompletableFuture<Boolean> one(QueueRef<?> queue, String id) {
    Transport transport = queue.connection().transport;
    GetJobRequest get =
        GetJobRequest.newBuilder().setQueue(queue.name()).setId(Checks.name("id", id)).build();
    return submit(
        queue,
        id,
        deadline ->
            transport
                .read(SchedulerGrpc.getGetJobMethod(), get, deadline)
                .thenCompose(
                    found ->
                        Results.of(found.getJob().getState()) == JobState.DEAD
                            ? send(transport, queue.name(), id, deadline)
                            : CompletableFuture.completedFuture(false)));
  }

  long all(QueueRef<?> queue, JobQueue<?> view) {
    // Jobs that die meanwhile, perhaps again, join the end of the listing. Without a limit it
    // might never end.
    long limit = view.status().map(QueueStatus::dead).orElse(0L);
    Iterator<JobInfo> dead = view.listDead().limit(limit).iterator();
    List<CompletableFuture<Boolean>> calls = new ArrayList<>();
    long count = 0;
    try {
      while (dead.hasNext()) {
        // A page is old by the time its last job is reached, and the id may have a live job by
        // then.
        calls.add(one(queue, dead.next().id()));
        if (calls.size() == CALLS_AT_ONCE || !dead.hasNext()) {
          for (CompletableFuture<Boolean> call : calls) {
            count += Failures.await(call) ? 1 : 0;
          }
          calls.clear();
        }
      }
    } catch (BelfryException e) {
      throw calls.isEmpty() && count == 0 ? e : Failures.stoppedAfter(count, e);
    }
    return count;
  }

  private static CompletableFuture<Boolean> submit(
      QueueRef<?> queue, String id, LongFunction<CompletableFuture<Boolean>> start) {
    CompletableFuture<Boolean> call =
        queue.connection().submit(new Op.Single<>(queue.name(), Op.Scope.id(id), 0, start));
    return Failures.orIfRefused(call, false, Reason.NOT_FOUND, Reason.WRONG_STATE);
  }

  private static boolean wasCancelled(CancelOutcome outcome) {
    return outcome == CancelOutcome.CANCELLED || outcome == CancelOutcome.CANCELLED_AFTER_DELIVERY;
  }
}
