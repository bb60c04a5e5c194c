package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotTriggerTest {
  private static final int ENTRY_BYTES = 32 << 10;

  @TempDir Path directory;

  @ParameterizedTest(name = "with {0} KiB unsaved, after {1} entries")
  @CsvSource({"0, 2", "12, 3", "100000, 8"})
  void aSnapshotWithMuchToWriteWaitsForMoreLogButNotForEver(int unsavedKib, int entries)
      throws IOException {
    try (TestCluster cluster =
        new TestCluster(directory, 1, TestCluster.tuning(2 * ENTRY_BYTES, 20_000))) {
      cluster.start();
      Node node = cluster.leader();
      node.replica.unsavedBytes = (long) unsavedKib << 10;

      cluster.write(entries - 1, ENTRY_BYTES);
      await().during(Duration.ofMillis(500)).until(() -> snapshots(node) == 0);
      cluster.write(1, ENTRY_BYTES);
      await().untilAsserted(() -> assertThat(snapshots(node)).isOne());
    }
  }

  private static long snapshots(Node node) {
    return node.metrics.timer("raft.snapshot.save").getCount();
  }
}
