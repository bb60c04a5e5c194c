package io.belfry.jepsen.history;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Collects a round's history as it happens. Any thread may call it. */
public final class Recorder {
  private final long originMs;
  private final long originNanos;
  private final List<Call> calls = new ArrayList<>();
  private final List<FaultSpan> faults = new ArrayList<>();
  private final List<NodeExit> exits = new ArrayList<>();
  private final List<ReplicaState> replicas = new ArrayList<>();
  private final List<ClusterClock.Step> steps = new ArrayList<>();
  private long drainedUs = Long.MAX_VALUE;

  public Recorder() {
    // Losing the processor between the two readings would shift every time in the history.
    long wallMs;
    long nanos;
    do {
      wallMs = System.currentTimeMillis();
      nanos = System.nanoTime();
    } while (System.currentTimeMillis() != wallMs);
    originMs = wallMs;
    originNanos = nanos;
  }

  public long nowUs() {
    return (System.nanoTime() - originNanos) / 1000;
  }

  /** The time by a majority's clock. */
  public synchronized long clusterTimeMs() {
    long offsetMs = steps.isEmpty() ? 0 : steps.get(steps.size() - 1).offsetMs();
    return originMs + nowUs() / 1000 + offsetMs;
  }

  public synchronized void add(Call call) {
    calls.add(call);
  }

  public synchronized void add(FaultSpan fault) {
    faults.add(fault);
  }

  public synchronized void add(NodeExit exit) {
    exits.add(exit);
  }

  public synchronized void add(ReplicaState replica) {
    replicas.add(replica);
  }

  public synchronized void add(ClusterClock.Step step) {
    steps.add(step);
  }

  public synchronized void markDrained() {
    drainedUs = nowUs();
  }

  /** The calls that began at or after a moment and have ended. */
  public synchronized List<Call> callsSince(long startUs) {
    List<Call> found = new ArrayList<>();
    // Calls are added as they end, give or take a thread's delay, so the scan can stop early.
    for (int i = calls.size() - 1; i >= 0 && calls.get(i).endUs() >= startUs; i--) {
      if (calls.get(i).startUs() >= startUs) {
        found.add(calls.get(i));
      }
    }
    return found;
  }

  public synchronized History history() {
    return new History(
        new ClusterClock(originMs, List.copyOf(steps)),
        calls.stream().sorted(Comparator.comparingLong(Call::startUs)).toList(),
        faults.stream().sorted(Comparator.comparingLong(FaultSpan::startUs)).toList(),
        List.copyOf(exits),
        List.copyOf(replicas),
        drainedUs);
  }
}
