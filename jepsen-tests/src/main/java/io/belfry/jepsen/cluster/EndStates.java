package io.belfry.jepsen.cluster;

import io.belfry.jepsen.history.Recorder;
import io.belfry.jepsen.history.ReplicaState;
import io.belfry.node.store.StateDigest;
import io.belfry.testkit.NodeProcess;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Stops all nodes at one log index, and digests the snapshot that each takes as it stops. */
public final class EndStates {
  private static final int TRIES = 20;
  private static final long SETTLE_MS = 300;

  private EndStates() {}

  public static void record(Testbed testbed, Recorder recorder)
      throws IOException, InterruptedException {
    freeze(testbed);
    for (NodeProcess node : testbed.nodes()) {
      testbed.stop(node);
    }
    List<ReplicaState> states = new ArrayList<>();
    for (NodeProcess node : testbed.nodes()) {
      DataLayout layout = new DataLayout(node);
      Path scratch = testbed.scratch().resolve(node + ".digest");
      String digest = StateDigest.of(layout.snapshotState(), scratch);
      states.add(new ReplicaState(node.id(), layout.snapshotIndex(), digest));
    }
    // All or none, since a history does not say how many there should be.
    states.forEach(recorder::add);
  }

  /** Even an idle leader sweeps, and a stopping one hands over, so all links are cut first. */
  private static void freeze(Testbed testbed) throws IOException, InterruptedException {
    Network network = testbed.network();
    for (int tries = 1; ; tries++) {
      for (int i = 0; i < 100 && !level(testbed); i++) {
        testbed.tend();
        Thread.sleep(50);
      }
      Closeable cut =
          network.harm(network.from(testbed.nodes(), testbed.nodes()), Network.Harm.DROP);
      Thread.sleep(SETTLE_MS);
      if (level(testbed) || tries == TRIES) {
        return;
      }
      cut.close();
    }
  }

  private static boolean level(Testbed testbed) {
    List<Long> indexes = testbed.appliedIndexes();
    return indexes.size() == testbed.nodes().size() && indexes.stream().distinct().count() == 1;
  }
}
