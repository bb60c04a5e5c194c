package io.belfry.node.http;

import com.codahale.metrics.MetricRegistry;
import io.grpc.Status;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bodies that the port's connections hold together. Small ones always pass. */
final class Traffic {
  private static final int SMALL_BYTES = 8 << 10;

  private final long limit;
  private final MetricRegistry metrics;
  private final AtomicLong arriving = new AtomicLong();
  private final AtomicLong unsent = new AtomicLong();

  Traffic(long limit, MetricRegistry metrics) {
    this.limit = limit;
    this.metrics = metrics;
    metrics.registerGauge("api.bytes.http-arriving", arriving::get);
    metrics.registerGauge("api.bytes.http-unsent", unsent::get);
  }

  /** Counts a request that was turned away before it became a call. */
  void countRefusal(Status status) {
    metrics.counter("api.calls.HTTP.failed." + status.getCode()).inc();
  }

  /** A negative number lets bytes go. */
  void addArriving(long bytes) {
    arriving.addAndGet(bytes);
  }

  /** A negative number lets bytes go. */
  void addUnsent(long bytes) {
    unsent.addAndGet(bytes);
  }

  /** Whether a body of which this much has come may go on arriving. */
  boolean mayArrive(long bodyBytes) {
    return bodyBytes <= SMALL_BYTES || arriving.get() <= limit;
  }

  /** Whether clients read their responses quickly enough for more calls to be made. */
  boolean mayCall() {
    return unsent.get() < limit;
  }

  /** The last resort, for the calls that were made before the responses piled up. */
  boolean maySend(long bodyBytes) {
    return bodyBytes <= SMALL_BYTES || unsent.get() < 2 * limit;
  }
}
