package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static io.belfry.node.raft.TestCluster.command;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaderWatchTest {
  /** So long that a pause of the machine is small beside the part of it that is saved. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  @TempDir Path directory;

  @Test
  void aLeaderWithNoLinkIsKeptWhileItIsHeardAndThenGivenUpBeforeTheTimeOut() throws IOException {
    var tuning =
        new RaftSettings.Tuning(TIMEOUT, TIMEOUT, 64L << 20, Duration.ofHours(1), 100, 1 << 20);
    List<Relay> relays = new ArrayList<>();
    try (TestCluster cluster = new TestCluster(directory, 3, tuning)) {
      List<Member> members = new ArrayList<>();
      for (Node node : cluster.nodes) {
        Relay relay = new Relay(node.port);
        relays.add(relay);
        members.add(new Member(node.id, node.id + ":7400", relay.address()));
      }
      cluster.nodes.forEach(node -> node.members = members);
      cluster.start();
      Node leader = cluster.leader();
      long term = leader.raft.describe().getTerm();

      relays.get(cluster.nodes.indexOf(leader)).close();
      Stopwatch unlinked = Stopwatch.createStarted();
      await()
          .until(
              () -> {
                cluster.write(1, 0);
                return unlinked.elapsed().compareTo(TIMEOUT) > 0;
              });
      assertThat(cluster.nodes).allMatch(node -> node.raft.describe().getTerm() == term);

      Stopwatch silent = Stopwatch.createStarted();
      fail(leader);
      Optional<String> old = Optional.of(leader.id);
      await()
          .until(
              () ->
                  cluster.others(leader).stream().anyMatch(it -> !it.raft.leaderId().equals(old)));
      assertThat(silent.elapsed()).isLessThan(TIMEOUT);
      await().until(() -> cluster.others(leader).stream().anyMatch(Node::leads));
    } finally {
      for (Relay relay : relays) {
        relay.close();
      }
    }
  }

  /** Both followers hear this last entry, so by itself JRaft would wait a whole time-out. */
  private static void fail(Node leader) {
    leader.replica.beforeApply =
        entry -> {
          throw new IllegalStateException("it fails");
        };
    var unused = leader.raft.propose(command("fatal", 0));
    await().until(() -> !leader.fatal.isEmpty());
    leader.fatal.clear();
  }
}
