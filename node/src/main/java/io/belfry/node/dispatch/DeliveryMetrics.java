package io.belfry.node.dispatch;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Leased;

/** Counts what this node has fired. Any thread may call it. */
final class DeliveryMetrics {
  private final TimeSource time;
  private final Counter deliveries;
  private final Counter redeliveries;
  private final Histogram latenessMs;

  DeliveryMetrics(MetricRegistry registry, TimeSource time) {
    this.time = time;
    this.deliveries = registry.counter("dispatch.deliveries");
    this.redeliveries = registry.counter("dispatch.redeliveries");
    this.latenessMs = registry.histogram("dispatch.lateness-ms");
  }

  void delivered(Leased leased) {
    int jobs = leased.getResponse().getDeliveriesCount();
    if (leased.getRepeated() || jobs == 0) {
      return;
    }
    deliveries.inc(jobs);
    redeliveries.inc(jobs - leased.getFirstDueTimesMsCount());
    long nowMs = time.wallMs();
    for (int i = 0; i < leased.getFirstDueTimesMsCount(); i++) {
      latenessMs.update(nowMs - leased.getFirstDueTimesMs(i));
    }
  }
}
