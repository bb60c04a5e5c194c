package io.belfry.node.dispatch;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Histogram;
import com.codahale.metrics.MetricRegistry;
import com.google.protobuf.Timestamp;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Leased;
import io.belfry.v1.Delivery;
import java.util.List;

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
    List<Delivery> all = leased.getResponse().getDeliveriesList();
    if (leased.getRepeated() || all.isEmpty()) {
      return;
    }
    deliveries.inc(all.size());
    long nowMs = time.wallMs();
    for (Delivery delivery : all) {
      if (delivery.getJob().getAttempts() > 1) {
        redeliveries.inc();
      } else {
        Timestamp due = delivery.getJob().getDueTime();
        latenessMs.update(nowMs - due.getSeconds() * 1000 - due.getNanos() / 1_000_000);
      }
    }
  }
}
