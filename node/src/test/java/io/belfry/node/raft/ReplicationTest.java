package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static io.belfry.node.raft.TestCluster.command;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.belfry.node.model.Command;
import io.belfry.node.raft.ConsensusException.Reason;
import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One cluster of three, which each test disturbs and the next finds whole again. */
class ReplicationTest {
  private static final int SNAPSHOT_BYTES = 64 << 10;

  private static TestCluster cluster;

  @BeforeAll
  static void create(@TempDir Path directory) {
    cluster = new TestCluster(directory, 3, TestCluster.tuning(SNAPSHOT_BYTES, 20_000));
  }

  @BeforeEach
  void heal() throws IOException {
    cluster.nodes.forEach(node -> node.clockError = Duration.ZERO);
    cluster.start();
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  static Reason reason(CompletableFuture<?> future) {
    Throwable error = catchThrowable(() -> future.get(60, SECONDS));
    return error == null ? null : ((ConsensusException) error.getCause()).reason();
  }

  @Test
  void theLargestCommandsReachEveryReplica() {
    cluster.write(3, (4 << 20) + 100_000);
    cluster.awaitAgreement();
  }

  @Test
  void whatAReplicaPutsBeforeACommandPrecedesItOnEveryReplica() {
    Function<Command, Optional<Command>> screen =
        next ->
            Optional.of(command("first", 0)).filter(any -> next.getRequestId().equals("screened"));
    cluster.nodes.forEach(node -> node.replica.screen = screen);

    await()
        .untilAsserted(
            () ->
                assertThat(cluster.leader().raft.propose(command("screened", 0)))
                    .succeedsWithin(Duration.ofSeconds(60))
                    .matches(reply -> reply.getRefusal().getMessage().equals("screened")));
    cluster.awaitAgreement();

    assertThat(cluster.nodes)
        .allSatisfy(node -> assertThat(node.replica.ids()).endsWith("first", "screened"));
  }

  @Test
  void onlyTheLeaderTakesWritesAndReads() {
    await().until(() -> reason(cluster.leader().raft.readBarrier()) == null);
    await()
        .untilAsserted(
            () -> {
              Node leader = cluster.leader();
              RaftNode follower = cluster.others(leader).get(0).raft;
              assertThat(reason(follower.readBarrier())).isEqualTo(Reason.NOT_LEADER);
              assertThat(follower.describe().getLeaderId()).isEqualTo(leader.id);
              assertThat(follower.describe().getMembersCount()).isEqualTo(3);
              var refused = follower.propose(command("refused", 0));
              assertThat(reason(refused)).isEqualTo(Reason.NOT_LEADER);
            });
  }

  @Test
  void aLeaderWithoutAMajorityConfirmsNothing() {
    Node leader = cluster.leader();
    cluster.others(leader).forEach(Node::stop);
    var read = leader.raft.readBarrier();
    var write = leader.raft.propose(command("unconfirmed", 0));

    assertThat(reason(read)).isEqualTo(Reason.NOT_LEADER);
    assertThat(reason(write)).isIn(Reason.UNKNOWN, Reason.NOT_LEADER);
    await().untilAsserted(() -> assertThat(leader.problem()).contains("no leader", "127.0.0.1"));
  }

  @Test
  void aLeaderThatIsClosedHandsOverFirst() {
    Node old = cluster.leader();
    RaftNode closing = old.raft;
    Set<String> leadersSeen = ConcurrentHashMap.newKeySet();
    closing.onChange(() -> closing.leaderId().ifPresent(leadersSeen::add));
    old.stop();

    // It can know of a successor only if it was still running when that was elected.
    assertThat(leadersSeen).anyMatch(id -> !id.equals(old.id));
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  @Test
  void aNodeThatMissedATruncationCatchesUpBySnapshotAndCanLead() throws IOException {
    Node behind = cluster.others(cluster.leader()).get(0);
    behind.stop();
    long missedIndex = cluster.leader().raft.describe().getAppliedIndex() + 5;
    await()
        .until(
            () -> {
              cluster.write(5, SNAPSHOT_BYTES / 4);
              return cluster.running().stream().allMatch(node -> firstIndex(node) > missedIndex);
            });

    cluster.start();
    cluster.awaitAgreement();
    assertThat(behind.replica.snapshotsLoaded).as("its own and the leader's").isGreaterThan(1);

    Node third = cluster.others(behind).stream().filter(it -> !it.leads()).findAny().orElseThrow();
    third.stop();
    cluster.write(1, 0);
    cluster.others(behind).forEach(Node::stop);
    third.start();
    assertThat(cluster.leader()).as("the only node with the last entry").isSameAs(behind);
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  static long firstIndex(Node node) {
    String[] names = node.directory.resolve("log").toFile().list((dir, it) -> it.endsWith(".log"));
    return Arrays.stream(names)
        .mapToLong(name -> Long.parseLong(name.replace(".log", "")))
        .min()
        .orElse(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLeaderWhoseClockStepsStampsNothingAndHandsOver(boolean resting) {
    if (resting) {
      cluster.rest();
    }
    Node wrong = cluster.leader();
    wrong.clockError = Duration.ofDays(365);

    assertThat(reason(wrong.raft.propose(command("early", 0))))
        .isIn(Reason.CLOCK_UNTRUSTED, Reason.NOT_LEADER);
    cluster.write(1, 0);
    cluster.awaitAgreement();
    assertThat(wrong.replica.ids()).doesNotContain("early");
    assertThat(Instant.ofEpochSecond(0, wrong.replica.lastTimeNanos)).isBefore(Instant.now());
    await().untilAsserted(() -> assertThat(wrong.problem()).contains("clock", "ahead of"));
  }

  @Test
  void theClusterFollowsClocksThatStepTogether() {
    cluster.nodes.forEach(node -> node.clockError = Duration.ofHours(2));

    cluster.write(1, 0);
    cluster.awaitAgreement();
    assertThat(Instant.ofEpochSecond(0, cluster.leader().replica.lastTimeNanos))
        .isAfter(Instant.now().plus(Duration.ofHours(1)));
  }

  @Test
  void nothingIsStampedWhileNoTwoClocksAgree() {
    for (int i = 0; i < 3; i++) {
      cluster.nodes.get(i).clockError = Duration.ofMinutes(i + 1);
    }
    await()
        .during(Duration.ofMillis(600))
        .untilAsserted(
            () -> {
              var refused = cluster.leader().raft.propose(command("untimely", 0));
              assertThat(reason(refused)).isEqualTo(Reason.CLOCK_UNTRUSTED);
              assertThat(cluster.leader().problem()).contains("max-clock-skew");
            });
    assertThat(cluster.leader().replica.ids()).doesNotContain("untimely");
  }

  @Test
  void aWipedFollowerIsRefilledByTheSameLeader() throws IOException {
    Node wiped = cluster.others(cluster.leader()).get(0);
    wiped.stop();
    Disk.deleteTree(wiped.directory);

    cluster.start();
    cluster.awaitAgreement();
  }

  @Test
  void aNodeWithADamagedSnapshotRecoversFromItsPeers() throws IOException {
    Node damaged = cluster.others(cluster.leader()).get(0);
    damaged.stop();
    Damage.flipBit(Damage.find(damaged.directory, ListReplica.FILE), 1);

    cluster.start();
    cluster.awaitAgreement();
    await().until(() -> !Files.exists(damaged.directory.resolve("damaged")));
  }
}
