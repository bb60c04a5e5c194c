package io.belfry.node.metrics;

import com.codahale.metrics.Counting;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.Metric;
import com.codahale.metrics.Sampling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;

/** One page of metrics in Prometheus's text format, version 0.0.4. */
public final class Exposition {
  public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

  /** The lines of each family, since the format wants them together. */
  private final Map<String, StringBuilder> families = new TreeMap<>();

  /** Adds everything in the registry. */
  public void add(NodeMetrics registry) {
    new TreeMap<>(registry.getMetrics()).forEach((name, metric) -> add(registry, name, metric));
  }

  /** Adds one value of a gauge. The labels are names and values in turn. */
  public void gauge(String name, String help, double value, String... labels) {
    sample(family(name, "gauge", help), name, List.of(labels), value);
  }

  public String text() {
    return String.join("", families.values());
  }

  private void add(NodeMetrics registry, String source, Metric metric) {
    Family family = Family.of(source, metric);
    List<String> labels = new ArrayList<>();
    Matcher parts = family.source().matcher(source);
    for (int i = 0; parts.matches() && i < family.labels().size(); i++) {
      labels.addAll(List.of(family.labels().get(i), parts.group(i + 1)));
    }
    String name = family.name();
    if (metric instanceof Sampling) {
      histogram(family(name, "histogram", family.help()), name, labels, registry.buckets(source));
      return;
    }
    double value = valueOf(metric) / family.divisor();
    if (!Double.isNaN(value)) {
      String type = name.endsWith("_total") ? "counter" : "gauge";
      sample(family(name, type, family.help()), name, labels, value);
    }
  }

  private static double valueOf(Metric metric) {
    if (metric instanceof Counting counting) {
      return (double) counting.getCount();
    }
    return metric instanceof Gauge<?> gauge && gauge.getValue() instanceof Number number
        ? number.doubleValue()
        : Double.NaN;
  }

  private static void histogram(
      StringBuilder out, String name, List<String> labels, Buckets buckets) {
    List<Long> counts = buckets.counts();
    double total = 0;
    for (int i = 0; i < counts.size(); i++) {
      total += counts.get(i).doubleValue();
      List<String> bounded = new ArrayList<>(labels);
      bounded.add("le");
      bounded.add(i < counts.size() - 1 ? Buckets.BOUNDS_SECONDS.get(i).toString() : "+Inf");
      sample(out, name + "_bucket", bounded, total);
    }
    sample(out, name + "_sum", labels, buckets.sumSeconds());
    sample(out, name + "_count", labels, total);
  }

  private StringBuilder family(String name, String type, String help) {
    return families.computeIfAbsent(
        name,
        unused ->
            new StringBuilder(
                "# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n"));
  }

  private static void sample(StringBuilder out, String name, List<String> labels, double value) {
    out.append(name);
    for (int i = 0; i < labels.size(); i += 2) {
      String text =
          labels.get(i + 1).replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
      out.append(i == 0 ? '{' : ',').append(labels.get(i)).append("=\"").append(text).append('"');
    }
    out.append(labels.isEmpty() ? " " : "} ");
    boolean whole = value == Math.rint(value) && Math.abs(value) < 1e15;
    out.append(whole ? Long.toString((long) value) : Double.toString(value)).append('\n');
  }
}
