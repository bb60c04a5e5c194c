package io.belfry.node.dispatch;

import io.belfry.node.model.Command;
import io.belfry.node.model.Deliveries;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Leased;
import io.belfry.node.model.Nack;
import io.belfry.node.raft.Consensus;
import io.belfry.v1.Delivery;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The consumer behind a poll. It is answered outside the lock, and may have hung up by then. */
final class Caller implements PollReply {
  final CompletableFuture<EncodedDeliveries> response = new CompletableFuture<>();

  private final Poll poll;
  private final Consensus consensus;
  private final Executor outsideLock;
  private final DeliveryMetrics metrics;

  Caller(Poll poll, Consensus consensus, Executor outsideLock, DeliveryMetrics metrics) {
    this.poll = poll;
    this.consensus = consensus;
    this.outsideLock = outsideLock;
    this.metrics = metrics;
  }

  @Override
  public void deliver(Leased leased) {
    outsideLock.execute(
        () -> {
          if (response.complete(leased.getResponse())) {
            metrics.delivered(leased);
          } else if (poll.requestId().isEmpty()) {
            // With a request id, a repeat may be on its way to claim these leases.
            release(leased);
          }
        });
  }

  @Override
  public void empty() {
    // A deposed leader would not know of the jobs that its successor has accepted.
    outsideLock.execute(
        () ->
            Dispatch.whenDone(
                consensus.readBarrier(),
                confirmed -> response.complete(EncodedDeliveries.getDefaultInstance()),
                response::completeExceptionally));
  }

  @Override
  public void fail(Throwable cause) {
    outsideLock.execute(() -> response.completeExceptionally(cause));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If it fails, the leases run out instead.
  private void release(Leased leased) {
    Nack.Builder release = Nack.newBuilder().setRelease(true);
    for (Delivery delivery : Deliveries.decode(leased.getResponse())) {
      release.addClaimsBuilder().setId(delivery.getJob().getId()).setFence(delivery.getFence());
    }
    consensus.propose(Command.newBuilder().setQueue(poll.queue()).setNack(release).build());
  }
}
