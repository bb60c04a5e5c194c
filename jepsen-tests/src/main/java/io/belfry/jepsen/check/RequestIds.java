package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.history.Repeats;
import io.belfry.v1.Delivery;
import io.belfry.v1.ReceiveResponse;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A repeat gets the first answer. That it also takes no effect is left to the model, which sees a
 * call and its repeats as one.
 */
final class RequestIds {
  private static final long REMEMBERED_US = 300_000_000;

  private RequestIds() {}

  static void check(Evidence evidence, List<Violation> found) {
    Map<String, List<Call>> repeatedPolls = new HashMap<>();
    for (List<Call> group : Repeats.groups(evidence.history().calls())) {
      List<Call> known =
          group.stream()
              .filter(call -> call.endUs() - group.get(0).startUs() < REMEMBERED_US)
              .dropWhile(call -> !call.answered())
              .filter(call -> !call.unknown())
              .toList();
      for (int i = 1; i < known.size(); i++) {
        Call first = known.get(0);
        Call repeat = known.get(i);
        if (!agrees(first, repeat)) {
          String message = "the repeat of %s %s did not get the first answer";
          found.add(
              Violation.of(message.formatted(first.method(), first.requestId()), first, repeat));
        } else if (repeat.response() instanceof ReceiveResponse) {
          repeatedPolls.computeIfAbsent(first.requestId(), unused -> new ArrayList<>()).add(repeat);
        }
      }
    }
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered lease : job.all(Event.Delivered.class)) {
        for (Call repeat : repeatedPolls.getOrDefault(lease.call().requestId(), List.of())) {
          if (lease.call().precedes(repeat)
              && !receipts(repeat).contains(lease.delivery().getReceipt())
              && Leases.stillHeld(job, lease, repeat.endUs(), evidence.clock())) {
            String what = "was missing from a repeated poll although its lease held";
            found.add(Violation.of(job, what, lease, new Event.NotPending(repeat)));
          }
        }
      }
    }
  }

  private static boolean agrees(Call first, Call repeat) {
    if (first.response() instanceof ReceiveResponse) {
      List<Delivery> leases = leases(first);
      return leases.isEmpty() || leases.containsAll(leases(repeat));
    }
    return first.request().equals(repeat.request())
        ? Objects.equals(first.response(), repeat.response())
        : repeat.code() == Status.Code.INVALID_ARGUMENT;
  }

  private static List<String> receipts(Call call) {
    return deliveries(call).stream().map(Delivery::getReceipt).toList();
  }

  private static List<Delivery> leases(Call call) {
    return deliveries(call).stream().map(RequestIds::lasting).toList();
  }

  private static List<Delivery> deliveries(Call call) {
    return call.response() instanceof ReceiveResponse response
        ? response.getDeliveriesList()
        : List.of();
  }

  /** Leaves out what may change under a lease: its end, and the content of a repeating job. */
  private static Delivery lasting(Delivery delivery) {
    Delivery.Builder lease = delivery.toBuilder().clearLeaseEndTime();
    if (lease.getJob().hasOccurrenceTime()) {
      lease.getJobBuilder().clearPayload().clearHeaders().clearRepeat();
    }
    return lease.build();
  }
}
