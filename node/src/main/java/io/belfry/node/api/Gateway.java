package io.belfry.node.api;

import com.google.protobuf.Message;
import io.grpc.netty.shaded.io.netty.util.concurrent.EventExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** The one way in for a call, from any transport: it is checked, admitted and then routed. */
final class Gateway {
  private final List<Lane> lanes = new ArrayList<>();
  private final Leadership leadership;
  private final Admission admission;
  private volatile boolean stopping;

  Gateway(Iterable<EventExecutor> loops, Leadership leadership, Admission admission) {
    loops.forEach(loop -> lanes.add(new Lane(loop)));
    this.leadership = leadership;
    this.admission = admission;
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
   * @throws Failure if the call is turned away at once
   */
  <Q extends Message, R extends Message> Runnable submit(
      Lane lane, Operation<Q, R> operation, Q request, int requestBytes, Caller<R> caller) {
    if (stopping) {
      throw stopped();
    }
    Plan<R> plan = operation.check().apply(request);
    if (plan.kind() == Plan.Kind.LOCAL) {
      caller.answer(plan.attempt().apply(0).join(), null);
      return () -> {};
    }
    Runnable release = admission.admit(plan, requestBytes);
    RoutedCall<Q, R> call =
        new RoutedCall<>(lane, leadership, operation, request, plan, caller, release);
    call.start();
    return call::cancel;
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
