package io.belfry.node.engine;

import io.belfry.node.model.DeleteQueue;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Reply;
import io.belfry.node.model.UpdateQueue;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.DeleteQueueResponse;
import io.belfry.v1.UpdateQueueResponse;
import org.jspecify.annotations.Nullable;

/** Creates, changes, sweeps and deletes queues. */
final class QueueAdmin {
  private static final Policy DEFAULTS =
      Policy.newBuilder()
          .setLeaseMs(30_000)
          .setMaxAttempts(20)
          .setMinBackoffMs(1_000)
          .setMaxBackoffMs(3_600_000)
          .setRetentionMs(3_600_000)
          .setPaused(false)
          .setMaxRate(0)
          .setMaxLeased(0)
          .build();

  private final Store store;
  private final ChangeListener listener;

  QueueAdmin(Store store, ChangeListener listener) {
    this.store = store;
    this.listener = listener;
  }

  /** Null if the queue does not exist and there is no room for it. */
  @Nullable StoredQueue findOrCreate(String name) {
    StoredQueue queue = store.queues().find(name);
    if (queue == null && store.queues().size() < Limits.MAX_QUEUES) {
      return store.queues().create(name, DEFAULTS);
    }
    return queue;
  }

  Reply update(String name, UpdateQueue command) {
    StoredQueue existing = store.queues().find(name);
    Policy policy =
        (existing == null ? DEFAULTS : existing.policy())
            .toBuilder().mergeFrom(command.getChange()).build();
    // Lowering only the cap is fine, since that does just what it says.
    if (command.getChange().hasMinBackoffMs()
        && policy.getMinBackoffMs() > policy.getMaxBackoffMs()) {
      return Refusals.invalid(
          "settings.min_backoff is "
              + policy.getMinBackoffMs()
              + " ms; the limit is the queue's max_backoff, "
              + policy.getMaxBackoffMs()
              + " ms");
    }
    StoredQueue queue = findOrCreate(name);
    if (queue == null) {
      return Refusals.tooManyQueues();
    }
    store.queues().setPolicy(queue, policy);
    listener.queueChanged(queue);
    return Reply.newBuilder()
        .setUpdateQueue(
            UpdateQueueResponse.newBuilder()
                .setQueue(Views.queue(queue, command.getReady(), command.getLagMs())))
        .build();
  }

  Reply delete(@Nullable StoredQueue queue, DeleteQueue command) {
    long unfinished = queue == null ? 0 : queue.unfinished();
    if (unfinished > 0 && !command.getForce()) {
      return Refusals.wrongState(
          "the queue has unfinished jobs (" + unfinished + "); set force to delete them with it");
    }
    if (queue != null) {
      store.queues().delete(queue);
      listener.queueDeleted(queue);
    }
    return Reply.newBuilder()
        .setDeleteQueue(DeleteQueueResponse.newBuilder().setDeletedJobs(unfinished))
        .build();
  }

  Reply sweep(@Nullable StoredQueue queue, Moment time) {
    if (queue != null) {
      store.finished().sweep(queue, time.nowMs());
      listener.queueChanged(queue);
    }
    return Reply.getDefaultInstance();
  }
}
