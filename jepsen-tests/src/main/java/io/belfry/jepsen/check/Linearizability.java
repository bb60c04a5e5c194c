package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.model.Policy;
import io.belfry.jepsen.model.Search;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.UpdateQueueRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the model's search on each id. An id that it cannot decide is a violation too. */
final class Linearizability {
  static final int BUDGET = 500_000;

  /** How many of the calls before the one that does not fit are shown with it. */
  private static final int CONTEXT_CALLS = 5;

  private Linearizability() {}

  static void check(Evidence evidence, int budget, List<Violation> found) {
    Map<String, Policy> policies = new HashMap<>();
    Map<String, Long> firstDoubtfulPollUs = new HashMap<>();
    for (Call call : evidence.history().calls()) {
      if (call.request() instanceof UpdateQueueRequest update && call.answered()) {
        Policy before = policies.getOrDefault(call.queue(), Policy.DEFAULT);
        policies.put(call.queue(), before.with(update.getSettings()));
      } else if (call.request() instanceof ReceiveRequest
          && (call.unknown() || call.tries() != 1)) {
        firstDoubtfulPollUs.putIfAbsent(call.queue(), call.startUs());
      }
    }
    for (JobHistory job : evidence.jobs()) {
      Search.Result result =
          Search.run(
              job.events(),
              evidence.clock(),
              policies.getOrDefault(job.queue(), Policy.DEFAULT),
              firstDoubtfulPollUs.getOrDefault(job.queue(), Long.MAX_VALUE),
              budget);
      if (result instanceof Search.Impossible impossible) {
        List<Event> placed = impossible.placed();
        List<Event> proof =
            new ArrayList<>(
                placed.subList(Math.max(0, placed.size() - CONTEXT_CALLS), placed.size()));
        proof.addAll(impossible.stuck());
        String what = "has no valid order: it is %s before the last %d of these calls";
        found.add(
            Violation.of(
                job, what.formatted(impossible.state(), impossible.stuck().size()), proof));
      } else if (result instanceof Search.Undecided) {
        found.add(Violation.of(job, "could not be decided within " + budget + " steps"));
      }
    }
  }
}
