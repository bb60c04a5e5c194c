package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import io.belfry.v1.ReceiveResponse;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What clients saw of the loss of a leader.
 *
 * @param producersMs the longest time in which no job was stored
 * @param consumersMs the longest time in which no job was delivered
 */
public record Failover(FaultSpan fault, long producersMs, long consumersMs) {
  /** The faults that take the leader, and only the leader, out of service. */
  public static final Set<String> FAULTS =
      Set.of("kill-leader", "pause-leader", "isolate-leader", "clock-leader");

  /** Only faults that stood alone are timed: with others, there may be no majority left. */
  public static List<Failover> all(History history) {
    long[] storedUs = endsUs(history, Call::storedJobs);
    long[] deliveredUs =
        endsUs(
            history, c -> c.response() instanceof ReceiveResponse r && r.getDeliveriesCount() > 0);
    return history.faults().stream()
        .filter(fault -> FAULTS.contains(fault.name()) && standsAlone(fault, history))
        .map(f -> new Failover(f, longestGapMs(storedUs, f), longestGapMs(deliveredUs, f)))
        .toList();
  }

  private static boolean standsAlone(FaultSpan fault, History history) {
    return history.faults().stream()
            .filter(other -> other.startUs() < fault.endUs() && fault.startUs() < other.endUs())
            .count()
        == 1;
  }

  private static long[] endsUs(History history, Predicate<Call> counted) {
    return history.calls().stream().filter(counted).mapToLong(Call::endUs).sorted().toArray();
  }

  private static long longestGapMs(long[] timesUs, FaultSpan fault) {
    long longestUs = 0;
    for (int i = 1; i < timesUs.length; i++) {
      if (timesUs[i] > fault.startUs() && timesUs[i - 1] < fault.endUs()) {
        longestUs = Math.max(longestUs, timesUs[i] - timesUs[i - 1]);
      }
    }
    return longestUs / 1000;
  }
}
