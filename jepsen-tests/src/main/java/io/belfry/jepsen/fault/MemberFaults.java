package io.belfry.jepsen.fault;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.jepsen.fault.Scene.NoBite;
import io.belfry.jepsen.history.Call;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.AddMemberRequest;
import io.belfry.v1.MembershipGrpc.MembershipBlockingStub;
import io.belfry.v1.RemoveMemberRequest;
import io.belfry.v1.TransferLeaderRequest;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Changes of the members. Each returns what showed that it bit. Healing brings back the founders
 * and removes the newcomers, by more changes, so that later faults find the cluster that they know.
 */
final class MemberFaults {
  private static final int CALL_SECONDS = 10;
  private static final int MAX_KILL_DELAY_MS = 1_200;

  private interface Steps {
    void run() throws IOException, InterruptedException, NoBite;
  }

  private MemberFaults() {}

  /** Adds two nodes, and kills as many founders as only the larger cluster can lose. */
  static String grow(Scene scene) throws IOException, InterruptedException, NoBite {
    List<NodeProcess> founders = new ArrayList<>(scene.testbed.nodes());
    List<NodeProcess> newcomers = List.of(newcomer(scene), newcomer(scene));
    for (NodeProcess node : newcomers) {
      add(scene, node);
    }
    NodeProcess leader = scene.oneOf(newcomers);
    TransferLeaderRequest request = TransferLeaderRequest.newBuilder().setId(leader.id()).build();
    insist(scene, leader + " to lead", stub -> stub.transferLeader(request));
    Collections.shuffle(founders, scene.random);
    List<NodeProcess> killed = List.copyOf(founders.subList(0, founders.size() / 2 + 1));
    scene.kill(killed);
    awaitCommit(scene);
    return newcomers + " joined, and the cluster went on without " + killed;
  }

  /** Replaces a killed node. When it is healed, the node returns with its old data. */
  static String replaceDead(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess dead = scene.oneOf(scene.testbed.nodes());
    NodeProcess newcomer = newcomer(scene);
    scene.testbed.kill(List.of(dead));
    onHeal(
        scene,
        () -> {
          scene.testbed.restart(List.of(dead));
          if (!votes(scene, dead)) {
            awaitRemovalKnown(scene, dead);
          }
          add(scene, dead);
        });
    add(scene, newcomer);
    remove(scene, dead);
    awaitCommit(scene);
    return newcomer + " took the place of " + dead;
  }

  /** Removes the leader and leaves it running. When it is healed, it joins with an empty disk. */
  static String removeLeader(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess leader = scene.leader();
    add(scene, newcomer(scene));
    TransferLeaderRequest request = TransferLeaderRequest.newBuilder().setId(leader.id()).build();
    insist(scene, leader + " to lead", stub -> stub.transferLeader(request));
    onHeal(
        scene,
        () -> {
          if (!votes(scene, leader)) {
            scene.testbed.kill(List.of(leader));
            scene.testbed.wipe(leader);
            scene.testbed.restart(List.of(leader.settings("join = true")));
          }
          add(scene, leader);
        });
    remove(scene, leader);
    awaitRemovalKnown(scene, leader);
    awaitCommit(scene);
    return leader + " was removed while it led";
  }

  /** Kills the leader while a node joins, and again while it is removed. */
  static String killInChange(Scene scene) throws IOException, InterruptedException, NoBite {
    NodeProcess newcomer = newcomer(scene);
    insist(scene, newcomer + " to be added", stub -> stub.addMember(addition(newcomer)));
    Thread.sleep(scene.random.nextInt(MAX_KILL_DELAY_MS));
    NodeProcess first = scene.leader();
    scene.kill(List.of(first));
    scene.await(newcomer + " to vote without another call", () -> votes(scene, newcomer));
    scene.testbed.restart(List.of(first));
    scene.await(first + " to be ready again", first::isReady);

    NodeProcess second = scene.leader();
    CompletableFuture<Optional<String>> call =
        CompletableFuture.supplyAsync(
            () -> attempt(second, stub -> stub.removeMember(removal(newcomer))));
    Thread.sleep(scene.random.nextInt(40));
    scene.kill(List.of(second));
    String outcome = call.join().isEmpty() ? "after" : "before";
    return "%s died while %s joined, and %s died %s it confirmed the removal"
        .formatted(first, newcomer, second, outcome);
  }

  /** Starts a node that waits to be added, and is gone again once the fault is healed. */
  private static NodeProcess newcomer(Scene scene) throws IOException, InterruptedException {
    NodeProcess node = scene.testbed.launchNewcomer();
    onHeal(
        scene,
        () -> {
          remove(scene, node);
          scene.testbed.discard(node);
        });
    return node;
  }

  private static void add(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    if (!votes(scene, node)) {
      insist(scene, node + " to be added", stub -> stub.addMember(addition(node)));
    }
    scene.await(node + " to vote", () -> node.isReady() && votes(scene, node));
  }

  private static void remove(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    insist(scene, node + " to be removed", stub -> stub.removeMember(removal(node)));
  }

  private static AddMemberRequest addition(NodeProcess node) {
    return AddMemberRequest.newBuilder()
        .setId(node.id())
        .setPeerAddress(node.peerAddress())
        .setClientAddress(node.advertisedAddress())
        .build();
  }

  private static RemoveMemberRequest removal(NodeProcess node) {
    return RemoveMemberRequest.newBuilder().setId(node.id()).build();
  }

  private static boolean votes(Scene scene, NodeProcess node) {
    return lists(scene.leader(), node).orElse(false);
  }

  /** Whether one node names another among the voters, if it answers. */
  private static Optional<Boolean> lists(NodeProcess asked, NodeProcess node) {
    return asked
        .view()
        .map(view -> view.getMembersList().stream().anyMatch(it -> it.getId().equals(node.id())));
  }

  private static void awaitRemovalKnown(Scene scene, NodeProcess node)
      throws IOException, InterruptedException, NoBite {
    scene.await(
        node + " to know that it was removed",
        () -> lists(node, node).equals(Optional.of(false)) && !node.isReady());
  }

  private static void awaitCommit(Scene scene) throws IOException, InterruptedException, NoBite {
    long sinceUs = scene.recorder.nowUs();
    scene.await(
        "the new members to store a job",
        () -> scene.recorder.callsSince(sinceUs).stream().anyMatch(Call::storedJobs));
  }

  /** Repeats a call, as an operator would while nodes start or the leader changes. */
  private static void insist(Scene scene, String what, Consumer<MembershipBlockingStub> call)
      throws IOException, InterruptedException, NoBite {
    if (!scene.within(Scene.BITE_LIMIT, () -> attempt(scene.leader(), call).isEmpty())) {
      Optional<String> error = attempt(scene.leader(), call);
      if (error.isPresent()) {
        throw new NoBite(what + ": " + error.get());
      }
    }
  }

  /** Makes a call, and returns its error. */
  private static Optional<String> attempt(NodeProcess node, Consumer<MembershipBlockingStub> call) {
    try {
      call.accept(node.membership().withDeadlineAfter(CALL_SECONDS, SECONDS));
      return Optional.empty();
    } catch (StatusRuntimeException e) {
      return Optional.of(e.getStatus().getCode() + ", " + e.getStatus().getDescription());
    }
  }

  private static void onHeal(Scene scene, Steps steps) {
    scene.onHeal(
        () -> {
          try {
            steps.run();
          } catch (NoBite e) {
            throw new IOException("could not bring the founders back: " + e.getMessage(), e);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
          }
        });
  }
}
