package io.belfry.node.engine;

import io.belfry.node.model.JobRecord;
import io.belfry.node.store.StoredQueue;
import org.jspecify.annotations.Nullable;

/** Hears of each change as the engine makes it. It must not change the store. */
public interface ChangeListener {
  /** For an engine that feeds no timers. */
  ChangeListener NONE =
      new ChangeListener() {
        @Override
        public void jobChanged(
            StoredQueue queue, @Nullable JobRecord before, @Nullable JobRecord after) {}

        @Override
        public void happened(JobEvent event) {}

        @Override
        public void queueChanged(StoredQueue queue) {}

        @Override
        public void queueDeleted(StoredQueue queue) {}
      };

  /** A job was created (no {@code before}), changed, or finished (no {@code after}). */
  void jobChanged(StoredQueue queue, @Nullable JobRecord before, @Nullable JobRecord after);

  /** Names what a change to a job amounts to, if it is one that is counted. */
  void happened(JobEvent event);

  /** A queue's settings changed, or it was swept. */
  void queueChanged(StoredQueue queue);

  void queueDeleted(StoredQueue queue);
}
