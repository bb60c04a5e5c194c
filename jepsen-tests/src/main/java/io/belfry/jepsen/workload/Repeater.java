package io.belfry.jepsen.workload;

import com.google.protobuf.ByteString;
import io.belfry.jepsen.history.Call;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.ScheduleRequest;
import java.util.List;

/** Sends other actors' writes again, up to a few faults later, with the same request id. */
final class Repeater implements Actor {
  private static final long LOOK_BACK_US = 15_000_000;

  private final Role<StubCaller> role;

  Repeater(Role<StubCaller> role) {
    this.role = role;
  }

  @Override
  public void step() throws InterruptedException {
    List<Call> calls =
        role.recorder.callsSince(role.recorder.nowUs() - LOOK_BACK_US).stream()
            .filter(this::isWorthRepeating)
            .toList();
    if (calls.isEmpty()) {
      return;
    }
    Call first = calls.get(role.random.nextInt(calls.size()));
    if (first.answered() && first.request() instanceof ScheduleRequest job && role.chance(30)) {
      role.caller.call(job.toBuilder().setPayload(ByteString.copyFromUtf8(role.token())).build());
    } else {
      role.caller.call(first.request());
    }
  }

  private boolean isWorthRepeating(Call call) {
    if (call.requestId().isEmpty() || call.turnedAway() || call.client().equals(role.name())) {
      return false;
    }
    return !(call.request() instanceof ReceiveRequest)
        || (call.response() instanceof ReceiveResponse got && got.getDeliveriesCount() > 0);
  }
}
