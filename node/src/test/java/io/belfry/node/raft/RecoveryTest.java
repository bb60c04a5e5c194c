package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that need a cluster of their own. */
class RecoveryTest {
  private final List<Relay> relays = new ArrayList<>();
  private TestCluster cluster;

  @BeforeEach
  void create(@TempDir Path directory) {
    cluster = new TestCluster(directory, 3, TestCluster.TUNING);
  }

  @AfterEach
  void stop() throws IOException {
    cluster.close();
    for (Relay relay : relays) {
      relay.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"wiped", "cut"})
  void aForgetfulNodeDoesNotElectAMemberThatIsBehind(String fault) throws IOException {
    cluster.start();
    cluster.write(1, 0);
    cluster.awaitAgreement();
    Node behind = cluster.others(cluster.leader()).get(0);
    behind.stop();
    cluster.write(3, 0);
    Node holder = cluster.leader();
    Node forgetful = cluster.others(holder).stream().filter(it -> it.raft != null).findAny().get();
    cluster.stop();
    if (fault.equals("wiped")) {
      Disk.deleteTree(forgetful.directory);
    } else {
      Disk.deleteTree(forgetful.directory.resolve("snapshots"));
      Damage.cutTail(Damage.find(forgetful.directory, ".log"), 150);
    }

    behind.start();
    forgetful.start();
    await()
        .untilAsserted(() -> assertThat(forgetful.problem()).contains("from " + holder.id + " "));
    await().during(Duration.ofMillis(1_500)).until(() -> !behind.leads() && !forgetful.leads());

    cluster.start();
    cluster.awaitAgreement();
  }

  @Test
  void aDamagedSnapshotIsNotSpreadAndItsOwnerStops() throws IOException {
    cluster.start();
    cluster.write(3, 0);
    cluster.awaitAgreement();
    cluster.stop();
    // With only a snapshot on each, the leader has to send that to a wiped node.
    for (Node node : cluster.nodes) {
      Disk.deleteTree(node.directory.resolve("log"));
      SegmentLog.create(node.directory.resolve("log"));
    }
    cluster.start();
    Node wiped = cluster.others(cluster.leader()).get(0);
    wiped.stop();
    Disk.deleteTree(wiped.directory);
    for (Node node : cluster.running()) {
      Damage.flipBit(Damage.find(node.directory, ListReplica.FILE), 0);
    }

    wiped.start();
    await().until(() -> cluster.others(wiped).stream().anyMatch(node -> !node.fatal.isEmpty()));
    cluster.stop();
    assertThat(wiped.replica.snapshotsLoaded).isZero();
    for (Node node : cluster.others(wiped)) {
      assertThat(node.fatal).allMatch(it -> it.getMessage().contains("ids.sst is damaged"));
      node.fatal.clear();
    }
  }

  @Test
  void aRestingClusterRestoresLinksThatWereResetWithoutAnElection() throws IOException {
    // The time-out leaves room for a busy machine.
    cluster.nodes.forEach(node -> node.tuning = TestCluster.tuning(Duration.ofSeconds(4)));
    startBehindRelays();
    cluster.rest();
    long term = cluster.leader().raft.describe().getTerm();

    for (Relay relay : relays) {
      relay.reset();
    }
    cluster.write(1, 0);
    cluster.awaitAgreement();
    assertThat(cluster.leader().raft.describe().getTerm()).isEqualTo(term);
  }

  private void startBehindRelays() throws IOException {
    List<Member> members = new ArrayList<>();
    for (Node node : cluster.nodes) {
      Relay relay = new Relay(node.port);
      relays.add(relay);
      members.add(new Member(node.id, "", relay.address()));
    }
    cluster.nodes.forEach(node -> node.members = members);
    cluster.start();
  }

  @Test
  void silentLinksAreReplacedAndSlowOnesCarryTheLargestEntry() throws IOException {
    startBehindRelays();

    long startNanos = System.nanoTime();
    relays.forEach(Relay::swallow);
    await().until(() -> cluster.nodes.stream().noneMatch(Node::leads));
    cluster.write(1, 0);
    Duration outage = Duration.ofNanos(System.nanoTime() - startNanos);
    System.out.println("Writes resumed " + outage.toMillis() + " ms after the links went silent");
    assertThat(outage).as("sooner than keep-alive").isLessThan(Duration.ofSeconds(19));

    // The entry takes several election time-outs to cross.
    relays.forEach(relay -> relay.bytesPerSecond = 2_500_000);
    cluster.write(1, 4 << 20);
    cluster.awaitAgreement();
  }

  @Test
  void aWrongClusterOrNodeAtAnAddressIsRefusedAndNamed() throws IOException {
    Node asker = cluster.nodes.get(0);
    Node stranger = cluster.nodes.get(1);
    Node third = cluster.nodes.get(2);
    stranger.clusterId = "another";
    asker.members =
        List.of(
            asker.member(),
            new Member(stranger.id, "", third.member().peerAddress()),
            new Member(third.id, "", stranger.member().peerAddress()));
    for (Node node : cluster.nodes) {
      node.start();
    }

    await()
        .untilAsserted(
            () ->
                assertThat(asker.problem())
                    .contains("hears from node-2, node-3", "another cluster", "address is node-3"));
  }

  @Test
  void aTakenPeerPortIsNamed() throws IOException {
    Node node = cluster.nodes.get(0);
    try (ServerSocket taken = new ServerSocket(node.port, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(node::start)
          .hasMessageContainingAll("cannot listen for peers", ":" + taken.getLocalPort());
    }
  }
}
