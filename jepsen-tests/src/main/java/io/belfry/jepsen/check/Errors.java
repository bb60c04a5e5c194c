package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.Repeats;
import java.util.List;
import java.util.Set;

/** The workload's requests are valid, so only a few errors may answer them. */
final class Errors {
  /** A node looks at its free space only now and then. */
  private static final long DISK_CHECK_US = 15_000_000;

  private static final Set<String> MAY_NOT_FIND = Set.of("GetJob", "Reschedule");
  private static final Set<String> HAVE_PRECONDITIONS =
      Set.of("Reschedule", "Gather", "DeleteQueue");

  private Errors() {}

  static void check(History history, List<Violation> found) {
    for (List<Call> group : Repeats.groups(history.calls())) {
      for (Call call : group) {
        boolean altered = !call.request().equals(group.get(0).request());
        boolean throughClient = call.tries() == Call.UNSEEN_TRIES;
        boolean allowed =
            switch (call.code()) {
              case OK, UNAVAILABLE, DEADLINE_EXCEEDED -> true;
              case NOT_FOUND -> MAY_NOT_FIND.contains(call.method());
              case FAILED_PRECONDITION -> HAVE_PRECONDITIONS.contains(call.method());
              case INVALID_ARGUMENT -> altered;
              case RESOURCE_EXHAUSTED -> followsADiskFault(history, call);
              case ABORTED -> throughClient;
              // A bare stub records either refusal as unknown if it followed a failed try, and
              // gRPC's own transport can say UNKNOWN when a fault closes its connection.
              case UNKNOWN ->
                  throughClient
                      || (call.tries() > 1 && (altered || followsADiskFault(history, call)))
                      || meetsAFault(history, call);
              default -> false;
            };
        if (!allowed) {
          found.add(Violation.of(call.method() + " failed with " + call.code(), call));
        }
      }
    }
  }

  private static boolean meetsAFault(History history, Call call) {
    return history.faults().stream()
        .anyMatch(fault -> fault.startUs() < call.endUs() && call.startUs() < fault.endUs());
  }

  private static boolean followsADiskFault(History history, Call call) {
    return history.faults().stream()
        .filter(fault -> fault.name().startsWith("disk-"))
        .anyMatch(f -> f.startUs() < call.endUs() && call.startUs() < f.endUs() + DISK_CHECK_US);
  }
}
