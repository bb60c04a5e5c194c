package io.belfry.node.raft;

import com.alipay.sofa.jraft.Node;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Decides when to take a snapshot. Any thread may call it. */
final class SnapshotTrigger {
  private static final Duration LAST_SNAPSHOT_LIMIT = Duration.ofSeconds(30);

  private static final int MAX_POSTPONEMENT = 16;

  /** A snapshot waits until the log has grown by this many times what it would have to write. */
  private static final int LOG_PER_UNSAVED_BYTE = 8;

  /** But not for more than this many times the usual log, all of which a restart would replay. */
  private static final int MAX_STRETCH = 4;

  private final RaftSettings.Tuning tuning;
  private final Node node;
  private final ReplicaDriver driver;
  private final Timer saveTime;
  private volatile boolean saving;
  private long lastNanos = System.nanoTime();

  SnapshotTrigger(
      RaftSettings.Tuning tuning, Node node, ReplicaDriver driver, MetricRegistry metrics) {
    this.tuning = tuning;
    this.node = node;
    this.driver = driver;
    this.saveTime = metrics.timer("raft.snapshot.save");
  }

  /**
   * Takes a snapshot if one is due. That cuts the log, so it is put off, up to a limit, while a
   * member catches up. Otherwise a busy cluster could outrun every download of a large state.
   */
  synchronized void tick(boolean memberCatchingUp) {
    long bytes = driver.bytesSinceSnapshot();
    if (memberCatchingUp && bytes / MAX_POSTPONEMENT < tuning.snapshotBytes()) {
      return;
    }
    boolean old =
        Duration.ofNanos(System.nanoTime() - lastNanos).compareTo(tuning.snapshotInterval()) >= 0;
    boolean grown =
        bytes >= tuning.snapshotBytes()
            && (bytes / LOG_PER_UNSAVED_BYTE >= driver.unsavedBytes()
                || bytes / MAX_STRETCH >= tuning.snapshotBytes());
    if (!saving && (grown || (old && bytes > 0))) {
      save();
    }
  }

  /** Leaves the next start nothing to replay. */
  synchronized void saveBeforeStop() {
    if (Threads.await(LAST_SNAPSHOT_LIMIT, () -> !saving) && driver.bytesSinceSnapshot() > 0) {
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
