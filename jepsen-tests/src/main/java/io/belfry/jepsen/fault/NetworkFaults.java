package io.belfry.jepsen.fault;

import io.belfry.jepsen.cluster.Network;
import io.belfry.jepsen.cluster.Network.Harm;
import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.jepsen.history.Call;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.GetClusterResponse;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Faults of the links. Each returns what showed that it bit. */
final class NetworkFaults {
  /** More entries than a follower on a sound link trails by. */
  private static final long BEHIND_ENTRIES = 50;

  private static final int MIN_BURSTS = 3;
  private static final int MAX_BURSTS = 40;

  private NetworkFaults() {}

  static String isolateLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    scene.begin();
    scene.isolate(List.of(leader));
    return scene.awaitSuccessor(leader);
  }

  static String muteLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    scene.harm(scene.testbed.network().from(List.of(leader), scene.testbed.nodes()), Harm.DROP);
    return scene.awaitSuccessor(leader);
  }

  static String deafenNode(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess node = scene.random.nextBoolean() ? scene.leader() : scene.follower();
    scene.harm(scene.testbed.network().from(scene.testbed.nodes(), List.of(node)), Harm.DROP);
    return awaitStraggler(scene);
  }

  /** Two halves, one with the leader, that can both reach the node in the middle. */
  static String bridge(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    List<NodeProcess> nodes = new ArrayList<>(scene.testbed.others(leader));
    Collections.shuffle(nodes, scene.random);
    nodes.add(0, leader);
    int middle = nodes.size() / 2;
    List<NodeProcess> left = nodes.subList(0, middle);
    List<NodeProcess> right = nodes.subList(middle + 1, nodes.size());
    scene.harm(scene.testbed.network().between(left, right), Harm.DROP);
    return awaitStraggler(scene);
  }

  static String flap(Scene scene) throws IOException, InterruptedException, NoBite {
    long term = greatestTerm(scene);
    for (int flaps = 1; flaps <= MAX_BURSTS; flaps++) {
      NodeProcess target =
          scene.testbed.cluster().leader().orElseGet(() -> scene.oneOf(scene.testbed.nodes()));
      try (Closeable cut = scene.isolate(List.of(target))) {
        Thread.sleep(200 + scene.random.nextInt(1000));
      }
      Thread.sleep(100 + scene.random.nextInt(400));
      if (flaps >= MIN_BURSTS && greatestTerm(scene) > term) {
        return "the leader's links went down " + flaps + " times, and the term rose";
      }
    }
    throw new NoBite("an election");
  }

  static String delay(Scene scene) throws IOException, InterruptedException, NoBite {
    long latencyMs = 20L + scene.random.nextInt(40);
    List<NodeProcess> all = scene.testbed.nodes();
    scene.harm(scene.testbed.network().from(all, all), Harm.delay(latencyMs, latencyMs / 2));
    scene.begin();
    // A commit takes a round trip, and jitter takes at most half off each way.
    scene.await(
        "writes to take " + latencyMs + " ms",
        () -> {
          List<Call> writes = scene.calls().stream().filter(Call::storedJobs).toList();
          return !writes.isEmpty()
              && writes.stream().allMatch(w -> w.endUs() - w.startUs() >= latencyMs * 1000);
        });
    return "no write took less than " + latencyMs + " ms";
  }

  static String throttle(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess node = scene.follower();
    scene.harm(
        scene.testbed.network().from(scene.testbed.nodes(), List.of(node)), Harm.throttle(8));
    return awaitStraggler(scene);
  }

  static String reset(Scene scene) throws IOException, InterruptedException, NoBite {
    Network network = scene.testbed.network();
    List<Network.Flow> flows = new ArrayList<>(network.repliesToClients());
    flows.addAll(network.from(scene.testbed.nodes(), scene.testbed.nodes()));
    for (int bursts = 1; bursts <= MAX_BURSTS; bursts++) {
      try (Closeable resets = scene.harm(flows, Harm.RESET)) {
        Thread.sleep(150);
      }
      Thread.sleep(100 + scene.random.nextInt(400));
      if (bursts >= MIN_BURSTS && scene.calls().stream().anyMatch(call -> call.tries() > 1)) {
        return "calls broke off in " + bursts + " bursts of resets, and were sent again";
      }
    }
    throw new NoBite("a call to break off");
  }

  static String loseReplies(Scene scene) throws IOException, InterruptedException, NoBite {
    long index = scene.testbed.greatestAppliedIndex();
    scene.harm(scene.testbed.network().repliesToClients(), Harm.DROP);
    scene.begin();
    Thread.sleep(1500);
    scene.await(
        "the log to grow while no write is answered",
        () ->
            scene.testbed.greatestAppliedIndex() > index
                && scene.calls().stream().noneMatch(Call::storedJobs));
    return "the log grew while no write was answered";
  }

  private static String awaitStraggler(Scene scene)
      throws IOException, InterruptedException, NoBite {
    scene.await(
        "a node to fall behind",
        () -> {
          var indexes =
              scene.testbed.appliedIndexes().stream().mapToLong(i -> i).summaryStatistics();
          return indexes.getCount() > 1 && indexes.getMax() - indexes.getMin() > BEHIND_ENTRIES;
        });
    return "a node fell more than " + BEHIND_ENTRIES + " entries behind";
  }

  private static long greatestTerm(Scene scene) {
    return scene.testbed.nodes().stream()
        .flatMap(node -> node.view().stream())
        .mapToLong(GetClusterResponse::getTerm)
        .max()
        .orElse(0);
  }
}
