package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A broken promise, with the few calls that prove it.
 *
 * @param marks the id and receipts of the job that it concerns, if it concerns one
 */
public record Violation(String message, Set<String> marks, List<Call> proof) {
  static Violation of(String message, Call... proof) {
    return new Violation(message, Set.of(), List.of(proof));
  }

  static Violation of(JobHistory job, String what, Event... proof) {
    return of(job, what, List.of(proof));
  }

  static Violation of(JobHistory job, String what, List<? extends Event> proof) {
    Set<String> marks = new HashSet<>(Set.of(job.id()));
    job.all(Event.Delivered.class).forEach(lease -> marks.add(lease.delivery().getReceipt()));
    return new Violation(job.name() + " " + what, marks, proof.stream().map(Event::call).toList());
  }
}
