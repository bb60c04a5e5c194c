package io.belfry.bench.report;

import com.google.errorprone.annotations.FormatMethod;
import io.belfry.bench.report.Results.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws the rates of the workloads that have peers: a bar for a median, a line for its range. */
public final class Chart {
  private static final int WIDTH = 720;
  private static final int MARGIN = 16;
  private static final int BARS_LEFT = 120;
  private static final int BARS_WIDTH = 510;
  private static final int ROW = 24;

  private final List<String> shapes = new ArrayList<>();
  private final double pixelsPerJob;
  private int top = MARGIN;

  private Chart(double highestRate) {
    pixelsPerJob = BARS_WIDTH / highestRate;
  }

  /** The lines of an SVG file, or none if no workload compared rates. */
  public static List<String> of(Results results) {
    Map<String, Map<String, Summary>> rates = results.byWorkload("jobs_per_s");
    rates.values().removeIf(systems -> systems.size() < 2);
    if (rates.isEmpty()) {
      return List.of();
    }
    Chart chart =
        new Chart(
            rates.values().stream()
                .flatMap(systems -> systems.values().stream())
                .mapToDouble(Summary::max)
                .reduce(1, Math::max));
    rates.forEach(chart::addWorkload);
    return chart.lines();
  }

  private void addWorkload(String workload, Map<String, Summary> systems) {
    add(
        "<text x='%d' y='%d' font-weight='bold'>%s, jobs a second</text>",
        MARGIN, top + 16, workload);
    top += ROW;
    systems.forEach(this::addBar);
    top += ROW / 2;
  }

  private void addBar(String system, Summary rate) {
    add("<text x='%d' y='%d' text-anchor='end'>%s</text>", BARS_LEFT - 8, top + 16, system);
    add(
        "<rect x='%d' y='%d' width='%d' height='16' fill='%s'/>",
        BARS_LEFT,
        top + 4,
        pixels(rate.median()),
        system.equals(Results.BELFRY) ? "#3b82f6" : "#b4bcc8");
    add(
        "<path d='M%d %dH%d' stroke='#111'/>",
        BARS_LEFT + pixels(rate.min()), top + 12, BARS_LEFT + pixels(rate.max()));
    add(
        "<text x='%d' y='%d'>%,.0f</text>",
        BARS_LEFT + pixels(rate.max()) + 8,
        top + 16,
        Double.parseDouble(Results.number(rate.median())));
    top += ROW;
  }

  private List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%s' height='%s'".formatted(WIDTH, top)
            + " font-family='sans-serif' font-size='13'>");
    lines.add("<title>Jobs a second: medians and ranges</title>");
    lines.add("<rect width='100%' height='100%' fill='#fff'/>");
    lines.addAll(shapes);
    lines.add("</svg>");
    return lines;
  }

  private long pixels(double rate) {
    return Math.round(rate * pixelsPerJob);
  }

  @FormatMethod
  private void add(String format, Object... values) {
    shapes.add(String.format(Locale.ROOT, format, values));
  }
}
