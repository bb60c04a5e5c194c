package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.node.model.Roster;
import io.belfry.node.raft.TestCluster.Node;
import io.belfry.v1.GetClusterResponse;
import io.belfry.v1.MemberStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MembershipTest {
  private static final RaftSettings.Tuning QUICK =
      new RaftSettings.Tuning(
          Duration.ofMillis(300),
          Duration.ofMillis(500),
          64L << 20,
          Duration.ofHours(1),
          20_000,
          32L << 20);

  @TempDir Path directory;
  private TestCluster cluster;

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aLoneNodeGrowsToThreeAndNeverActsAloneAgain() throws IOException {
    start(1);
    Node founder = cluster.leader();
    assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), founder.port).close())
        .isInstanceOf(IOException.class);
    assertThat(refusal(it -> it.remove(founder.id))).isEqualTo("node-1 is the only member");
    founder.stop();
    Path early = directory.resolve("snapshot-of-the-sole-voter");
    copy(founder.directory.resolve("snapshots"), early);
    cluster.start();

    add(cluster.joiner());
    add(cluster.joiner());
    cluster.write(2, 0);
    cluster.awaitAgreement();
    cluster.stop();

    // Damage takes it back to the configuration in which it needed nobody's vote.
    Disk.deleteTree(founder.directory.resolve("snapshots"));
    Files.move(early, founder.directory.resolve("snapshots"));
    Damage.cutTail(Damage.find(founder.directory, ".log"), 150);
    founder.start();
    long term = founder.raft.describe().getTerm();
    await()
        .during(Duration.ofMillis(700))
        .until(() -> !founder.leads() && founder.raft.describe().getTerm() == term);
    assertThat(founder.problem()).contains("found damage", "node-2, node-3");

    cluster.start();
    cluster.write(1, 0);
    cluster.awaitAgreement();
    assertThat(voters(founder)).containsExactly("node-1", "node-2", "node-3");
  }

  @Test
  void aNodeThatMissedTwoChangesElectsAMemberThatItHasNeverHeardOf() throws IOException {
    start(3);
    Node absent = cluster.others(cluster.leader()).get(0);
    List<Node> founders = cluster.others(absent);
    absent.stop();
    assertThat(refusal(it -> it.remove(founders.get(0).id)))
        .contains("only 1 of 2 voters", absent.id + ": ");
    Node fourth = cluster.joiner();
    Node fifth = cluster.joiner();
    add(fourth);
    add(fifth);
    cluster.write(2, 0);
    cluster.awaitAgreement();
    Node leader = cluster.leader();
    assertThat(gauge(leader, "raft.members")).isEqualTo(5);
    await().untilAsserted(() -> assertThat(gauge(leader, "raft.members-reachable")).isEqualTo(4));
    assertThat(gauge(leader, "raft.replica-lag." + absent.id)).isGreaterThanOrEqualTo(2);
    Node follower = leader.id.equals(fourth.id) ? fifth : fourth;
    assertThat(gauge(follower, "raft.replica-lag." + absent.id)).isNaN();
    await().untilAsserted(() -> assertThat(gauge(fifth, "clock.skew-ms.node-4")).isFinite());

    // No leader is left, and only the newcomers' logs can win.
    cluster.stop();
    for (Node node : List.of(absent, fourth, fifth)) {
      node.start();
    }
    cluster.write(1, 0);
    cluster.awaitAgreement();
    assertThat(voters(absent)).hasSize(5);

    // Two answers would meet every majority of three, but not of five.
    fifth.stop();
    Disk.deleteTree(fifth.directory);
    fifth.start();
    await().untilAsserted(() -> assertThat(fifth.problem()).contains("until it hears from"));
    assertThat(voters(fifth)).hasSize(5);
    cluster.start();
    cluster.awaitAgreement();
  }

  @Test
  void aRemovedLeaderSaysSoDisturbsNobodyAndCanComeBack() throws IOException {
    start(3);
    Node removed = cluster.leader();
    change(it -> it.remove(removed.id));
    change(it -> it.remove(removed.id));
    await().untilAsserted(() -> assertThat(removed.problem()).contains("was removed"));
    assertThat(removed.raft.leaderId()).isEmpty();
    assertThat(voters(removed)).hasSize(2).doesNotContain(removed.id);
    Node leader = cluster.leader();
    await()
        .untilAsserted(
            () -> assertThat(leader.metrics.getNames()).noneMatch(it -> it.endsWith(removed.id)));

    removed.stop();
    removed.start();
    assertThat(removed.problem()).contains("was removed");
    cluster.write(2, 0);
    assertThat(removed.replica.ids()).hasSizeLessThan(cluster.written.size());

    add(removed);
    change(it -> it.transferLeader(removed.id));
    assertThat(removed.leads()).isTrue();

    // This one is removed while it is down, and has to be told.
    Node dead = cluster.others(removed).get(0);
    dead.stop();
    assertThat(refusal(it -> it.transferLeader(dead.id))).contains(dead.id + " cannot lead");
    change(it -> it.remove(dead.id));
    dead.start();
    await().untilAsserted(() -> assertThat(dead.problem()).contains("was removed"));
    dead.stop();
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  @Test
  void aJoinerCountsForNothingUntilItIsFitAndOutlastsItsLeader() throws IOException {
    start(3);
    Node joiner = cluster.joiner();
    Node other = cluster.joiner();
    assertThat(refusal(it -> it.add(joiner.member()))).contains("cannot reach node-4", "refused");
    joiner.clockError = Duration.ofHours(1);
    joiner.start();
    other.start();
    assertThat(joiner.problem()).contains("waits to be added");
    Member misnamed = new Member("node-9", "node-9:7400", joiner.member().peerAddress());
    assertThat(refusal(it -> it.add(misnamed))).contains("the node at this address is node-4");

    change(it -> it.add(joiner.member()));
    change(it -> it.add(joiner.member()));
    assertThat(refusal(it -> it.add(new Member(joiner.id, "a:1", "a:2"))))
        .contains("is a member already");
    assertThat(refusal(it -> it.add(other.member()))).contains("node-4 is still joining");
    assertThat(refusal(it -> it.remove("node-1"))).contains("node-4 is still joining");
    await().untilAsserted(() -> assertThat(status(joiner).getProblem()).contains("clock"));
    assertThat(status(joiner).getRole()).isEqualTo(MemberStatus.Role.ROLE_JOINING);
    assertThat(voters(cluster.leader())).hasSize(3);

    change(it -> it.remove(joiner.id));
    await().untilAsserted(() -> assertThat(joiner.problem()).contains("was removed"));
    other.stop();
    change(it -> it.add(joiner.member()));
    cluster.leader().stop();
    // Two of four would be no majority.
    cluster.write(1, 0);
    joiner.clockError = Duration.ZERO;
    await().untilAsserted(() -> assertThat(voters(cluster.leader())).contains(joiner.id));
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  @Test
  void aLeaderWhoseClockIsNotTrustedStillBringsTheRosterUpToDate() throws IOException {
    start(3);
    await()
        .until(
            () ->
                cluster.nodes.stream()
                    .allMatch(it -> Files.exists(it.directory.resolve("members"))));
    cluster.stop();
    // As after a power cut between a removal's two steps, each roster has one voter too many.
    for (Node node : cluster.nodes) {
      Path file = node.directory.resolve("members");
      Roster roster = Disk.unseal(Files.readAllBytes(file), Roster.parser(), file);
      Roster.Seat gone =
          Members.seatOf(cluster.nodes.get(0).member(), /* joining= */ false).toBuilder()
              .setId("gone")
              .build();
      Disk.replace(file, Disk.seal(roster.toBuilder().addSeats(gone).build().toByteArray()));
    }
    cluster.nodes.get(1).start();
    cluster.nodes.get(2).start();

    cluster.write(1, 0);
    assertThat(voters(cluster.leader())).containsExactly("node-1", "node-2", "node-3");
  }

  @Test
  void aNodeOfAnotherClusterWithTheSameNameIsRefused() throws IOException {
    start(1);
    try (TestCluster foreign = new TestCluster(directory.resolve("foreign"), 2, QUICK)) {
      Node stranger = foreign.nodes.get(1);
      stranger.start();
      assertThat(refusal(it -> it.add(stranger.member()))).contains("join = true");
      foreign.start();
      foreign.write(1, 0);
      assertThat(refusal(it -> it.add(stranger.member()))).contains("another cluster's data");
    }
  }

  private void start(int size) throws IOException {
    cluster = new TestCluster(directory, size, QUICK);
    cluster.start();
    cluster.write(1, 0);
    cluster.awaitAgreement();
  }

  private void add(Node node) throws IOException {
    if (node.raft == null) {
      node.start();
    }
    change(it -> it.add(node.member()));
    await().untilAsserted(() -> assertThat(node.problem()).isEmpty());
    await().untilAsserted(() -> assertThat(voters(cluster.leader())).contains(node.id));
  }

  private MemberStatus status(Node node) {
    return call(MemberAdmin::list).stream()
        .filter(it -> it.getId().equals(node.id))
        .findAny()
        .get();
  }

  private void change(Function<MemberAdmin, CompletableFuture<List<MemberStatus>>> change) {
    assertThat(call(change)).isNotEmpty();
  }

  private String refusal(Function<MemberAdmin, CompletableFuture<List<MemberStatus>>> change) {
    try {
      return "accepted: " + call(change);
    } catch (ChangeRefusedException e) {
      return e.getMessage();
    }
  }

  /** Follows the leader, as a routed call does. */
  private List<MemberStatus> call(
      Function<MemberAdmin, CompletableFuture<List<MemberStatus>>> call) {
    return await()
        .until(
            () -> {
              try {
                return Optional.of(
                    call.apply(cluster.leader().raft.memberAdmin()).get(60, SECONDS));
              } catch (ExecutionException e) {
                if (e.getCause() instanceof ChangeRefusedException refused) {
                  throw refused;
                }
                assertThat(e).hasCauseInstanceOf(ConsensusException.class);
                return Optional.<List<MemberStatus>>empty();
              }
            },
            Optional::isPresent)
        .get();
  }

  private static List<String> voters(Node node) {
    return node.raft.describe().getMembersList().stream()
        .map(GetClusterResponse.Member::getId)
        .toList();
  }

  private static double gauge(Node node, String name) {
    return ((Number) node.metrics.getGauges().get(name).getValue()).doubleValue();
  }

  private static void copy(Path from, Path to) throws IOException {
    try (var paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }
}
