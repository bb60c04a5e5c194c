package io.belfry.jepsen.fault;

import io.belfry.jepsen.check.Failover;
import io.belfry.jepsen.check.Liveness;
import io.belfry.jepsen.cluster.Testbed;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.Recorder;
import io.belfry.testkit.NodeProcess;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleRequest;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/** Applies episodes of faults, heals them, and waits for the cluster to be whole again. */
public final class Nemesis {
  private record Applied(Fault fault, Scene scene, boolean bit, String evidence) {}

  private final Testbed testbed;
  private final Recorder recorder;
  private final Random random;
  private final NodeProcess victim;

  public Nemesis(Testbed testbed, Recorder recorder, long seed) {
    this.testbed = testbed;
    this.recorder = recorder;
    random = new Random(seed);
    victim = testbed.nodes().get(random.nextInt(testbed.nodes().size()));
  }

  public void run(List<Fault> episode) throws IOException, InterruptedException {
    Deque<Applied> applied = new ArrayDeque<>();
    try {
      for (Fault fault : episode) {
        applied.push(apply(fault));
        Thread.sleep(random.nextInt(500));
      }
      if (episode.size() == 1 && Failover.FAULTS.contains(episode.get(0).label())) {
        // Healing first would cut short the failover that is being timed.
        Scene after = newScene();
        var unused =
            after.within(
                Liveness.FAILOVER_BOUND, () -> after.calls().stream().anyMatch(Call::storedJobs));
      }
      Thread.sleep(500 + random.nextInt(1000));
    } finally {
      for (Applied each : applied) {
        each.scene().heal();
        recorder.add(
            new FaultSpan(
                each.fault().label(),
                each.scene().startUs(),
                recorder.nowUs(),
                each.bit(),
                each.evidence()));
      }
    }
    awaitRecovery();
  }

  /** Waits until every node is ready and has caught up, and a new job has been delivered. */
  public void awaitRecovery() throws IOException, InterruptedException {
    Scene scene = newScene();
    long index = testbed.greatestAppliedIndex();
    if (!scene.within(
        Liveness.BOUND,
        () ->
            newJobWasDelivered(scene.calls())
                && testbed.nodes().stream().allMatch(node -> hasCaughtUp(node, index)))) {
      throw new IOException(
          "the cluster was not whole again within %d s; not caught up: %s"
              .formatted(
                  Liveness.BOUND.toSeconds(),
                  testbed.nodes().stream().filter(node -> !hasCaughtUp(node, index)).toList()));
    }
  }

  /** Gives the worker its time to resume, before the drain stops it. The checker judges it. */
  public void awaitWorker() throws IOException, InterruptedException {
    Scene scene = newScene();
    var unused =
        scene.within(
            Liveness.BOUND,
            () -> scene.calls().stream().anyMatch(call -> call.client().equals(Call.WORKER)));
  }

  private Applied apply(Fault fault) throws IOException, InterruptedException {
    Scene scene = newScene();
    try {
      return new Applied(fault, scene, true, fault.apply(scene));
    } catch (Scene.NoBite e) {
      return new Applied(fault, scene, false, String.valueOf(e.getMessage()));
    }
  }

  /** Each fault has its own source of chance, so that its retries do not change later faults. */
  private Scene newScene() {
    return new Scene(testbed, recorder, new Random(random.nextLong()), victim);
  }

  private static boolean hasCaughtUp(NodeProcess node, long index) {
    return node.isReady() && node.view().filter(v -> v.getAppliedIndex() > index).isPresent();
  }

  /** Looks only at the Java client's batches, which are never repeats of older ones. */
  private static boolean newJobWasDelivered(List<Call> calls) {
    Set<String> sent =
        calls.stream()
            .filter(
                call ->
                    call.request() instanceof ScheduleBatchRequest && call.requestId().isEmpty())
            .flatMap(call -> ((ScheduleBatchRequest) call.request()).getJobsList().stream())
            .map(ScheduleRequest::getId)
            .collect(Collectors.toSet());
    return calls.stream()
        .anyMatch(
            call ->
                call.response() instanceof ReceiveResponse got
                    && got.getDeliveriesList().stream()
                        .anyMatch(delivery -> sent.contains(delivery.getJob().getId())));
  }
}
