package io.belfry.client;

import static java.util.Objects.requireNonNull;

import io.belfry.client.Op.Scope;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.SchedulerGrpc;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The ways to cancel jobs: one id, several at once, and a prefix in as many steps as it takes. */
final class Cancellations {
  private Cancellations() {}

  static CompletableFuture<CancelOutcome> one(QueueRef<?> queue, String id) {
    Checks.name("id", id);
    return queue
        .connection()
        .submit(new Op.Item<>(queue.name(), Scope.id(id), id.length(), BatchKind.CANCELS, id));
  }

  static CompletableFuture<Map<String, CancelOutcome>> all(
      QueueRef<?> queue, Collection<String> ids) {
    List<String> distinct = ids.stream().map(id -> Checks.name("id", id)).distinct().toList();
    if (distinct.isEmpty()) {
      return CompletableFuture.completedFuture(Map.of());
    }
    Checks.atMost("the batch", distinct.size(), Checks.MAX_BATCH, "ids");
    CancelRequest request =
        CancelRequest.newBuilder().setQueue(queue.name()).addAllIds(distinct).build();
    return queue
        .connection()
        .write(
            queue.name(),
            Scope.ids(distinct),
            request.getSerializedSize(),
            SchedulerGrpc.getCancelMethod(),
            withRequestId(request))
        .thenApply(
            response -> {
              Map<String, CancelOutcome> outcomes = new LinkedHashMap<>();
              report(response, outcomes::put);
              return Collections.unmodifiableMap(outcomes);
            });
  }

  /** All steps are one call in the queue's order, so no step cancels a job scheduled after it. */
  static CompletableFuture<Map<String, CancelOutcome>> prefix(QueueRef<?> queue, String prefix) {
    CancelRequest request = byPrefix(queue, prefix);
    return queue
        .connection()
        .submit(
            new Op.Single<Map<String, CancelOutcome>>(
                queue.name(),
                Scope.prefix(prefix),
                0,
                deadline -> {
                  CompletableFuture<Map<String, CancelOutcome>> result = new CompletableFuture<>();
                  step(queue.connection(), request, deadline, new LinkedHashMap<>(), result);
                  return result;
                }));
  }

  private static void step(
      Connection connection,
      CancelRequest request,
      long deadlineNanos,
      Map<String, CancelOutcome> outcomes,
      CompletableFuture<Map<String, CancelOutcome>> result) {
    Failures.onEnd(
        connection.transport.write(
            SchedulerGrpc.getCancelMethod(), withRequestId(request), deadlineNanos),
        (response, failure) -> {
          if (failure != null) {
            result.completeExceptionally(Failures.partway(outcomes.size(), failure));
            return;
          }
          report(response, outcomes::put);
          if (response.getMore()) {
            step(
                connection, request, System.nanoTime() + connection.timeoutNanos, outcomes, result);
          } else {
            result.complete(Collections.unmodifiableMap(outcomes));
          }
        });
  }

  static long prefixInSteps(
      QueueRef<?> queue, String prefix, BiConsumer<String, CancelOutcome> cancelled) {
    CancelRequest request = byPrefix(queue, prefix);
    requireNonNull(cancelled, "cancelled");
    long count = 0;
    CancelResponse response;
    do {
      try {
        response =
            Failures.await(
                queue
                    .connection()
                    .write(
                        queue.name(),
                        Scope.prefix(prefix),
                        0,
                        SchedulerGrpc.getCancelMethod(),
                        withRequestId(request)));
      } catch (BelfryException e) {
        throw Failures.forCaller(Failures.partway(count, e));
      }
      count += response.getResultsCount();
      report(response, cancelled);
    } while (response.getMore());
    return count;
  }

  private static CancelRequest byPrefix(QueueRef<?> queue, String prefix) {
    return CancelRequest.newBuilder()
        .setQueue(queue.name())
        .setIdPrefix(Checks.name("prefix", prefix))
        .build();
  }

  private static Function<String, CancelRequest> withRequestId(CancelRequest request) {
    return requestId -> request.toBuilder().setRequestId(requestId).build();
  }

  private static void report(CancelResponse response, BiConsumer<String, CancelOutcome> to) {
    response
        .getResultsList()
        .forEach(result -> to.accept(result.getId(), Results.of(result.getOutcome())));
  }
}
