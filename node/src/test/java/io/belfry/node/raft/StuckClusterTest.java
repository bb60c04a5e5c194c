package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static io.belfry.node.raft.TestCluster.command;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Clusters with a healthy majority, in which JRaft by itself would never commit again. */
class StuckClusterTest {
  @TempDir Path directory;

  @Test
  void aRestartedLeaderRefillsAFollowerThatIsFurtherBehindThanItsMemory() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 3, TestCluster.TUNING)) {
      cluster.start();
      Node ahead = cluster.leader();
      Node behind = cluster.others(ahead).get(0);
      behind.stop();
      cluster.write(48, 1 << 20);
      cluster.stop();
      // As after a crash, it has no snapshot to tell it that its log is committed.
      Disk.deleteTree(ahead.directory.resolve("snapshots"));

      ahead.start();
      behind.start();
      cluster.write(1, 0);
      cluster.awaitAgreement();
    }
  }

  @Test
  void aLeaderThatCannotApplyHandsOver() throws IOException {
    CountDownLatch released = new CountDownLatch(1);
    try (TestCluster cluster = new TestCluster(directory, 3, TestCluster.TUNING)) {
      cluster.start();
      Node stalled = cluster.leader();
      stalled.replica.beforeApply = entry -> Uninterruptibles.awaitUninterruptibly(released);
      try {
        Stopwatch sinceWrite = Stopwatch.createStarted();
        var write = stalled.raft.propose(command("stalls", 0));
        // A pause of the machine can bring an election before the stall counts as one.
        await().until(() -> stalled.problem().contains("state machine has stalled"));
        assertThat(sinceWrite.elapsed())
            .isGreaterThan(TestCluster.TUNING.electionTimeout().multipliedBy(10));
        await().until(() -> cluster.others(stalled).stream().anyMatch(Node::leads));
        assertThat(write).isNotCompleted();
      } finally {
        released.countDown();
      }
      cluster.write(1, 0);
      cluster.awaitAgreement();
    }
  }

  @Test
  void aFollowerTakesEntriesThatItsNewSnapshotCovers() throws IOException {
    CountDownLatch loading = new CountDownLatch(1);
    CountDownLatch released = new CountDownLatch(1);
    try (TestCluster cluster = new TestCluster(directory, 3, TestCluster.TUNING)) {
      cluster.start();
      Node behind = cluster.others(cluster.leader()).get(0);
      behind.stop();
      Node cut = cluster.leader();
      Node whole = cluster.running().stream().filter(node -> node != cut).findAny().orElseThrow();
      // One node cuts its log often, and the other keeps all of its own.
      cut.stop();
      cut.tuning = TestCluster.tuning(64 << 10, 20_000);
      cut.start();
      await()
          .until(
              () -> {
                cluster.write(2, 256 << 10);
                return ReplicationTest.firstIndex(cut) > 10;
              });
      cluster.awaitAgreement();
      whole.stop();
      Disk.deleteTree(whole.directory.resolve("snapshots"));
      cut.stop();

      behind.start();
      behind.replica.beforeLoad =
          () -> {
            loading.countDown();
            Uninterruptibles.awaitUninterruptibly(released);
          };
      try {
        cut.start();
        await().until(() -> loading.getCount() == 0);
        whole.start();
        await().until(() -> whole.problem().isEmpty());
        long term = whole.raft.describe().getTerm();
        cut.stop();
        // The new leader commits nothing yet, but it learns where the follower's old log ends.
        await().during(Duration.ofSeconds(1)).until(() -> behind.raft.describe().getTerm() > term);
      } finally {
        released.countDown();
      }
      cluster.write(1, 0);
      cluster.awaitAgreement();
    }
  }
}
