package io.belfry.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import io.belfry.node.EmbeddedBelfry;
import io.belfry.node.Main;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.Delivery;
import io.grpc.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How one node's process starts, refuses to start, and ends. */
class NodeProcessTest {
  private final LocalCluster cluster = LocalCluster.create(1);
  private final NodeProcess node = cluster.node(1);
  @TempDir Path scratch;

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @Test
  void anUnknownKeyStopsTheStart() {
    assertRefuses(
        node.settings("disk-reserv = 1GiB"), "node-1.conf: ", "unknown setting disk-reserv");
  }

  @Test
  void aBadValueStopsTheStart() {
    assertRefuses(node.settings("max-clock-skew = \"a\\nbit\""), "max-clock-skew is", "a duration");
  }

  @Test
  void aTakenClientPortStopsTheStart() throws IOException {
    assertRefusesWhileTaken(node, node.address());
  }

  @Test
  void aTakenPeerPortStopsTheStart() throws IOException {
    try (LocalCluster three = LocalCluster.create(3)) {
      assertRefusesWhileTaken(three.node(1), three.node(1).peerAddress());
    }
  }

  @Test
  void aLockedDataDirectoryStopsTheStart() {
    try (EmbeddedBelfry holder = EmbeddedBelfry.start(scratch)) {
      // A refusal in the holder's own process must not cost it the lock.
      assertThatThrownBy(() -> EmbeddedBelfry.start(scratch)).hasMessageContaining("is locked");
      assertRefuses(node.dataDirectory(scratch), "is locked by another process");
      assertThat(holder.address()).isNotEqualTo(node.address());
    }
  }

  @Test
  void aForeignDataDirectoryStopsTheStart() throws IOException {
    Files.writeString(scratch.resolve("identity"), "format=1\ncluster-id=bank\nnode-id=node-1\n");
    assertRefuses(node.dataDirectory(scratch), "belongs to cluster bank");
  }

  @Test
  void itIsQuietStopsInGoodOrderAndBelowTheDiskReserveStillDelivers() {
    Calls calls = new Calls(cluster);
    node.jvmOptions("-Djava.io.tmpdir=" + scratch);
    cluster.startAll();
    calls.schedule("orders", "order-42", Duration.ZERO);
    assertThat(node.stop()).isZero();
    assertThat(node.log()).contains("Stopped").doesNotContain("WARN", "ERROR");

    node.settings("disk-reserve = 1EiB");
    cluster.startAll();
    assertThatThrownBy(() -> calls.schedule("orders", "order-43", Duration.ZERO))
        .hasMessageContainingAll(Status.Code.RESOURCE_EXHAUSTED.name(), "disk");
    Delivery delivery = calls.receive("orders", 1, Duration.ZERO).get(0);
    assertThat(calls.ack(delivery)).isTrue();

    node.kill();
    assertThat(scratch).as("the temporary directory after kill -9").isEmptyDirectory();
  }

  @Test
  void anOutOfMemoryErrorOnAnyThreadEndsTheProcess() {
    node.mainClass(ExhaustsTheHeap.class).jvmOptions("-XX:-ExitOnOutOfMemoryError").launch();

    assertThat(node.awaitExit()).isEqualTo(1);
    assertThat(node.log()).contains("belfry-node: java.lang.OutOfMemoryError");
  }

  @Test
  void aClosedEmbeddedNodeLeavesNoThreadAndNoFile() throws IOException {
    Path stopFile = cluster.directory().resolve("stop");
    node.mainClass(RunsEmbedded.class)
        .jvmOptions(
            "-Djava.io.tmpdir=" + scratch, "-Daddress=" + node.address(), "-Dstop=" + stopFile);
    cluster.startAll();
    Calls calls = new Calls(cluster);
    calls.schedule("orders", "order-42", Duration.ofMillis(100));
    assertThat(calls.ack(calls.receive("orders", 1, Duration.ofSeconds(20)).get(0))).isTrue();
    Files.createFile(stopFile);

    assertThat(node.awaitExit()).as(node.log()).isZero();
    assertThat(node.log()).contains("Threads left: []");
    assertThat(scratch).isEmptyDirectory();
  }

  private static void assertRefusesWhileTaken(NodeProcess node, String address) throws IOException {
    HostAndPort taken = HostAndPort.fromString(address);
    try (var socket = new ServerSocket(taken.getPort(), 1, InetAddress.getLoopbackAddress())) {
      assertRefuses(node, "127.0.0.1:" + socket.getLocalPort(), "in use");
    }
  }

  private static void assertRefuses(NodeProcess node, String... cause) {
    node.launch();

    assertThat(node.awaitExit()).as(node.log()).isEqualTo(2);
    assertThat(node.log()).hasLineCount(1).startsWith("belfry-node: ").contains(cause);
  }

  /** A node with one more thread, which asks for more than the heap once the node has begun. */
  static final class ExhaustsTheHeap {
    private ExhaustsTheHeap() {}

    public static void main(String[] args) {
      Thread greedy =
          new Thread(
              () -> {
                while (Thread.getDefaultUncaughtExceptionHandler() == null) {
                  Thread.onSpinWait();
                }
                System.out.println(new long[1 << 30].length);
              });
      greedy.start();
      Main.main(args);
    }
  }
}
