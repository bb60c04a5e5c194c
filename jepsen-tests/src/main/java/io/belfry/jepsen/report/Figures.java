package io.belfry.jepsen.report;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.belfry.jepsen.check.Evidence;
import io.belfry.jepsen.check.Failover;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The size of one or more rounds.
 *
 * @param loadUs from the first fault's start to the last one's end
 * @param jobs how many jobs a caller was told are stored
 */
public record Figures(
    long loadUs, List<FaultSpan> faults, long jobs, long calls, List<Failover> failovers) {
  public static final Figures NONE = new Figures(0, List.of(), 0, 0, List.of());

  public static Figures of(Evidence evidence) {
    History history = evidence.history();
    List<FaultSpan> faults = history.faults();
    long loadUs =
        history.lastHealUs() - faults.stream().mapToLong(FaultSpan::startUs).min().orElse(0);
    long jobs =
        evidence.jobs().stream()
            .flatMap(job -> job.all(Event.Scheduled.class).stream())
            .filter(Event.Scheduled::accepted)
            .count();
    return new Figures(loadUs, faults, jobs, history.calls().size(), Failover.all(history));
  }

  public Figures plus(Figures other) {
    return new Figures(
        loadUs + other.loadUs,
        Stream.concat(faults.stream(), other.faults.stream()).toList(),
        jobs + other.jobs,
        calls + other.calls,
        Stream.concat(failovers.stream(), other.failovers.stream()).toList());
  }

  public String describeSize() {
    return String.format(
        Locale.ROOT,
        "%.1f minutes, %,d faults, %,d jobs, %,d calls",
        loadUs / 6e7,
        faults.size(),
        jobs,
        calls);
  }

  /** How often each fault was applied. */
  public Map<String, Long> faultCounts() {
    return faults.stream().collect(groupingBy(FaultSpan::name, TreeMap::new, counting()));
  }

  /** A line for each fault whose failover was timed. */
  public List<String> describeFailovers() {
    Map<String, List<Failover>> byFault =
        failovers.stream().collect(groupingBy(f -> f.fault().name(), TreeMap::new, toList()));
    return byFault.entrySet().stream()
        .map(
            each ->
                "Failovers after %s (%d): producers waited %s; consumers %s."
                    .formatted(
                        each.getKey(),
                        each.getValue().size(),
                        spread(each.getValue(), Failover::producersMs),
                        spread(each.getValue(), Failover::consumersMs)))
        .toList();
  }

  private static String spread(List<Failover> failovers, ToLongFunction<Failover> ms) {
    long[] sorted = failovers.stream().mapToLong(ms).sorted().toArray();
    return "%d ms at the median and %d ms at worst"
        .formatted(sorted[sorted.length / 2], sorted[sorted.length - 1]);
  }
}
