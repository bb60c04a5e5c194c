package io.belfry.jepsen.history;

import java.util.List;

/**
 * What a majority's clock showed at each moment of a round. A step of one node does not move it: a
 * cluster that follows such a node is wrong.
 *
 * @param originMs the machine's time when the round began
 */
public record ClusterClock(long originMs, List<Step> steps) {
  /** Allows for rounding to milliseconds, here and in the node. */
  private static final long SLACK_MS = 2;

  /** All nodes moved to a new offset from the machine's time, one by one between two moments. */
  public record Step(long startUs, long endUs, long offsetMs) {}

  /** Every time that the clock can have shown between two moments. */
  public Span between(long fromUs, long toUs) {
    long minMs = Long.MAX_VALUE;
    long maxMs = Long.MIN_VALUE;
    for (int i = 0; i <= steps.size(); i++) {
      long firstUs = i == 0 ? fromUs : Math.max(fromUs, steps.get(i - 1).startUs());
      long lastUs = i == steps.size() ? toUs : Math.min(toUs, steps.get(i).endUs());
      if (firstUs <= lastUs) {
        long zeroMs = originMs + (i == 0 ? 0 : steps.get(i - 1).offsetMs());
        minMs = Math.min(minMs, zeroMs + firstUs / 1000);
        maxMs = Math.max(maxMs, zeroMs + lastUs / 1000);
      }
    }
    return new Span(minMs - SLACK_MS, maxMs + SLACK_MS);
  }

  /** The most that it can show at the later moment, had it not stepped back since the earlier. */
  public long withoutStepsBackMs(long fromUs, long toUs) {
    long timeMs = between(toUs, toUs).maxMs();
    long offsetMs = 0;
    for (Step step : steps) {
      if (step.endUs() >= fromUs && step.endUs() < toUs) {
        timeMs += Math.max(0, offsetMs - step.offsetMs());
      }
      offsetMs = step.offsetMs();
    }
    return timeMs;
  }

  /** Every time at which the call can have taken effect. */
  public Span during(Call call) {
    return between(call.startUs(), call.settledUs());
  }
}
