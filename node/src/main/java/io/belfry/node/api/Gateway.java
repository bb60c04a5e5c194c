package io.belfry.node.api;

import com.google.protobuf.Message;
import io.belfry.node.model.Deliveries;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.v1.NackRequest;
import io.belfry.v1.NackResponse;
import io.grpc.netty.shaded.io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one way in for a call, from any transport: it is checked, admitted and then routed. */
final class Gateway {
  private static final Logger log = LoggerFactory.getLogger(Gateway.class);

  private final List<Lane> lanes = new ArrayList<>();
  private final Leadership leadership;
  private final Admission admission;
  private final Operation<NackRequest, NackResponse> nack;
  private volatile boolean stopping;

  Gateway(
      Iterable<EventExecutor> loops,
      Leadership leadership,
      Admission admission,
      Operation<NackRequest, NackResponse> nack) {
    loops.forEach(loop -> lanes.add(new Lane(loop)));
    this.leadership = leadership;
    this.admission = admission;
    this.nack = nack;
  }

  /** The lane for a new call: this thread's, if it is one. */
  Lane lane() {
    for (Lane lane : lanes) {
      if (lane.isCurrent()) {
        return lane;
      }
    }
    return lanes.get(ThreadLocalRandom.current().nextInt(lanes.size()));
  }

  /**
   * Starts a call. It must be called on the lane, as must the result if the caller hangs up.
   *
   * @param heapBytes about what the request takes once parsed, which it is only if there is room
   * @throws Failure if the call is turned away at once
   */
  <Q extends Message, R extends Message> Runnable submit(
      Lane lane, Operation<Q, R> operation, long heapBytes, Supplier<Q> parse, Caller<R> caller) {
    if (stopping) {
      throw stopped();
    }
    Admission.Room reserved = admission.reserve(heapBytes, operation.bringsJobs());
    try {
      Q request = parse.get();
      Plan<R> plan = operation.check().apply(request, caller.access().grant());
      caller.access().requireQueue(plan.queue());
      if (plan.kind() == Plan.Kind.LOCAL) {
        reserved.release();
        caller.answer(plan.attempt().apply(0).join(), null);
        return () -> {};
      }
      Consumer<R> onUndelivered =
          response -> {
            // With a request_id, a repeat may be on its way to claim the leases.
            if (!plan.repeatable() && response instanceof EncodedDeliveries leased) {
              release(lane, leased, caller.access());
            }
          };
      RoutedCall<Q, R> call =
          new RoutedCall<>(
              lane, leadership, admission, operation, request, plan, caller, onUndelivered);
      call.start(admission.admit(plan, reserved));
      return call::cancel;
    } catch (RuntimeException e) {
      reserved.release();
      throw e;
    }
  }

  /** Gives back leases that no consumer will hear of. If that fails, they run out. */
  private void release(Lane lane, EncodedDeliveries leased, Access access) {
    NackRequest.Builder request = NackRequest.newBuilder().setRelease(true);
    Deliveries.decode(leased).forEach(delivery -> request.addReceipts(delivery.getReceipt()));
    try {
      submit(
          lane, nack, request.build().getSerializedSize(), request::build, Caller.nobody(access));
    } catch (Failure e) {
      log.debug("Leases that nobody received were not released: {}", e.description());
    }
  }

  Failure stopped() {
    return Failure.notTried(leadership.cluster().nodeId() + " is stopping");
  }

  /** Has every call look at the leader again. */
  void reconsider() {
    lanes.forEach(lane -> lane.forEachCall(RoutedCall::reconsider));
  }

  /** Turns new calls away and ends those that are only waiting. */
  void drain() {
    stopping = true;
    lanes.forEach(lane -> lane.forEachCall(RoutedCall::stopWaiting));
  }

  /** Ends every call. */
  void stop() {
    lanes.forEach(lane -> lane.forEachCall(RoutedCall::stop));
  }
}
