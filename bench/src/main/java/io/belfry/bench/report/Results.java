package io.belfry.bench.report;

import com.google.common.collect.Maps;
import com.google.common.math.Quantiles;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Each round's figures, summed up in the order in which they first came. */
public final class Results {
  static final String BELFRY = "belfry";
  private static final MathContext PRECISION = new MathContext(4);
  private static final int TEXT_COLUMNS = 3;

  private record Metric(String workload, String name) {}

  record Summary(double median, double min, double max) {
    static Summary of(List<Double> rounds) {
      return new Summary(
          Quantiles.median().compute(rounds), Collections.min(rounds), Collections.max(rounds));
    }
  }

  private final Map<Metric, Map<String, List<Double>>> rounds = new LinkedHashMap<>();

  /** Adds one round's figure. No name may need quoting in CSV or XML. */
  public void add(String workload, String system, String metric, double value) {
    rounds
        .computeIfAbsent(new Metric(workload, metric), key -> new LinkedHashMap<>())
        .computeIfAbsent(system, key -> new ArrayList<>())
        .add(value);
  }

  /** One metric, by workload and then by system. */
  Map<String, Map<String, Summary>> byWorkload(String name) {
    Map<String, Map<String, Summary>> found = new LinkedHashMap<>();
    rounds.forEach(
        (metric, systems) -> {
          if (metric.name.equals(name)) {
            found.put(metric.workload, Maps.transformValues(systems, Summary::of));
          }
        });
    return found;
  }

  public List<String> csv() {
    List<String> lines = new ArrayList<>(List.of("workload,system,metric,median,min,max"));
    rounds.forEach(
        (metric, systems) ->
            systems.forEach(
                (system, values) -> {
                  Summary of = Summary.of(values);
                  lines.add(
                      String.join(
                          ",",
                          metric.workload,
                          system,
                          metric.name,
                          number(of.median),
                          number(of.min),
                          number(of.max)));
                }));
    return lines;
  }

  /** Aligned lines. A peer's row ends in Belfry's median divided by the peer's. */
  public List<String> table() {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("workload", "metric", "system", "median", "min", "max", "belfry/peer"));
    rounds.forEach(
        (metric, systems) ->
            systems.forEach(
                (system, values) -> {
                  Summary of = Summary.of(values);
                  List<Double> ours = system.equals(BELFRY) ? null : systems.get(BELFRY);
                  String ratio =
                      ours == null || of.median == 0
                          ? ""
                          : number(Summary.of(ours).median / of.median);
                  rows.add(
                      List.of(
                          metric.workload,
                          metric.name,
                          system,
                          number(of.median),
                          number(of.min),
                          number(of.max),
                          ratio));
                }));
    return align(rows);
  }

  /** Four significant digits, with no exponent and the same in every locale. */
  public static String number(double value) {
    return BigDecimal.valueOf(value).round(PRECISION).stripTrailingZeros().toPlainString();
  }

  private static List<String> align(List<List<String>> rows) {
    StringBuilder format = new StringBuilder();
    IntStream.range(0, rows.get(0).size())
        .forEach(
            column -> {
              int width = rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(1);
              format.append(column < TEXT_COLUMNS ? "%-" : "%").append(width).append("s  ");
            });
    return rows.stream()
        .map(row -> format.toString().formatted(row.toArray()).stripTrailing())
        .toList();
  }
}
