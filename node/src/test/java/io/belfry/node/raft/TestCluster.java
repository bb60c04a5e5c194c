package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.codahale.metrics.MetricRegistry;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Command;
import io.belfry.node.model.Gather;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Real Raft nodes in this JVM, on loopback, each with a {@link ListReplica}. */
final class TestCluster implements AutoCloseable {
  static final RaftSettings.Tuning TUNING = tuning(64L << 20, 20_000);

  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();

  final List<Node> nodes = new ArrayList<>();

  /** The ids that were acknowledged, in order. */
  final List<String> written = new ArrayList<>();

  private final Path directory;
  private int lastId;

  static final class Node implements TimeSource {
    final String id;
    final Path directory;
    final int port = freePort();
    final List<Throwable> fatal = new CopyOnWriteArrayList<>();
    String clusterId = "test";
    List<Member> members;
    boolean join;
    RaftSettings.Tuning tuning;
    volatile Duration clockError = Duration.ZERO;
    ListReplica replica;
    MetricRegistry metrics;
    RaftNode raft;

    private Node(String id, Path directory) {
      this.id = id;
      this.directory = directory;
    }

    Member member() {
      return new Member(id, id + ":7400", LOOPBACK.getHostAddress() + ":" + port);
    }

    RaftSettings settings() {
      InetSocketAddress bind = new InetSocketAddress(LOOPBACK, port);
      return new RaftSettings(
          id, clusterId, members, join, bind, PeerSecurity.PLAINTEXT, directory, tuning);
    }

    void start() throws IOException {
      replica = new ListReplica();
      metrics = new MetricRegistry();
      RaftNode fresh = new RaftNode(settings(), replica, this, metrics, fatal::add);
      fresh.start(List.of());
      raft = fresh;
    }

    void stop() {
      if (raft != null) {
        raft.close();
        raft = null;
      }
    }

    boolean leads() {
      return raft != null && raft.leaderId().equals(Optional.of(id));
    }

    String problem() {
      return raft.problem().orElse("");
    }

    @Override
    public long wallNanos() {
      return SYSTEM.wallNanos() + clockError.toNanos();
    }

    @Override
    public long monotonicNanos() {
      return SYSTEM.monotonicNanos();
    }
  }

  TestCluster(Path directory, int size, RaftSettings.Tuning tuning) {
    this.directory = directory;
    for (int i = 1; i <= size; i++) {
      nodes.add(new Node("node-" + i, directory.resolve("node-" + i)));
    }
    nodes.forEach(node -> node.tuning = tuning);
    nodes.forEach(node -> node.members = nodes.stream().map(Node::member).toList());
  }

  /** Lays out one more node, which knows only itself and waits to be added. */
  Node joiner() {
    String id = "node-" + (nodes.size() + 1);
    Node node = new Node(id, directory.resolve(id));
    node.tuning = nodes.get(0).tuning;
    node.members = List.of(node.member());
    node.join = true;
    nodes.add(node);
    return node;
  }

  static RaftSettings.Tuning tuning(long snapshotBytes, int inboxCommands) {
    Duration half = Duration.ofMillis(500);
    return new RaftSettings.Tuning(
        half, half, snapshotBytes, Duration.ofHours(1), inboxCommands, 32L << 20);
  }

  static RaftSettings.Tuning tuning(Duration electionTimeout) {
    return new RaftSettings.Tuning(
        electionTimeout,
        TUNING.maxClockSkew(),
        TUNING.snapshotBytes(),
        TUNING.snapshotInterval(),
        TUNING.inboxCommands(),
        TUNING.inboxBytes());
  }

  static ConditionFactory await() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60));
  }

  static Command command(String id, int payloadBytes) {
    return Command.newBuilder()
        .setRequestId(id)
        .setGather(Gather.newBuilder().setPayload(ByteString.copyFrom(new byte[payloadBytes])))
        .build();
  }

  /** A port below the ephemeral range, which no outgoing connection takes while a node is down. */
  static int freePort() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
      if (PORTS_GIVEN.add(port) && isFree(port)) {
        return port;
      }
    }
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, LOOPBACK)) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }

  /** Starts whichever nodes are down, and waits until all are ready. */
  void start() throws IOException {
    for (Node node : nodes) {
      if (node.raft == null) {
        node.start();
      }
    }
    awaitReady();
  }

  void awaitReady() {
    await().untilAsserted(() -> assertThat(running()).extracting(Node::problem).containsOnly(""));
  }

  /** Leaves the nodes alone for as long as they need to come to rest. */
  void rest() {
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(2_500));
  }

  List<Node> running() {
    return nodes.stream().filter(node -> node.raft != null).toList();
  }

  Node leader() {
    return await()
        .until(() -> nodes.stream().filter(Node::leads).findAny(), Optional::isPresent)
        .get();
  }

  List<Node> others(Node node) {
    return nodes.stream().filter(other -> !other.id.equals(node.id)).toList();
  }

  /** Commits commands one by one, through whatever elections a busy machine may cause. */
  void write(int count, int payloadBytes) {
    for (int i = 0; i < count; i++) {
      await().until(() -> tryWrite("id-" + ++lastId, payloadBytes));
    }
  }

  private boolean tryWrite(String id, int payloadBytes) throws Exception {
    try {
      var reply = leader().raft.propose(command(id, payloadBytes)).get(60, SECONDS);
      assertThat(reply.getRefusal().getMessage()).isEqualTo(id);
      return written.add(id);
    } catch (ExecutionException e) {
      assertThat(e).hasCauseInstanceOf(ConsensusException.class);
      return false;
    }
  }

  /** Waits until the running nodes hold the same ids, with all that were acknowledged in order. */
  void awaitAgreement() {
    await()
        .untilAsserted(
            () -> {
              List<String> ids = running().get(0).replica.ids();
              assertThat(ids).containsSubsequence(written).doesNotHaveDuplicates();
              assertThat(running()).extracting(node -> node.replica.ids()).containsOnly(ids);
            });
  }

  /** Stops the followers first, so that no time goes into handing over. */
  void stop() {
    nodes.stream().filter(node -> !node.leads()).toList().forEach(Node::stop);
    nodes.forEach(Node::stop);
  }

  @Override
  public void close() {
    stop();
    assertThat(nodes).flatExtracting(node -> node.fatal).isEmpty();
  }
}
