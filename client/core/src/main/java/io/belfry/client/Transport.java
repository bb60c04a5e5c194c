package io.belfry.client;

import io.belfry.client.RefusedException.Reason;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.MethodDescriptor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts the calls of one client. Loop only. */
final class Transport {
  private final Loop loop;
  private final Router router;
  private final String requestIdPrefix = UUID.randomUUID() + "-";
  private final Set<Rpc<?, ?>> reads = new HashSet<>();
  private long requests;
  private boolean closing;

  Transport(Loop loop, Router router) {
    this.loop = loop;
    this.router = router;
  }

  String newRequestId() {
    return requestIdPrefix + Long.toString(requests++, Character.MAX_RADIX);
  }

  /** Makes a write from a new request id, which all its attempts share. */
  <Q, R> CompletableFuture<R> write(
      MethodDescriptor<Q, R> method, Function<String, Q> withRequestId, long deadlineNanos) {
    Q request = withRequestId.apply(newRequestId());
    Rpc<Q, R> rpc =
        new Rpc<>(loop, router, method, () -> request, /* write= */ true, 0, deadlineNanos);
    rpc.attempt();
    return rpc.result;
  }

  <Q, R> CompletableFuture<R> read(MethodDescriptor<Q, R> method, Q request, long deadlineNanos) {
    if (closing) {
      return CompletableFuture.failedFuture(Failures.closed());
    }
    Rpc<Q, R> rpc =
        new Rpc<>(loop, router, method, () -> request, /* write= */ false, 0, deadlineNanos);
    reads.add(rpc);
    Failures.onEnd(rpc.result, (response, failure) -> reads.remove(rpc));
    rpc.attempt();
    return rpc.result;
  }

  Rpc<ReceiveRequest, ReceiveResponse> receive(
      Supplier<ReceiveRequest> request, long waitNanos, long timeoutNanos) {
    long deadlineNanos = System.nanoTime() + waitNanos + timeoutNanos;
    Rpc<ReceiveRequest, ReceiveResponse> rpc =
        new Rpc<>(
            loop,
            router,
            SchedulerGrpc.getReceiveMethod(),
            request,
            /* write= */ true,
            waitNanos,
            deadlineNanos);
    rpc.attempt();
    return rpc;
  }

  /** Refuses all reads from now on: none is worth holding up a close for. */
  void stopReads() {
    closing = true;
    List.copyOf(reads).forEach(rpc -> rpc.fail(Reason.CLOSED, Failures.CLOSED));
  }
}
