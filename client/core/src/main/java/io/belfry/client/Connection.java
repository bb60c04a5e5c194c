package io.belfry.client;

import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The machinery of one client, wired together. Any thread may call its methods. */
final class Connection {
  final Loop loop = new Loop();
  final Callbacks callbacks;
  final Transport transport;
  final Gate gate = new Gate();
  final long timeoutNanos;

  /** The receives that are under way. Loop only. */
  final Set<Poll<?>> polls = new HashSet<>();

  private final Router router;
  private final Outbox outbox;
  private final Room room;

  /** Apart from the rest, so that a flood of schedules cannot keep consumers from acking. */
  private final Room leaseRoom;

  private boolean closing;

  Connection(
      List<String> servers,
      Credentials credentials,
      Duration timeout,
      int maxPendingCalls,
      long maxPendingBytes) {
    timeoutNanos = timeout.toNanos();
    room = new Room(maxPendingCalls, maxPendingBytes);
    leaseRoom = new Room(maxPendingCalls, maxPendingBytes);
    callbacks = new Callbacks(loop, room);
    router = new Router(servers, credentials, loop, callbacks.pool());
    transport = new Transport(loop, router);
    outbox = new Outbox(loop, router, transport, gate, timeoutNanos);
    loop.execute(router::start);
  }

  /**
   * Makes a call, after waiting for room if need be. The loop completes the future, so it must not
   * reach the application other than through {@link #async}.
   */
  <R> CompletableFuture<R> submit(Op<R> op) {
    return submit(op, room);
  }

  <R> CompletableFuture<R> submitOnLease(Op<R> op) {
    return submit(op, leaseRoom);
  }

  /**
   * Makes a call of the client's own, which never waits: the leases it holds bound their number.
   */
  <R> CompletableFuture<R> submitOwn(Op<R> op) {
    if (!gate.enterBehind()) {
      return CompletableFuture.failedFuture(Failures.closed());
    }
    outbox.submit(op);
    return op.result;
  }

  private <R> CompletableFuture<R> submit(Op<R> op, Room from) {
    from.take(op.bytes, timeoutNanos);
    if (!gate.enter()) {
      from.free(op.bytes);
      throw Failures.closed();
    }
    op.room = from;
    outbox.submit(op);
    return op.result;
  }

  /** Makes a call for an asynchronous method, which reports even a refusal through its future. */
  <R> CompletableFuture<R> async(Supplier<CompletableFuture<R>> call) {
    try {
      return callbacks.expose(call.get());
    } catch (RefusedException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Runs a blocking method of many steps for its asynchronous twin. */
  <R> CompletableFuture<R> inBackground(Supplier<R> steps) {
    try {
      return callbacks.expose(CompletableFuture.supplyAsync(steps, callbacks.pool()));
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(Failures.closed());
    }
  }

  <Q, R> CompletableFuture<R> read(
      String queue, Op.Scope scope, MethodDescriptor<Q, R> method, Q request) {
    return submit(
        new Op.Single<>(queue, scope, 0, deadline -> transport.read(method, request, deadline)));
  }

  <Q, R> CompletableFuture<R> write(
      String queue,
      Op.Scope scope,
      int bytes,
      MethodDescriptor<Q, R> method,
      Function<String, Q> withRequestId) {
    return submit(
        new Op.Single<>(
            queue, scope, bytes, deadline -> transport.write(method, withRequestId, deadline)));
  }

  /** Loop only. */
  boolean isClosing() {
    return closing;
  }

  /** Refuses new calls, waits for the writes under way, and ends the threads. */
  void close() {
    CompletableFuture<Boolean> drained = gate.close();
    loop.execute(
        () -> {
          closing = true;
          transport.stopReads();
          List.copyOf(polls).forEach(Poll::abandon);
        });
    drained.join();
    CompletableFuture.runAsync(
            () -> {
              router.close();
              callbacks.flush();
            },
            loop)
        .join();
    loop.close();
    callbacks.close();
  }
}
