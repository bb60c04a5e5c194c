package io.belfry.bench.driver;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.QueueSettings;
import io.belfry.testkit.FreePorts;
import io.belfry.v1.AdminGrpc;
import io.belfry.v1.GetClusterRequest;
import io.belfry.v1.GetClusterResponse;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Nodes that {@code bin/belfry-node} runs, with no setting but their addresses. */
public final class BelfryCluster extends Deployment {
  /** The name of the queue behind {@link #driver}. */
  public static final String QUEUE = "bench";

  private record Node(String id, Server server, String address, ManagedChannel channel) {}

  private final List<Node> nodes = new ArrayList<>();

  /** The one change to the defaults, so that finished jobs are swept during a run. */
  private final QueueSettings settings;

  BelfryCluster(Site site, int size) throws IOException {
    settings = QueueSettings.unchanged().withRetention(site.retention());
    List<String> members = new ArrayList<>();
    List<String> peerAddresses = new ArrayList<>();
    for (int n = 1; n <= size; n++) {
      String id = "node-" + n;
      String address = HOST + ":" + FreePorts.take();
      String peerAddress = HOST + ":" + FreePorts.take();
      var channel =
          Grpc.newChannelBuilder(address, InsecureChannelCredentials.create())
              .disableRetry()
              .build();
      nodes.add(new Node(id, addServer(site, id), address, channel));
      peerAddresses.add(peerAddress);
      members.add(
          "{ id = %s, client-address = \"%s\", peer-address = \"%s\" }"
              .formatted(id, address, peerAddress));
    }
    for (int i = 0; i < size; i++) {
      Node node = nodes.get(i);
      Files.write(
          node.server.directory.resolve("node.conf"),
          List.of(
              "node-id = " + node.id,
              "data-dir = data",
              "listen.client = \"" + node.address + "\"",
              "listen.peer = \"" + peerAddresses.get(i) + "\"",
              "listen.http = \"" + HOST + ":" + FreePorts.take() + "\"",
              "members = " + members));
      String script = site.checkout().resolve("bin/belfry-node").toString();
      node.server.builder.command(script, "--config", "node.conf");
      node.server.builder.environment().remove("BELFRY_LOG_DIR");
    }
  }

  @Override
  public void start() throws InterruptedException {
    servers.forEach(Server::launch);
    awaitAllReady();
  }

  /** Waits until every node votes and knows a leader. */
  public void awaitAllReady() throws InterruptedException {
    for (Node node : nodes) {
      awaitReady(node.server, () -> isServing(node.channel));
    }
  }

  @Override
  Driver connect() {
    return queues(List.of(QUEUE)).get(0);
  }

  /** Creates queues, and returns drivers of them that share a new client. */
  public List<Driver> queues(List<String> names) {
    Belfry client = own(Belfry.connect(nodes.stream().map(Node::address).collect(joining(","))));
    List<JobQueue<byte[]>> queues =
        names.stream().map(name -> client.queue(name, Codec.bytes())).toList();
    for (int from = 0; from < queues.size(); from += Driver.WINDOW) {
      IntStream.range(from, Math.min(queues.size(), from + Driver.WINDOW))
          .mapToObj(i -> queues.get(i).configureAsync(settings))
          .toList()
          .forEach(CompletableFuture::join);
    }
    return queues.stream().<Driver>map(BelfryDriver::new).toList();
  }

  @Override
  public List<Server> nodes() throws InterruptedException {
    Node leader = leader();
    return servers.stream().sorted(comparing(server -> !server.equals(leader.server))).toList();
  }

  /** A bare channel to the leader. */
  public Channel leaderChannel() throws InterruptedException {
    return leader().channel;
  }

  /** The Raft term, which grows with each election. */
  public long term() throws InterruptedException {
    return view(leader()).getTerm();
  }

  @Override
  public OptionalLong latestSnapshot() throws InterruptedException {
    return OptionalLong.of(
        leader().server.dataFiles("raft/snapshots").stream()
            .filter(name -> name.matches("\\d+"))
            .mapToLong(Long::parseLong)
            .max()
            .orElse(0));
  }

  @Override
  public void close() throws Exception {
    nodes.forEach(node -> node.channel.shutdownNow());
    try {
      // A profiler writes its file when the JVM exits in good order.
      if (System.getenv("BELFRY_JAVA_OPTS") != null) {
        disconnect();
        stopInOrder();
      }
    } finally {
      super.close();
    }
  }

  private Node leader() throws InterruptedException {
    List<Node> leaders = new ArrayList<>();
    Node first = nodes.get(0);
    awaitReady(
        first.server,
        () -> {
          String id = view(first).getLeaderId();
          return leaders.addAll(nodes.stream().filter(node -> node.id.equals(id)).toList());
        });
    return leaders.get(0);
  }

  private static GetClusterResponse view(Node node) {
    return AdminGrpc.newBlockingStub(node.channel)
        .withDeadlineAfter(10, SECONDS)
        .getCluster(GetClusterRequest.getDefaultInstance());
  }

  private static boolean isServing(ManagedChannel channel) {
    channel.resetConnectBackoff();
    var health = HealthGrpc.newBlockingStub(channel).withDeadlineAfter(2, SECONDS);
    return health.check(HealthCheckRequest.getDefaultInstance()).getStatus()
        == ServingStatus.SERVING;
  }
}
