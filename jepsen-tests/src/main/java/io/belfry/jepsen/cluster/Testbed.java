package io.belfry.jepsen.cluster;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.NodeExit;
import io.belfry.jepsen.history.Recorder;
import io.belfry.testkit.LocalCluster;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.GetClusterResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A cluster with its links, clocks and disks. It also plays the operator, who does as a node that
 * stopped by itself says. The round's thread calls it.
 */
public final class Testbed implements AutoCloseable {
  private static final String LAST_WORDS_PREFIX = "belfry-node: ";

  private final LocalCluster cluster;
  private final Network network;
  private final Recorder recorder;
  private final Path scratch;
  private final List<SteppedClock> clocks = new ArrayList<>();
  private final Set<NodeProcess> down = new HashSet<>();
  private final Set<NodeProcess> damaged = new HashSet<>();
  private final Map<NodeProcess, Integer> logLengthsAtLaunch = new HashMap<>();

  /** Fewer timers than pending jobs, so that windows are paged in from the store. */
  private final boolean fewTimers;

  private long offsetMs;
  private long greatestOffsetMs;

  public Testbed(int size, Path directory, long seed, Recorder recorder)
      throws IOException, InterruptedException {
    this.recorder = recorder;
    fewTimers = seed % 2 == 0;
    // The shim compares paths as the kernel reports them.
    Path real = Files.createDirectories(directory).toRealPath();
    scratch = Files.createDirectories(real.resolve("scratch"));
    network = new Network(real.resolve("toxiproxy.log"), seed);
    cluster = LocalCluster.create(size, real);
  }

  public void start() throws IOException, InterruptedException {
    network.connect(nodes());
    for (NodeProcess node : nodes()) {
      setUp(node);
    }
    cluster.startAll();
  }

  /** Launches a node that waits to be added. Its links have no proxies. */
  public NodeProcess launchNewcomer() throws IOException, InterruptedException {
    NodeProcess node = cluster.addJoiner();
    setUp(node);
    clock(node).step(offsetMs);
    launch(node);
    return node;
  }

  /** Ends a node that has been removed from the cluster. */
  public void discard(NodeProcess node) throws IOException {
    tend();
    cluster.discard(node);
    down.remove(node);
  }

  private void setUp(NodeProcess node) throws IOException, InterruptedException {
    Path clockFile = scratch.resolve(node + ".clock");
    clocks.add(new SteppedClock(clockFile));
    node.mainClass(NodeLauncher.class)
        .jvmOptions("-D" + NodeLauncher.CLOCK_FILE_PROPERTY + "=" + clockFile)
        .settings("raft.snapshot-log-size = 64KiB", "memory.write-cache = 1MiB");
    if (fewTimers) {
      node.settings("memory.max-timers = 1000");
    }
    Files.createDirectories(disk(node).control());
    if (DiskShim.obstacle().isEmpty()) {
      disk(node).environment().forEach(node::environment);
    }
  }

  public LocalCluster cluster() {
    return cluster;
  }

  public List<NodeProcess> nodes() {
    return cluster.nodes();
  }

  public List<NodeProcess> others(NodeProcess node) {
    return nodes().stream().filter(other -> !other.equals(node)).toList();
  }

  public Network network() {
    return network;
  }

  public SteppedClock clock(NodeProcess node) {
    return clocks.get(node.number() - 1);
  }

  public Disk disk(NodeProcess node) {
    return new Disk(node.dataDirectory(), scratch.resolve(node + ".disk"));
  }

  /** The applied index of each node that answers. */
  public List<Long> appliedIndexes() {
    return nodes().stream()
        .flatMap(node -> node.view().stream())
        .map(GetClusterResponse::getAppliedIndex)
        .toList();
  }

  public long greatestAppliedIndex() {
    return appliedIndexes().stream().max(Long::compare).orElse(0L);
  }

  /** Sends SIGKILL to all of the nodes before it waits for any. They stay down until restarted. */
  public void kill(List<NodeProcess> nodes) throws IOException {
    tend();
    down.addAll(nodes);
    for (NodeProcess node : nodes) {
      ProcessHandle.of(node.pid())
          .filter(unused -> node.isRunning())
          .ifPresent(ProcessHandle::destroyForcibly);
    }
    nodes.forEach(NodeProcess::kill);
  }

  /** Stops a node in good order. It stays down until it is restarted. */
  public void stop(NodeProcess node) throws IOException {
    tend();
    down.add(node);
    int status = node.stop();
    if (status != 0) {
      recordExit(node, status);
    }
  }

  /** Launches those of the nodes that are down, and does not wait for them. */
  public void restart(List<NodeProcess> nodes) {
    for (NodeProcess node : nodes) {
      if (down.remove(node)) {
        launch(node);
      }
    }
  }

  /** From now until it is wiped, the node has a reason to stop by itself. */
  public void markDamaged(NodeProcess node) {
    damaged.add(node);
  }

  public void wipe(NodeProcess node) {
    node.wipe();
    damaged.remove(node);
  }

  /**
   * Records each node that has stopped by itself. A damaged one is started again, and one with a
   * full disk waits for room. Any other ends the round.
   */
  public void tend() throws IOException {
    for (NodeProcess node : nodes()) {
      if (node.isRunning() || down.contains(node)) {
        continue;
      }
      recordExit(node, node.awaitExit());
      if (disk(node).isFull()) {
        down.add(node);
      } else if (damaged.contains(node)) {
        launch(node);
      } else {
        down.add(node);
        throw new IOException(node + " stopped by itself; see " + node.logFile());
      }
    }
  }

  /** Steps every clock, one shortly after another, for the rest of the round. */
  public void stepAllClocks(long byMs) throws InterruptedException {
    long startUs = recorder.nowUs();
    for (NodeProcess node : nodes()) {
      clock(node).step(byMs);
      Thread.sleep(20);
    }
    offsetMs += byMs;
    greatestOffsetMs = Math.max(greatestOffsetMs, offsetMs);
    recorder.add(new ClusterClock.Step(startUs, recorder.nowUs(), offsetMs));
  }

  /** Takes the clocks to the furthest that they have been, so that all jobs will fall due. */
  public void catchUpClocks() throws InterruptedException {
    if (offsetMs < greatestOffsetMs) {
      stepAllClocks(greatestOffsetMs - offsetMs);
    }
  }

  Path scratch() {
    return scratch;
  }

  @Override
  public void close() throws IOException {
    try (network) {
      cluster.close();
    }
    MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
  }

  private void launch(NodeProcess node) {
    logLengthsAtLaunch.put(node, node.log().length());
    node.launch();
  }

  private void recordExit(NodeProcess node, int status) {
    String log = node.log().substring(logLengthsAtLaunch.getOrDefault(node, 0));
    String lastWords =
        log.lines().filter(line -> line.startsWith(LAST_WORDS_PREFIX)).findFirst().orElse("");
    boolean excused = damaged.contains(node) || disk(node).isFull();
    recorder.add(new NodeExit(node.id(), recorder.nowUs(), status, excused, lastWords));
  }
}
