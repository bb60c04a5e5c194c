package io.belfry.jepsen.report;

import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.history.FaultSpan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Milliseconds over time as SVG, on a logarithmic scale, with the faults shaded. */
final class Chart {
  private static final int WIDTH = 1100;
  private static final int HEIGHT = 240;
  private static final int LEFT = 56;
  private static final int TOP = 8;
  private static final int COLUMN_WIDTH = 3;
  private static final List<String> DECADES =
      List.of("1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s");

  private final long endUs;
  private final Map<Integer, List<Double>> valuesByColumn = new TreeMap<>();
  private final Map<Integer, Double> failuresByColumn = new TreeMap<>();

  Chart(long endUs) {
    this.endUs = Math.max(1, endUs);
  }

  void add(long timeUs, double ms) {
    valuesByColumn.computeIfAbsent(column(timeUs), unused -> new ArrayList<>()).add(ms);
  }

  void addFailure(long timeUs, double ms) {
    failuresByColumn.merge(column(timeUs), ms, Math::max);
  }

  void draw(Html html, List<FaultSpan> faults) {
    html.add("<svg role='img' viewBox='0 0 %d %d'>", LEFT + WIDTH + 20, TOP + HEIGHT + 24);
    for (FaultSpan fault : faults) {
      html.add(
          "<rect class='fault %s' x='%d' y='%d' width='%d' height='%d'><title>%s</title></rect>",
          Fault.parse(fault.name()).get(0).kind(),
          x(fault.startUs()),
          TOP,
          Math.max(1, x(fault.endUs()) - x(fault.startUs())),
          HEIGHT,
          fault.name() + ": " + fault.evidence());
    }
    drawAxes(html);
    valuesByColumn.forEach(
        (column, values) -> {
          values.sort(null);
          dot(html, "worst", column, values.get(values.size() - 1));
          dot(html, "median", column, values.get(values.size() / 2));
        });
    failuresByColumn.forEach((column, ms) -> dot(html, "unknown", column, ms));
    html.add("</svg>");
  }

  private void drawAxes(Html html) {
    for (int i = 0; i < DECADES.size(); i++) {
      int y = y(Math.pow(10, i));
      html.add("<line x1='%d' x2='%d' y1='%d' y2='%d'/>", LEFT, LEFT + WIDTH, y, y);
      html.add("<text x='%d' y='%d' text-anchor='end'>%s</text>", LEFT - 6, y + 4, DECADES.get(i));
    }
    long stepSeconds = 5 * (endUs / 60_000_000 + 1);
    for (long seconds = 0; seconds * 1_000_000 <= endUs; seconds += stepSeconds) {
      html.add(
          "<text x='%d' y='%d' text-anchor='middle'>%d s</text>",
          x(seconds * 1_000_000), TOP + HEIGHT + 18, seconds);
    }
  }

  private static void dot(Html html, String style, int column, double ms) {
    html.add("<circle class='%s' cx='%d' cy='%d' r='1.8'/>", style, column * COLUMN_WIDTH, y(ms));
  }

  private int column(long timeUs) {
    return x(timeUs) / COLUMN_WIDTH;
  }

  private int x(long timeUs) {
    return LEFT + (int) (Math.min(timeUs, endUs) * WIDTH / endUs);
  }

  private static int y(double ms) {
    double share = Math.log10(Math.max(1, ms)) / (DECADES.size() - 1);
    return TOP + (int) (HEIGHT * (1 - Math.min(1, share)));
  }
}
