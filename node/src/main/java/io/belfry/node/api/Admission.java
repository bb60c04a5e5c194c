package io.belfry.node.api;

import com.codahale.metrics.MetricRegistry;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds what calls hold in memory, at each stage: while a request arrives, while it is worked on,
 * and while its reply waits for the client to read it. Any thread may call it.
 *
 * <p>A stage takes more for as long as it is under its limit, so it can go over by one call, and
 * small calls cannot starve a large one.
 */
final class Admission {
  /** The objects behind any call. Counting them bounds the number of calls too. */
  private static final int CALL_OVERHEAD_BYTES = 2 << 10;

  /** Room for an ack of a thousand ordinary receipts. */
  private static final int SMALL_REQUEST_BYTES = 128 << 10;

  private final Api.Budget budget;
  private final AtomicLong arrivingBytes = new AtomicLong();
  private final AtomicLong workingBytes = new AtomicLong();
  private final AtomicLong unsentBytes = new AtomicLong();
  private final AtomicLong waitingPolls = new AtomicLong();

  Admission(Api.Budget budget, MetricRegistry metrics) {
    this.budget = budget;
    metrics.registerGauge("api.bytes.arriving", arrivingBytes::get);
    metrics.registerGauge("api.bytes.working", workingBytes::get);
    metrics.registerGauge("api.bytes.unsent", unsentBytes::get);
    metrics.registerGauge("api.polls.waiting", waitingPolls::get);
  }

  /** Counts bytes of a request that is not whole yet, or with a negative number, lets them go. */
  void addArriving(long bytes) {
    arrivingBytes.addAndGet(bytes);
  }

  /** Whether a request of which this much has come may go on arriving. */
  boolean mayArrive(long requestBytes) {
    return arrivingBytes.get() <= limit(requestBytes <= SMALL_REQUEST_BYTES);
  }

  /** Counts bytes of a reply that is not written yet, or with a negative number, lets them go. */
  void addUnsent(long bytes) {
    unsentBytes.addAndGet(bytes);
  }

  /** Takes room for a call, or throws. The result gives the room back, and must be run once. */
  Runnable admit(Plan<?> plan, int requestBytes) {
    boolean largeReply = plan.kind() == Plan.Kind.POLL || plan.kind() == Plan.Kind.READ;
    if (largeReply && unsentBytes.get() >= limit(true)) {
      throw overloaded("bytes of replies that clients have not read", limit(true));
    }
    if (plan.waitMs() > 0) {
      return take(waitingPolls, 1, budget.maxWaitingPolls(), "waiting polls");
    }
    // A request is held twice: as it came, and as a log entry.
    long bytes = CALL_OVERHEAD_BYTES + 2L * requestBytes + plan.extraBytes();
    boolean favoured = plan.kind() != Plan.Kind.WRITE && plan.kind() != Plan.Kind.READ;
    return take(workingBytes, bytes, limit(favoured), "bytes of calls in flight");
  }

  private static Failure overloaded(String what, long limit) {
    return Failure.exhausted(
        "the node is at its limit of " + limit + " " + what + "; try again shortly");
  }

  Failure tooMuchArriving() {
    return overloaded("bytes of requests still arriving", limit(false));
  }

  /** Work that drains queues has a quarter more room than work that fills them. */
  private long limit(boolean favoured) {
    return budget.maxBytesInFlight() + (favoured ? budget.maxBytesInFlight() / 4 : 0);
  }

  private static Runnable take(AtomicLong used, long amount, long limit, String what) {
    if (used.getAndAdd(amount) >= limit) {
      used.addAndGet(-amount);
      throw overloaded(what, limit);
    }
    return () -> used.addAndGet(-amount);
  }
}
