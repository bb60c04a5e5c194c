package io.belfry.node.dispatch;

import io.belfry.node.store.QueueTable;
import io.belfry.node.store.StoredQueue;
import java.util.Optional;

/** What a read looks at. */
sealed interface Scope {
  static Scope all() {
    return new Page("", Integer.MAX_VALUE);
  }

  /** The name of its queue, unless it may have several. */
  Optional<String> onlyQueue();

  /** Those of its queues that exist. */
  default Iterable<StoredQueue> queues(QueueTable table) {
    return onlyQueue().map(table::find).stream().toList();
  }

  /** Whether it takes in a job of one of its queues. */
  default boolean covers(String jobId) {
    return true;
  }

  record OneJob(String queue, String id) implements Scope {
    @Override
    public Optional<String> onlyQueue() {
      return Optional.of(queue);
    }

    @Override
    public boolean covers(String jobId) {
      return jobId.equals(id);
    }
  }

  record OneQueue(String name) implements Scope {
    @Override
    public Optional<String> onlyQueue() {
      return Optional.of(name);
    }
  }

  record Page(String after, int limit) implements Scope {
    @Override
    public Optional<String> onlyQueue() {
      return Optional.empty();
    }

    @Override
    public Iterable<StoredQueue> queues(QueueTable table) {
      return table.page(after, limit);
    }
  }
}
