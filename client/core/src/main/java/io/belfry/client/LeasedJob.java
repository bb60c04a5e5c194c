package io.belfry.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A delivery, which follows its lease by this machine's monotonic clock. Safe for any thread. */
final class LeasedJob<T> extends FetchedJob<T> implements Delivery<T>, ReceiptCalls {
  final long receivedNanos;

  /** How much of the lease was left when the job arrived. */
  final long firstLeaseNanos;

  /** Whether a worker's extension is on its way. Loop only. */
  boolean renewing;

  private final String receipt;
  private final long fence;
  private volatile Instant leaseEndTime;
  private volatile long leaseEndNanos;
  private volatile boolean stale;

  /** The holder's latest ack or nack. */
  private volatile @Nullable CompletableFuture<Boolean> settlement;

  private volatile @Nullable RefusedException refusedNack;

  LeasedJob(
      QueueRef<T> queue, io.belfry.v1.Delivery delivery, long receivedNanos, long answerTimeMs) {
    super(queue, delivery.getJob());
    Instant end = Times.fromWire(delivery.getLeaseEndTime());
    this.receipt = delivery.getReceipt();
    this.fence = delivery.getFence();
    this.receivedNanos = receivedNanos;
    this.firstLeaseNanos = MILLISECONDS.toNanos(end.toEpochMilli() - answerTimeMs);
    this.leaseEndTime = end;
    this.leaseEndNanos = receivedNanos + firstLeaseNanos;
  }

  /** Hands back jobs that the application will never see. */
  static CompletableFuture<Void> releaseAll(Collection<? extends LeasedJob<?>> jobs) {
    return CompletableFuture.allOf(
        jobs.stream().map(job -> job.settleOwn(RELEASES)).toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public String receipt() {
    return receipt;
  }

  @Override
  public long fence() {
    return fence;
  }

  @Override
  public Instant leaseEndTime() {
    return leaseEndTime;
  }

  @Override
  public boolean isLeaseLost() {
    CompletableFuture<Boolean> settled = settlement();
    if (settled != null && settled.isDone() && !settled.isCompletedExceptionally()) {
      return !settled.join();
    }
    return stale || leaseLeftNanos(System.nanoTime()) <= 0;
  }

  @Override
  public QueueRef<?> queueRef() {
    return queue;
  }

  @Override
  public String orderKey() {
    return id();
  }

  @Override
  public CompletableFuture<Boolean> settle(BatchKind<String, Boolean> kind) {
    CompletableFuture<Boolean> call = ReceiptCalls.super.settle(kind);
    if (settlement() == null) {
      settlement = call;
    }
    return call;
  }

  @Override
  public void onNackRefused(RefusedException refusal) {
    refusedNack = refusal;
  }

  @Override
  public CompletableFuture<Optional<Instant>> prolong(Duration lease) {
    long sentNanos = System.nanoTime();
    return follow(ReceiptCalls.super.prolong(lease), sentNanos, lease);
  }

  /** Acks or nacks for a worker, without waiting for room. */
  CompletableFuture<Boolean> settleOwn(BatchKind<String, Boolean> kind) {
    return queue.connection().submitOwn(op(kind, Op.Scope.id(id())));
  }

  /** Extends for a worker, without waiting for room or for other calls on the id. */
  CompletableFuture<Optional<Instant>> renew(Duration lease) {
    long sentNanos = System.nanoTime();
    return follow(
        queue.connection().submitOwn(op(new BatchKind.Extends(lease), Op.Scope.NONE)),
        sentNanos,
        lease);
  }

  /** The holder's own ack or nack, unless it has made none or that failed. */
  @Nullable CompletableFuture<Boolean> settlement() {
    CompletableFuture<Boolean> call = settlement;
    return call == null || call.isCompletedExceptionally() ? null : call;
  }

  /**
   * The holder's own ack or nack, even a failed one: a worker must not ack what it tried to nack.
   */
  @Nullable CompletableFuture<Boolean> settlementAttempt() {
    return settlement;
  }

  /** Why the holder could not even send its nack or release, unless it has sent another verdict. */
  @Nullable RefusedException refusedNack() {
    return settlement == null ? refusedNack : null;
  }

  boolean isStale() {
    return stale;
  }

  long leaseLeftNanos(long nowNanos) {
    return leaseEndNanos - nowNanos;
  }

  private CompletableFuture<Optional<Instant>> follow(
      CompletableFuture<Optional<Instant>> extension, long sentNanos, Duration lease) {
    return extension.thenApply(
        end -> {
          if (end.isPresent()) {
            leaseEndTime = end.get();
            // The cluster counted from some moment after this one, so we err on the early side.
            leaseEndNanos = sentNanos + lease.toNanos();
          } else {
            stale = true;
          }
          return end;
        });
  }
}
