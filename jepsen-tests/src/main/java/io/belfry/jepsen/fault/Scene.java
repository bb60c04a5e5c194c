package io.belfry.jepsen.fault;

import io.belfry.jepsen.cluster.Network;
import io.belfry.jepsen.cluster.Testbed;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Recorder;
import io.belfry.testkit.NodeProcess;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** What one fault acts on, and what must be undone to heal it. */
final class Scene {
  /** How long a fault may take to show its effect. */
  static final Duration BITE_LIMIT = Duration.ofSeconds(60);

  private static final long POLL_MS = 100;

  /** The fault's effect did not show. */
  static final class NoBite extends Exception {
    private static final long serialVersionUID = 1L;

    NoBite(String awaited) {
      super("waited in vain for " + awaited);
    }
  }

  final Testbed testbed;
  final Recorder recorder;
  final Random random;

  /** The one node whose disk this round may harm, since damage can lie hidden for a while. */
  final NodeProcess victim;

  private final Deque<Closeable> healing = new ArrayDeque<>();
  private long startUs;

  Scene(Testbed testbed, Recorder recorder, Random random, NodeProcess victim) {
    this.testbed = testbed;
    this.recorder = recorder;
    this.random = random;
    this.victim = victim;
    startUs = recorder.nowUs();
  }

  /** Marks the fault's start, after the search for its target. */
  void begin() {
    startUs = recorder.nowUs();
  }

  long startUs() {
    return startUs;
  }

  /** The calls that began under this fault and have ended. */
  List<Call> calls() {
    return recorder.callsSince(startUs);
  }

  NodeProcess leader() {
    return testbed.cluster().awaitLeader();
  }

  NodeProcess follower() {
    return oneOf(testbed.cluster().followers());
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Kills nodes until the fault is healed. */
  void kill(List<NodeProcess> nodes) throws IOException {
    testbed.kill(nodes);
    onHeal(() -> testbed.restart(nodes));
  }

  /** Harms flows until the fault is healed, or the result is closed. */
  Closeable harm(List<Network.Flow> flows, Network.Harm harm) throws IOException {
    Closeable undo = testbed.network().harm(flows, harm);
    onHeal(undo);
    return undo;
  }

  /** Cuts nodes off from the rest, but not from clients. */
  Closeable isolate(List<NodeProcess> nodes) throws IOException {
    List<NodeProcess> rest = testbed.nodes().stream().filter(n -> !nodes.contains(n)).toList();
    return harm(testbed.network().between(nodes, rest), Network.Harm.DROP);
  }

  void onHeal(Closeable undo) {
    healing.push(undo);
  }

  void heal() throws IOException {
    while (!healing.isEmpty()) {
      healing.pop().close();
    }
  }

  /** Waits for the fault's effect. */
  void await(String what, BooleanSupplier seen) throws IOException, InterruptedException, NoBite {
    if (!within(BITE_LIMIT, seen)) {
      throw new NoBite(what);
    }
  }

  /** Waits until another node leads, and says which. */
  String awaitSuccessor(NodeProcess old) throws IOException, InterruptedException, NoBite {
    await(
        "a successor to " + old,
        () -> testbed.cluster().leader().filter(leader -> !leader.equals(old)).isPresent());
    return "another node took over from " + old;
  }

  boolean within(Duration limit, BooleanSupplier seen) throws IOException, InterruptedException {
    long deadlineUs = recorder.nowUs() + limit.toNanos() / 1000;
    while (!seen.getAsBoolean()) {
      if (recorder.nowUs() > deadlineUs) {
        return false;
      }
      testbed.tend();
      Thread.sleep(POLL_MS);
    }
    return true;
  }
}
