package io.belfry.jepsen.report;

import io.belfry.jepsen.check.Evidence;
import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.fault.Nemesis;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The size of one or more rounds.
 *
 * @param loadUs from the first fault's start to the last one's end
 * @param jobs how many jobs a caller was told are stored
 */
public record Figures(long loadUs, long faults, long jobs, long calls, List<Failover> failovers) {
  public static final Figures NONE = new Figures(0, 0, 0, 0, List.of());

  /** The longest time in which no client had a job stored, during a fault on the leader. */
  public record Failover(String fault, long ms) {}

  public static Figures of(Evidence evidence) {
    History history = evidence.history();
    List<FaultSpan> faults = history.faults();
    long loadUs =
        faults.stream().mapToLong(FaultSpan::endUs).max().orElse(0)
            - faults.stream().mapToLong(FaultSpan::startUs).min().orElse(0);
    long jobs =
        evidence.jobs().stream()
            .flatMap(job -> job.all(Event.Scheduled.class).stream())
            .filter(Event.Scheduled::accepted)
            .count();
    return new Figures(loadUs, faults.size(), jobs, history.calls().size(), failovers(history));
  }

  /**
   * Only faults that stood alone are timed: with others, there may be no majority to fail over to.
   */
  private static List<Failover> failovers(History history) {
    long[] storedUs =
        history.calls().stream()
            .filter(Nemesis::isAnsweredSchedule)
            .mapToLong(Call::endUs)
            .sorted()
            .toArray();
    List<Failover> failovers = new ArrayList<>();
    for (FaultSpan fault : history.faults()) {
      long overlapping =
          history.faults().stream()
              .filter(other -> other.startUs() < fault.endUs() && fault.startUs() < other.endUs())
              .count();
      if (overlapping == 1 && Fault.parse(fault.name()).get(0).forcesFailover()) {
        failovers.add(new Failover(fault.name(), longestGapUs(storedUs, fault) / 1000));
      }
    }
    return failovers;
  }

  private static long longestGapUs(long[] timesUs, FaultSpan fault) {
    long longestUs = 0;
    for (int i = 1; i < timesUs.length; i++) {
      if (timesUs[i] > fault.startUs() && timesUs[i - 1] < fault.endUs()) {
        longestUs = Math.max(longestUs, timesUs[i] - timesUs[i - 1]);
      }
    }
    return longestUs;
  }

  public Figures plus(Figures other) {
    return new Figures(
        loadUs + other.loadUs,
        faults + other.faults,
        jobs + other.jobs,
        calls + other.calls,
        Stream.concat(failovers.stream(), other.failovers.stream()).toList());
  }

  public String describeSize() {
    return String.format(
        Locale.ROOT,
        "%.1f minutes, %,d faults, %,d jobs, %,d calls",
        loadUs / 6e7,
        faults,
        jobs,
        calls);
  }

  /** A line for each fault whose failover was timed. */
  public List<String> describeFailovers() {
    Map<String, List<Long>> byFault =
        failovers.stream()
            .collect(
                Collectors.groupingBy(
                    Failover::fault,
                    TreeMap::new,
                    Collectors.mapping(Failover::ms, Collectors.toList())));
    List<String> lines = new ArrayList<>();
    byFault.forEach(
        (fault, times) -> {
          List<Long> sorted = times.stream().sorted().toList();
          lines.add(
              "failover after %s: median %d ms, worst %d ms, of %d"
                  .formatted(
                      fault,
                      sorted.get(sorted.size() / 2),
                      sorted.get(sorted.size() - 1),
                      sorted.size()));
        });
    return lines;
  }
}
