package io.belfry.client;

import io.belfry.v1.NackRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The calls of a {@link Lease}, for a delivery and for a bare receipt alike. */
interface ReceiptCalls extends Lease {
  /** The cluster keeps 4 KiB of an error, and this many characters are never less. */
  int MAX_ERROR_CHARS = 4 << 10;

  BatchKind.Nacks RELEASES = new BatchKind.Nacks(NackRequest.newBuilder().setRelease(true).build());

  QueueRef<?> queueRef();

  /** What these calls are kept in order under. */
  String orderKey();

  /** Acks or nacks for the application. */
  default CompletableFuture<Boolean> settle(BatchKind<String, Boolean> kind) {
    return queueRef().connection().submitOnLease(op(kind, Op.Scope.id(orderKey())));
  }

  /** Extends for the application. */
  default CompletableFuture<Optional<Instant>> prolong(Duration lease) {
    return queueRef()
        .connection()
        .submitOnLease(op(new BatchKind.Extends(lease), Op.Scope.id(orderKey())));
  }

  default <R> Op<R> op(BatchKind<String, R> kind, Op.Scope scope) {
    return new Op.Item<>(queueRef().name(), scope, receipt().length() + 4, kind, receipt());
  }

  static NackRequest.Builder failure(String error) {
    return NackRequest.newBuilder()
        .setError(error.length() > MAX_ERROR_CHARS ? error.substring(0, MAX_ERROR_CHARS) : error);
  }

  /** Notes a nack or release that was refused before it became a call. */
  default void onNackRefused(RefusedException refusal) {}

  private CompletableFuture<Boolean> handBack(Supplier<NackRequest.Builder> nack) {
    try {
      return settle(new BatchKind.Nacks(nack.get().build()));
    } catch (RefusedException e) {
      onNackRefused(e);
      throw e;
    }
  }

  private CompletableFuture<Boolean> sendNack(NackRequest.Builder nack) {
    return handBack(() -> nack);
  }

  private CompletableFuture<Boolean> sendNack(NackRequest.Builder nack, Duration delay) {
    return handBack(() -> nack.setDelay(Checks.delay("delay", delay)));
  }

  private CompletableFuture<Boolean> sendExtend(Duration lease) {
    return prolong(Checks.lease(lease)).thenApply(Optional::isPresent);
  }

  private CompletableFuture<Boolean> async(Supplier<CompletableFuture<Boolean>> call) {
    return queueRef().connection().async(call);
  }

  @Override
  default boolean ack() {
    return Failures.await(settle(BatchKind.ACKS));
  }

  @Override
  default CompletableFuture<Boolean> ackAsync() {
    return async(() -> settle(BatchKind.ACKS));
  }

  @Override
  default boolean nack(String error) {
    return Failures.await(sendNack(failure(error)));
  }

  @Override
  default boolean nack(String error, Duration retryDelay) {
    return Failures.await(sendNack(failure(error), retryDelay));
  }

  @Override
  default CompletableFuture<Boolean> nackAsync(String error) {
    return async(() -> sendNack(failure(error)));
  }

  @Override
  default CompletableFuture<Boolean> nackAsync(String error, Duration retryDelay) {
    return async(() -> sendNack(failure(error), retryDelay));
  }

  @Override
  default boolean giveUp(String error) {
    return Failures.await(sendNack(failure(error).setDead(true)));
  }

  @Override
  default CompletableFuture<Boolean> giveUpAsync(String error) {
    return async(() -> sendNack(failure(error).setDead(true)));
  }

  @Override
  default boolean release() {
    return Failures.await(sendNack(RELEASES.template().toBuilder()));
  }

  @Override
  default boolean release(Duration delay) {
    return Failures.await(sendNack(RELEASES.template().toBuilder(), delay));
  }

  @Override
  default CompletableFuture<Boolean> releaseAsync() {
    return async(() -> sendNack(RELEASES.template().toBuilder()));
  }

  @Override
  default CompletableFuture<Boolean> releaseAsync(Duration delay) {
    return async(() -> sendNack(RELEASES.template().toBuilder(), delay));
  }

  @Override
  default boolean extend(Duration lease) {
    return Failures.await(sendExtend(lease));
  }

  @Override
  default CompletableFuture<Boolean> extendAsync(Duration lease) {
    return async(() -> sendExtend(lease));
  }

  /** A lease that is known only by its receipt. */
  record Bare(QueueRef<?> queueRef, String receipt) implements ReceiptCalls {
    private static final int MAX_RECEIPT_CHARS = 2_048;

    public Bare {
      Checks.atMost("receipt", receipt.length(), MAX_RECEIPT_CHARS, "characters");
      if (receipt.isEmpty() || !receipt.chars().allMatch(c -> c > ' ' && c < 0x7f)) {
        throw Failures.invalid("receipt is malformed");
      }
    }

    @Override
    public String orderKey() {
      return receipt;
    }

    @Override
    public String toString() {
      return "Lease[queue=" + queueRef.name() + "]";
    }
  }
}
