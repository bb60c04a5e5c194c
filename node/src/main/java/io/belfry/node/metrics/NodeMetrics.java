package io.belfry.node.metrics;

import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A registry whose timers, and histograms of milliseconds, count into {@link Buckets}. */
public final class NodeMetrics extends MetricRegistry {
  private final Map<String, Buckets> buckets = new ConcurrentHashMap<>();

  @Override
  public Timer timer(String name) {
    return timer(name, () -> new Timer(buckets.computeIfAbsent(name, n -> new Buckets(1e9))));
  }

  @Override
  public Histogram histogram(String name) {
    return histogram(
        name, () -> new Histogram(buckets.computeIfAbsent(name, n -> new Buckets(1e3))));
  }

  /** Those of the timer or histogram with this name; all empty if there is none. */
  public Buckets buckets(String name) {
    Buckets found = buckets.get(name);
    return found == null ? new Buckets(1e3) : found;
  }
}
