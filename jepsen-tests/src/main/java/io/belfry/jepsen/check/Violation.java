package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import java.util.List;

/**
 * A broken promise, with the few calls that prove it.
 *
 * @param jobId the id that it concerns, or empty
 */
public record Violation(String message, String jobId, List<Call> proof) {
  static Violation of(String message, Call... proof) {
    return new Violation(message, "", List.of(proof));
  }

  static Violation of(JobHistory job, String what, Event... proof) {
    return of(job, what, List.of(proof));
  }

  static Violation of(JobHistory job, String what, List<? extends Event> proof) {
    return new Violation(
        job.name() + " " + what, job.id(), proof.stream().map(Event::call).toList());
  }
}
