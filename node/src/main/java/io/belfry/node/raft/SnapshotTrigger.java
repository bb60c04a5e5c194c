package io.belfry.node.raft;

import com.alipay.sofa.jraft.Node;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Decides when to take a snapshot. One thread calls it at a time. */
final class SnapshotTrigger {
  private static final Duration LAST_SNAPSHOT_LIMIT = Duration.ofSeconds(30);

  private final RaftSettings.Tuning tuning;
  private final Node node;
  private final LongSupplier bytesSinceSnapshot;
  private final Timer saveTime;
  private volatile boolean saving;
  private long lastNanos = System.nanoTime();

  SnapshotTrigger(
      RaftSettings.Tuning tuning,
      Node node,
      LongSupplier bytesSinceSnapshot,
      MetricRegistry metrics) {
    this.tuning = tuning;
    this.node = node;
    this.bytesSinceSnapshot = bytesSinceSnapshot;
    this.saveTime = metrics.timer("raft.snapshot.save");
  }

  void tick() {
    long bytes = bytesSinceSnapshot.getAsLong();
    boolean old =
        Duration.ofNanos(System.nanoTime() - lastNanos).compareTo(tuning.snapshotInterval()) >= 0;
    if (!saving && (bytes >= tuning.snapshotBytes() || (old && bytes > 0))) {
      save();
    }
  }

  /** Leaves the next start nothing to replay. */
  void saveBeforeStop() {
    if (Threads.await(LAST_SNAPSHOT_LIMIT, () -> !saving) && bytesSinceSnapshot.getAsLong() > 0) {
      save();
      Threads.await(LAST_SNAPSHOT_LIMIT, () -> !saving);
    }
  }

  private void save() {
    long startNanos = System.nanoTime();
    lastNanos = startNanos;
    saving = true;
    // JRaft declines while it installs the leader's snapshot. Any other failure stops the node.
    node.snapshot(
        status -> {
          if (status.isOk()) {
            saveTime.update(System.nanoTime() - startNanos, TimeUnit.NANOSECONDS);
          }
          saving = false;
        });
  }
}
