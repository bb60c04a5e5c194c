package io.belfry.testkit;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.belfry.v1.GetClusterResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Real node processes on loopback, run from this JVM's class path. None outlives this JVM.
 *
 * <pre>{@code
 * try (LocalCluster cluster = LocalCluster.start(3, node -> node.settings("disk-reserve = 0"))) {
 *   cluster.awaitLeader().kill();
 *   cluster.awaitLeader().scheduler().schedule(request);
 * }
 * }</pre>
 *
 * <p>Closing it deletes the nodes' data. Their logs and settings stay in {@link #directory()}.
 */
public final class LocalCluster implements AutoCloseable {
  private final String id = "test-" + UUID.randomUUID();
  private final Path directory;
  private final List<NodeProcess> founders;
  private final List<NodeProcess> nodes;
  private int lastNumber;

  private LocalCluster(int size, Path directory) {
    this.directory = directory;
    founders = IntStream.rangeClosed(1, size).mapToObj(n -> new NodeProcess(this, n)).toList();
    nodes = new CopyOnWriteArrayList<>(founders);
    lastNumber = size;
  }

  /** Starts a cluster, and returns once every node is ready. */
  public static LocalCluster start(int size) {
    return start(size, node -> {});
  }

  /** Sets up each node, starts the cluster, and returns once every node is ready. */
  public static LocalCluster start(int size, Consumer<NodeProcess> setUp) {
    LocalCluster cluster = create(size);
    try {
      cluster.nodes.forEach(setUp);
      cluster.startAll();
      return cluster;
    } catch (RuntimeException | Error e) {
      cluster.close();
      throw e;
    }
  }

  /** Lays out a cluster in a new directory under {@code target/clusters}, and starts nothing. */
  public static LocalCluster create(int size) {
    try {
      Path parent = Files.createDirectories(Path.of("target", "clusters"));
      return create(size, Files.createTempDirectory(parent, callerName() + "-"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Lays out a cluster in the given directory, and starts nothing. */
  public static LocalCluster create(int size, Path directory) {
    try {
      return new LocalCluster(size, Files.createDirectories(directory).toAbsolutePath());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The nodes' {@code cluster-id}. */
  public String id() {
    return id;
  }

  /** Holds {@code node-N.log}, {@code node-N.conf} and the data directory {@code node-N}. */
  public Path directory() {
    return directory;
  }

  /** The founders and the joiners, whether or not they are members now. */
  public List<NodeProcess> nodes() {
    return List.copyOf(nodes);
  }

  /**
   * Lays out one more node, with {@code join = true} and settings that name only itself. The caller
   * starts it, and has the cluster add it.
   */
  public synchronized NodeProcess addJoiner() {
    NodeProcess node = new NodeProcess(this, ++lastNumber).settings("join = true");
    nodes.add(node);
    return node;
  }

  /** Kills a node for good, and deletes its data. */
  public void discard(NodeProcess node) {
    node.kill();
    nodes.remove(node);
    node.channel().shutdownNow();
    deleteTree(directory.resolve(node.id()));
  }

  /** The members that a node's settings name. */
  List<NodeProcess> knownTo(NodeProcess node) {
    return founders.contains(node) ? founders : List.of(node);
  }

  /** The node with this number, from 1. */
  public NodeProcess node(int number) {
    return node("node-" + number);
  }

  /** The node with this member id. */
  public NodeProcess node(String id) {
    return nodes.stream().filter(node -> node.id().equals(id)).findAny().orElseThrow();
  }

  /** Every node's advertised address, separated by commas, as a client takes them. */
  public String servers() {
    return nodes.stream().map(NodeProcess::advertisedAddress).collect(joining(","));
  }

  /** Starts the nodes that are down, side by side, and returns once every node is ready. */
  public void startAll() {
    nodes.stream().filter(node -> !node.isRunning()).forEach(NodeProcess::launch);
    nodes.forEach(NodeProcess::awaitAnswering);
    awaitReady();
  }

  /** Sends SIGKILL to all nodes, and only then waits for them to be gone. */
  public void killAll() {
    nodes.forEach(NodeProcess::sendKill);
    nodes.forEach(NodeProcess::kill);
  }

  /** Waits until every node that runs and is not paused is ready. */
  public void awaitReady() {
    nodes.stream().filter(LocalCluster::isAwake).forEach(NodeProcess::awaitReady);
  }

  /** Of the nodes that say they lead, the one with the highest term. */
  public Optional<NodeProcess> leader() {
    return nodes.stream()
        .flatMap(node -> node.view().stream())
        .filter(view -> view.getLeaderId().equals(view.getNodeId()))
        .max(comparingLong(GetClusterResponse::getTerm))
        .map(view -> node(view.getNodeId()));
  }

  /** Waits until there is a {@link #leader()}. */
  @CanIgnoreReturnValue
  public NodeProcess awaitLeader() {
    return Polling.await("a leader", this::leader, this::logTails);
  }

  /** Waits for a leader, and returns the other nodes that run and are not paused. */
  public List<NodeProcess> followers() {
    NodeProcess leader = awaitLeader();
    return nodes.stream().filter(node -> !node.equals(leader) && isAwake(node)).toList();
  }

  /** The end of each node's log, for the message of a failure. */
  public String logTails() {
    return nodes.stream().map(NodeProcess::logTail).collect(joining("\n"));
  }

  @Override
  public void close() {
    killAll();
    for (NodeProcess node : nodes) {
      node.channel().shutdownNow();
      deleteTree(directory.resolve(node.id()));
    }
  }

  static void deleteTree(Path root) {
    try {
      if (Files.exists(root)) {
        MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isAwake(NodeProcess node) {
    return node.isRunning() && !node.isPaused();
  }

  /** The simple name of the class that asked for a cluster, by which its logs can be found. */
  private static String callerName() {
    String name =
        StackWalker.getInstance()
            .walk(
                frames ->
                    frames
                        .map(StackWalker.StackFrame::getClassName)
                        .filter(caller -> !caller.equals(LocalCluster.class.getName()))
                        .findFirst())
            .orElse("cluster");
    return name.substring(name.lastIndexOf('.') + 1);
  }
}
