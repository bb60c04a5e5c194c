package io.belfry.node.api;

import io.belfry.node.dispatch.Queues;
import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reply;
import io.belfry.node.model.UpdateQueue;
import io.belfry.node.raft.Consensus;
import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.Queue;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.UpdateQueueRequest;
import io.belfry.v1.UpdateQueueResponse;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Checks and translates the calls that change and delete queues. Any thread may call it. */
final class QueueCalls {
  private final Consensus consensus;
  private final Queues queues;

  QueueCalls(Consensus consensus, Queues queues) {
    this.consensus = consensus;
    this.queues = queues;
  }

  Plan<UpdateQueueResponse> updateQueue(UpdateQueueRequest request) {
    String name = Fields.name("name", request.getName());
    Policy change = change(request.getSettings());
    Write write = new Write(consensus, name, request.getRequestId(), request);
    return write.plan(() -> queues.getQueue(name).thenCompose(now -> update(write, change, now)));
  }

  Plan<DeleteQueueResponse> deleteQueue(DeleteQueueRequest request) {
    String name = Fields.name("name", request.getName());
    Write write = new Write(consensus, name, request.getRequestId(), request);
    DeleteQueue delete = DeleteQueue.newBuilder().setForce(request.getForce()).build();
    return write.plan(() -> write.command().setDeleteQueue(delete), Reply::getDeleteQueue);
  }

  private static CompletableFuture<UpdateQueueResponse> update(
      Write write, Policy change, Optional<Queue> current) {
    Queue queue = current.orElse(Queue.getDefaultInstance());
    UpdateQueue.Builder update =
        UpdateQueue.newBuilder()
            .setChange(change)
            .setReady(queue.getReady())
            .setLagMs(Times.durationMs("lag", queue.getLag()));
    return write.propose(write.command().setUpdateQueue(update), Reply::getUpdateQueue);
  }

  private static Policy change(QueueSettings settings) {
    Policy.Builder change = Policy.newBuilder();
    if (settings.hasLease()) {
      change.setLeaseMs(Times.Range.LEASE.toMs("settings.lease", settings.getLease()));
    }
    if (settings.hasMaxAttempts()) {
      change.setMaxAttempts(settings.getMaxAttempts());
    }
    if (settings.hasMinBackoff()) {
      change.setMinBackoffMs(
          Times.Range.PERIOD.toMs("settings.min_backoff", settings.getMinBackoff()));
    }
    if (settings.hasMaxBackoff()) {
      change.setMaxBackoffMs(
          Times.Range.PERIOD.toMs("settings.max_backoff", settings.getMaxBackoff()));
    }
    if (settings.hasRetention()) {
      change.setRetentionMs(Times.Range.PERIOD.toMs("settings.retention", settings.getRetention()));
    }
    if (settings.hasPaused()) {
      change.setPaused(settings.getPaused());
    }
    if (settings.hasMaxRate()) {
      double rate = settings.getMaxRate();
      if (!Double.isFinite(rate) || rate < 0) {
        throw Failure.invalid(
            "settings.max_rate is " + rate + "; it takes a finite number, 0 or more");
      }
      change.setMaxRate(Math.abs(rate)); // Minus zero is zero too.
    }
    if (settings.hasMaxLeased()) {
      change.setMaxLeased(settings.getMaxLeased());
    }
    return change.build();
  }
}
