package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static io.belfry.node.raft.TestCluster.command;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailoverTest {
  @TempDir Path directory;

  @Test
  void followersGiveUpADeadLeaderBeforeTheTimeOut() throws IOException {
    // They need half of it as a rule, and seven eighths at most.
    Duration timeout = Duration.ofSeconds(10);
    try (TestCluster cluster = new TestCluster(directory, 3, TestCluster.tuning(timeout))) {
      Node leader = cluster.nodes.get(0);
      leader.tuning = TestCluster.tuning(Duration.ofSeconds(2));
      cluster.start();
      List<Node> followers = cluster.others(leader);
      Optional<String> old = Optional.of(leader.id);
      await().until(() -> followers.stream().allMatch(it -> it.raft.leaderId().equals(old)));

      // A node that has failed stops without a handover.
      leader.replica.beforeApply =
          entry -> {
            throw new IllegalStateException("it fails");
          };
      await()
          .until(
              () -> {
                var unused = leader.raft.propose(command("fatal", 0));
                return !leader.fatal.isEmpty();
              });
      Stopwatch silent = Stopwatch.createStarted();
      leader.stop();
      leader.fatal.clear();
      await().until(() -> followers.stream().anyMatch(it -> !it.raft.leaderId().equals(old)));

      assertThat(silent.elapsed()).isLessThan(timeout.minusMillis(500));
    }
  }
}
