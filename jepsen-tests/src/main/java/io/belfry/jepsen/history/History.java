package io.belfry.jepsen.history;

import java.util.List;

/**
 * All that the checkers know of a round.
 *
 * @param calls in the order of their starts
 * @param drainedUs calls that start from here on are the final reads of the drained queues
 */
public record History(
    ClusterClock clock,
    List<Call> calls,
    List<FaultSpan> faults,
    List<NodeExit> exits,
    List<ReplicaState> replicas,
    long drainedUs) {

  public boolean wasDrained() {
    return drainedUs != Long.MAX_VALUE;
  }

  public long lastHealUs() {
    return faults.stream().mapToLong(FaultSpan::endUs).max().orElse(0);
  }

  public long endUs() {
    return calls.stream().mapToLong(Call::endUs).max().orElse(0);
  }
}
