package io.belfry.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.belfry.client.Belfry;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** An operator's procedures, on node processes that grow from one to three and shrink again. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MembershipTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  // Half a second is promised. The rest is for a machine that is busy with other work.
  private static final Duration LATENESS = Duration.ofSeconds(5);

  /**
   * Each takes several seconds, so a build restarts only the leader. {@code -Drestarts=3} is a full
   * round.
   */
  private static final int RESTARTS = Integer.getInteger("restarts", 1);

  private static final String HOST = "third.belfry.test";

  private static LocalCluster cluster;
  private static String first;

  @BeforeAll
  static void growFromOneToThree() throws IOException {
    cluster = LocalCluster.create(1);
    first = cluster.servers();
    NodeProcess second = cluster.addJoiner();
    NodeProcess third = cluster.addJoiner();
    resolveHostTo("127.0.0.1");
    for (NodeProcess node : cluster.nodes()) {
      node.jvmOptions("-Djdk.net.hosts.file=" + cluster.directory().resolve("hosts")).launch();
    }
    cluster.nodes().forEach(NodeProcess::awaitAnswering);
    cluster.node(1).awaitReady();

    Run toTwo = add(second, second.peerAddress()).ok();
    assertThat(toTwo.err()).contains("set join = true on the first node");
    assertThat(toTwo.out())
        .isEqualTo("node-2 votes. The cluster has 2 voters, of which none may fail.\n");
    assertThat(add(third, third.peerAddress().replace("127.0.0.1", HOST)).ok().out())
        .isEqualTo("node-3 votes. The cluster has 3 voters, of which 1 may fail.\n");
    cluster.awaitReady();
  }

  @AfterAll
  static void closeCluster() {
    cluster.close();
  }

  @Test
  @Order(1)
  void mistakesAreNamedAndARepeatChangesNothing() {
    NodeProcess second = cluster.node(2);
    assertThat(add(second, second.peerAddress()).ok().out()).contains("3 voters");
    assertThat(add(second, "127.0.0.1:1").exits(1).err()).contains("node-2 is a member already");
    assertThat(add(second, "nonsense").exits(2).err()).contains("peer_address is 'nonsense'");
    assertThat(belfry("cluster add a/b --peer-address a:1 --client-address a:2").exits(2).err())
        .contains("id is 'a/b'");
    assertThat(
            belfry("cluster add node-4 --client-address a:2 --peer-address " + second.address())
                .exits(1)
                .err())
        .contains("that is not a peer port");
    assertThat(belfry("cluster remove node-7").ok().out())
        .contains("the members are node-1, node-2, node-3");

    assertThat(belfry("cluster transfer-leader node-2").ok().out()).isEqualTo("node-2 leads.\n");
    assertThat(belfry("cluster list").ok().out())
        .containsPattern("node-2 +leader +" + second.peerAddress() + " +" + second.address())
        .containsPattern("node-3 +follower +" + HOST);
    assertThat(belfry("cluster transfer-leader --json").ok().json().get("leader_id").asText())
        .isIn("node-1", "node-3");
  }

  @Test
  @Order(2)
  void aRollingRestartUnderLoadFailsNoCallAndDelaysNoJobForLong() {
    // The client knows only the founder, and has to learn of the others.
    try (Belfry belfry = Belfry.builder(first).timeout(PATIENCE).build();
        SteadyLoad load = new SteadyLoad(belfry, "rolling")) {
      belfry("cluster transfer-leader node-1").ok();
      load.warmUp(500);
      Deque<NodeProcess> round = new ArrayDeque<>();
      for (int i = 0; i < RESTARTS; i++) {
        // Each round ends with its leader, as the docs advise.
        if (round.isEmpty()) {
          round.addAll(cluster.followers());
          round.add(cluster.awaitLeader());
        }
        NodeProcess node = RESTARTS == 1 ? round.removeLast() : round.removeFirst();
        boolean leads = node.equals(cluster.awaitLeader());
        int logLength = node.log().length();
        assertThat(node.stop()).isZero();
        if (leads) {
          // It saw its successor lead, so nobody had to wait for an election time-out.
          assertThat(node.log().substring(logLength))
              .contains("because this node is stopping")
              .containsPattern("(?!" + node.id() + ")node-\\d leads in term");
        }
        load.endStep(leads ? "Stopping the leader" : "Stopping a follower");
        node.start();
        node.awaitReady();
        load.endStep("Starting it");
      }
      SteadyLoad.Figures figures = load.finish();
      System.out.println("A rolling restart: " + figures);
      assertThat(figures.worstLateness()).isLessThan(LATENESS);
    }
  }

  @Test
  @Order(3)
  void aMemberIsFoundAgainWhenItsHostNameMoves() throws IOException {
    assumeTrue(canListenOn("127.0.0.2"), "this system has only one loopback address");
    NodeProcess third = cluster.node(3);
    third.stop();
    resolveHostTo("127.0.0.2");
    third.settings("listen.peer = \"" + third.peerAddress().replace("0.0.1", "0.0.2") + "\"");
    third.start();
    // Either cache would keep the old address for up to 30 s.
    await().atMost(Duration.ofSeconds(15)).until(third::isReady);
    assertThat(belfry("cluster transfer-leader node-3").ok().out()).isEqualTo("node-3 leads.\n");
  }

  @Test
  @Order(4)
  void aClientMovesOnFromALeaderThatIsRemoved() {
    NodeProcess leader = cluster.awaitLeader();
    try (Belfry belfry = Belfry.builder(leader.address()).timeout(PATIENCE).build();
        SteadyLoad load = new SteadyLoad(belfry, "removal")) {
      load.warmUp(100);
      await()
          .atMost(PATIENCE)
          .until(
              () -> belfry("cluster list --json").ok().json().findValuesAsText("reachable"),
              List.of("true", "true", "true")::equals);
      assertThat(belfry("cluster remove " + leader.id()).ok().out()).contains("2 voters");
      await().atMost(PATIENCE).until(() -> leader.log().contains("This node was removed"));
      await().atMost(PATIENCE).until(() -> !leader.isReady());
      load.awaitProgress(100);
      System.out.println("Removing the leader: " + load.finish());
    }
    assertThat(
            new Run(leader.address(), "cluster list --json --timeout 60s")
                .ok()
                .json()
                .findValuesAsText("id"))
        .hasSize(2)
        .doesNotContain(leader.id());
  }

  private static Run add(NodeProcess node, String peerAddress) {
    return belfry(
        "cluster add %s --peer-address %s --client-address %s --wait 2m"
            .formatted(node.id(), peerAddress, node.address()));
  }

  private static Run belfry(String line) {
    return new Run(first, line + " --timeout 60s");
  }

  private static void resolveHostTo(String address) throws IOException {
    Path draft = cluster.directory().resolve("hosts.new");
    Files.writeString(draft, "127.0.0.1 localhost\n" + address + " " + HOST + "\n");
    Files.move(draft, cluster.directory().resolve("hosts"), StandardCopyOption.ATOMIC_MOVE);
  }

  private static boolean canListenOn(String address) {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(address))) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
