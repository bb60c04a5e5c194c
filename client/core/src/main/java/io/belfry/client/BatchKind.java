package io.belfry.client;

import io.belfry.v1.AckRequest;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiptOutcome;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.SchedulerGrpc;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A kind of call whose items can share a request: those of equal kinds on the same queue do.
 *
 * @param <I> what each caller adds to the request
 * @param <R> what each caller gets of the answer
 */
sealed interface BatchKind<I, R> {
  Schedules SCHEDULES = new Schedules();
  Cancels CANCELS = new Cancels();
  Acks ACKS = new Acks();

  /** Sends the items, and gives a result for each in the same order. Loop only. */
  CompletableFuture<List<R>> send(
      Transport transport, String queue, List<I> items, long deadlineNanos);

  /** Schedules, which the cluster applies in the order of the batch. */
  record Schedules() implements BatchKind<ScheduleRequest, ScheduleResult> {
    @Override
    public CompletableFuture<List<ScheduleResult>> send(
        Transport transport, String queue, List<ScheduleRequest> jobs, long deadlineNanos) {
      if (jobs.size() == 1) {
        return transport
            .write(
                SchedulerGrpc.getScheduleMethod(),
                id -> jobs.get(0).toBuilder().setRequestId(id).build(),
                deadlineNanos)
            .thenApply(response -> List.of(Results.of(response)));
      }
      return transport
          .write(
              SchedulerGrpc.getScheduleBatchMethod(),
              id -> ScheduleBatchRequest.newBuilder().addAllJobs(jobs).setRequestId(id).build(),
              deadlineNanos)
          .thenApply(response -> response.getResultsList().stream().map(Results::of).toList());
    }
  }

  /** Cancels by id. */
  record Cancels() implements BatchKind<String, CancelOutcome> {
    @Override
    public CompletableFuture<List<CancelOutcome>> send(
        Transport transport, String queue, List<String> ids, long deadlineNanos) {
      return transport
          .write(
              SchedulerGrpc.getCancelMethod(),
              id ->
                  CancelRequest.newBuilder()
                      .setQueue(queue)
                      .addAllIds(ids)
                      .setRequestId(id)
                      .build(),
              deadlineNanos)
          .thenApply(
              response ->
                  response.getResultsList().stream()
                      .map(result -> Results.of(result.getOutcome()))
                      .toList());
    }
  }

  /** Acks, each of which took effect or was stale. */
  record Acks() implements BatchKind<String, Boolean> {
    @Override
    public CompletableFuture<List<Boolean>> send(
        Transport transport, String queue, List<String> receipts, long deadlineNanos) {
      return transport
          .write(
              SchedulerGrpc.getAckMethod(),
              id -> AckRequest.newBuilder().addAllReceipts(receipts).setRequestId(id).build(),
              deadlineNanos)
          .thenApply(response -> tookEffect(response.getOutcomesList()));
    }
  }

  /** Nacks that agree in everything but their receipts. */
  record Nacks(NackRequest template) implements BatchKind<String, Boolean> {
    @Override
    public CompletableFuture<List<Boolean>> send(
        Transport transport, String queue, List<String> receipts, long deadlineNanos) {
      return transport
          .write(
              SchedulerGrpc.getNackMethod(),
              id -> template.toBuilder().addAllReceipts(receipts).setRequestId(id).build(),
              deadlineNanos)
          .thenApply(response -> tookEffect(response.getOutcomesList()));
    }
  }

  /** Extensions by the same time. Each gives the lease's new end, or nothing if it was stale. */
  record Extends(Duration lease) implements BatchKind<String, Optional<Instant>> {
    @Override
    public CompletableFuture<List<Optional<Instant>>> send(
        Transport transport, String queue, List<String> receipts, long deadlineNanos) {
      return transport
          .write(
              SchedulerGrpc.getExtendMethod(),
              id ->
                  ExtendRequest.newBuilder()
                      .addAllReceipts(receipts)
                      .setLease(Times.toWire(lease))
                      .setRequestId(id)
                      .build(),
              deadlineNanos)
          .thenApply(
              response -> {
                Optional<Instant> end = Optional.of(Times.fromWire(response.getLeaseEndTime()));
                return tookEffect(response.getOutcomesList()).stream()
                    .map(held -> held ? end : Optional.<Instant>empty())
                    .toList();
              });
    }
  }

  private static List<Boolean> tookEffect(List<ReceiptOutcome> outcomes) {
    return outcomes.stream().map(outcome -> outcome == ReceiptOutcome.RECEIPT_OUTCOME_OK).toList();
  }
}
