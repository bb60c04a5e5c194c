package io.belfry.jepsen.fault;

import io.belfry.jepsen.cluster.DataLayout;
import io.belfry.jepsen.cluster.Network;
import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.testkit.NodeProcess;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Kills, pauses, restarts and power cuts. Each returns what showed that it bit. */
final class ProcessFaults {
  private static final int KILLED_STATUS = 128 + 9;
  private static final int SNAPSHOT_TRIES = 5;

  private ProcessFaults() {}

  static String killLeader(Scene scene) throws IOException, NoBite {
    return kill(scene, List.of(scene.leader()));
  }

  static String killFollower(Scene scene) throws IOException, NoBite {
    return kill(scene, List.of(scene.follower()));
  }

  static String killMajority(Scene scene) throws IOException, NoBite {
    List<NodeProcess> nodes = new ArrayList<>(scene.testbed.nodes());
    Collections.shuffle(nodes, scene.random);
    return kill(scene, nodes.subList(0, nodes.size() / 2 + 1));
  }

  static String killAll(Scene scene) throws IOException, NoBite {
    return kill(scene, scene.testbed.nodes());
  }

  static String cutPower(Scene scene) throws IOException, NoBite {
    String killed = killAll(scene);
    long discarded = 0;
    for (NodeProcess node : scene.testbed.nodes()) {
      discarded += scene.testbed.disk(node).cutPower();
    }
    // RocksDB never syncs its own text log, so a working shim always finds something.
    if (discarded == 0) {
      throw new NoBite("bytes that were not synced");
    }
    return killed + ", and " + discarded + " unsynced bytes were thrown away";
  }

  static String pauseLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    pause(scene, leader);
    return scene.awaitSuccessor(leader);
  }

  static String pauseFollower(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess follower = scene.follower();
    pause(scene, follower);
    // The health check's own deadline is several election time-outs.
    scene.await(follower + " to fall silent", () -> !follower.isReady());
    return follower + " fell silent";
  }

  static String restartEach(Scene scene) throws IOException, InterruptedException, NoBite {
    for (NodeProcess node : scene.testbed.nodes()) {
      scene.testbed.stop(node);
      scene.testbed.restart(List.of(node));
      scene.await(node + " to be ready again", node::isReady);
    }
    return "each node stopped and came back in turn";
  }

  static String killInSave(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess node = scene.oneOf(scene.testbed.nodes());
    for (int i = 0; i < SNAPSHOT_TRIES; i++) {
      if (killInSnapshot(scene, node, new DataLayout(node).saving())) {
        return node + " died with a snapshot half saved";
      }
      revive(scene, node);
    }
    throw new NoBite("a kill before the save was over");
  }

  static String killInInstall(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess node = scene.follower();
    Network network = scene.testbed.network();
    for (int i = 0; i < SNAPSHOT_TRIES; i++) {
      leaveBehind(scene, node).close();
      try (Closeable slow =
          scene.harm(
              network.from(scene.testbed.nodes(), List.of(node)), Network.Harm.throttle(200))) {
        if (killInSnapshot(scene, node, new DataLayout(node).receiving())) {
          return node + " died with a snapshot half received";
        }
      }
      revive(scene, node);
    }
    throw new NoBite("a kill before the install was over");
  }

  /** Has a follower catch up by snapshot, and then lead. */
  static String leadAfterInstall(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess node = scene.follower();
    leaveBehind(scene, node).close();
    long index = scene.testbed.greatestAppliedIndex();
    scene.await(
        node + " to install a snapshot",
        () -> node.view().filter(view -> view.getAppliedIndex() >= index).isPresent());
    makeLead(scene, node);
    return node + " installed a snapshot and then led";
  }

  /** Cuts off one leader after another until the node wins an election. */
  static void makeLead(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    long deadlineUs = scene.recorder.nowUs() + 2 * Scene.BITE_LIMIT.toNanos() / 1000;
    for (NodeProcess leader = scene.leader(); !leader.equals(node); leader = scene.leader()) {
      if (scene.recorder.nowUs() > deadlineUs) {
        throw new NoBite(node + " to win an election");
      }
      try (Closeable cut = scene.isolate(List.of(leader))) {
        var unused = scene.awaitSuccessor(leader);
      }
      Thread.sleep(500);
    }
  }

  /** Cuts a node off, and returns the cut once the others have dropped the log that it needs. */
  static Closeable leaveBehind(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    Closeable cut = scene.isolate(List.of(node));
    // The log is cut only up to the snapshot before the newest.
    for (int snapshots = 0; snapshots < 2; snapshots++) {
      long index = scene.testbed.greatestAppliedIndex();
      scene.await(
          "the others to take a snapshot",
          () ->
              scene.testbed.others(node).stream()
                  .allMatch(other -> new DataLayout(other).snapshotIndex() > index));
    }
    return cut;
  }

  private static boolean killInSnapshot(Scene scene, NodeProcess node, Path unfinished)
      throws IOException, InterruptedException, NoBite {
    long deadlineUs = scene.recorder.nowUs() + Scene.BITE_LIMIT.toNanos() / 1000;
    while (!Files.exists(unfinished)) {
      if (scene.recorder.nowUs() > deadlineUs) {
        throw new NoBite("a snapshot on " + node);
      }
      scene.testbed.tend();
      Thread.sleep(1);
    }
    Thread.sleep(scene.random.nextInt(5));
    scene.kill(List.of(node));
    return Files.exists(unfinished);
  }

  private static void revive(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    scene.testbed.restart(List.of(node));
    scene.await(node + " to be ready again", node::isReady);
  }

  private static String kill(Scene scene, List<NodeProcess> nodes) throws IOException, NoBite {
    scene.begin();
    scene.kill(nodes);
    if (nodes.stream().noneMatch(node -> node.awaitExit() == KILLED_STATUS)) {
      throw new NoBite(nodes + " to die of SIGKILL");
    }
    return nodes + " died of SIGKILL";
  }

  private static void pause(Scene scene, NodeProcess node) {
    scene.begin();
    node.pause();
    scene.onHeal(
        () -> {
          if (node.isPaused()) {
            node.resume();
          }
        });
  }
}
