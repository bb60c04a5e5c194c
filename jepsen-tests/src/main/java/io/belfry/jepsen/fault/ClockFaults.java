package io.belfry.jepsen.fault;

import io.belfry.jepsen.cluster.SteppedClock;
import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.testkit.NodeProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Steps of the wall clocks. Each returns what showed that it bit. */
final class ClockFaults {
  private static final List<Duration> STEPS =
      List.of(Duration.ofSeconds(3), Duration.ofHours(2), Duration.ofDays(365));

  private ClockFaults() {}

  static String stepLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    return stepOne(scene, scene.leader());
  }

  static String stepFollower(Scene scene) throws IOException, InterruptedException, NoBite {
    return stepOne(scene, scene.follower());
  }

  /** The old leader wakes with a wrong clock, believing that it still leads. */
  static String stepPausedLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    leader.pause();
    Duration step = anyStep(scene);
    SteppedClock clock = step(scene, leader, step);
    try {
      var unused = scene.awaitSuccessor(leader);
    } finally {
      leader.resume();
    }
    scene.await(leader + " to read its clock", clock::wasRead);
    return leader + " was deposed in its sleep, and woke to a clock stepped by " + step;
  }

  static String stepAll(Scene scene) throws IOException, InterruptedException, NoBite {
    Duration step = anyStep(scene);
    scene.testbed.stepAllClocks(step.toMillis());
    scene.await(
        "all nodes to read their clocks",
        () -> scene.testbed.nodes().stream().allMatch(node -> scene.testbed.clock(node).wasRead()));
    return "all nodes read clocks stepped by " + step;
  }

  private static String stepOne(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    Duration step = anyStep(scene);
    SteppedClock clock = step(scene, node, step);
    scene.await(node + " to read its clock", clock::wasRead);
    return node + " read a clock stepped by " + step;
  }

  private static SteppedClock step(Scene scene, NodeProcess node, Duration step) {
    SteppedClock clock = scene.testbed.clock(node);
    scene.begin();
    clock.step(step.toMillis());
    scene.onHeal(() -> clock.step(-step.toMillis()));
    return clock;
  }

  private static Duration anyStep(Scene scene) {
    return scene.oneOf(STEPS).multipliedBy(scene.random.nextBoolean() ? 1 : -1);
  }
}
