package io.belfry.node.dispatch;

import static java.util.Objects.requireNonNull;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import io.belfry.node.engine.JobEvent;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoreGauge;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Measures a replica's store, and counts what the entries that it applies do to jobs. A start
 * counts the entries that it replays, and a snapshot counts nothing. Any thread may call it.
 */
final class StateMetrics {
  private final Map<JobEvent, Counter> events = new EnumMap<>(JobEvent.class);

  StateMetrics(MetricRegistry registry) {
    for (JobEvent event : JobEvent.values()) {
      events.put(event, registry.counter("jobs." + nameOf(event)));
    }
  }

  /** Registers gauges for whichever store is the current one. */
  static void watch(Supplier<Store> store, MetricRegistry registry) {
    for (StoreGauge gauge : StoreGauge.values()) {
      registry.register("rocksdb." + nameOf(gauge), (Gauge<Long>) () -> store.get().read(gauge));
    }
  }

  void count(JobEvent event) {
    requireNonNull(events.get(event)).inc();
  }

  private static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
