package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.ScheduleBatchRequest;
import io.belfry.v1.ScheduleResponse;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Every accepted job must be acked, removed on request, or still there at the end. */
final class LostJobs {
  /** A job that died of more attempts than this that no consumer saw counts as lost. */
  private static final int MAX_LOST_REPLIES = 10;

  private LostJobs() {}

  static void check(Evidence evidence, List<Violation> found) {
    if (!evidence.history().wasDrained()) {
      // Such a round fails on liveness, and its jobs may simply not have been taken yet.
      return;
    }
    Set<Call> storedBatches = unknownBatchesThatWereStored(evidence);
    for (JobHistory job : evidence.jobs()) {
      for (Event event : job.events()) {
        boolean accepted =
            (event instanceof Event.Scheduled scheduled
                    && (scheduled.accepted() || storedBatches.contains(event.call())))
                || (event instanceof Event.Gathered gathered && gathered.accepted());
        if (accepted
            && job.events().stream().noneMatch(other -> accountsFor(other, event, job, evidence))) {
          List<Event> proof = new ArrayList<>(List.of(event));
          Event last = job.events().get(job.events().size() - 1);
          if (!last.equals(event)) {
            proof.add(last);
          }
          found.add(
              Violation.of(job, "was stored, was never acked or removed, and is gone", proof));
        }
      }
    }
  }

  /**
   * A batch is all or none, so the delivery of one of its jobs shows that the rest were stored too.
   * A later call may have stored another job under the id.
   */
  private static Set<Call> unknownBatchesThatWereStored(Evidence evidence) {
    Set<Call> batches = Collections.newSetFromMap(new IdentityHashMap<>());
    for (JobHistory job : evidence.jobs()) {
      for (Event event : job.events()) {
        if (event.call().unknown()
            && event.call().request() instanceof ScheduleBatchRequest
            && job.all(Event.Delivered.class).stream()
                .anyMatch(got -> Deliveries.carries(got.job(), event))) {
          batches.add(event.call());
        }
      }
    }
    return batches;
  }

  private static boolean accountsFor(Event other, Event stored, JobHistory job, Evidence evidence) {
    if (other.call().precedes(stored.call())) {
      return false;
    }
    if (other instanceof Event.Acked ack) {
      // A series may be given a new payload while its last occurrence is out with the old one.
      boolean series = stored instanceof Event.Scheduled s && s.request().hasRepeat();
      return !ack.stale() && (series || Deliveries.carries(ack.lease().getJob(), stored));
    }
    if (other instanceof Event.Seen seen) {
      return !seen.withPayload()
          && seen.call().startUs() >= evidence.history().drainedUs()
          && seen.job().getAttempts() - job.all(Event.Delivered.class).size() <= MAX_LOST_REPLIES;
    }
    return mayRemove(other) && !other.equals(stored);
  }

  /** Whether the event can have cancelled, replaced or deleted an unfinished job. */
  static boolean mayRemove(Event event) {
    if (event instanceof Event.Cancelled cancel) {
      return cancel.answer() != CancelResponse.Outcome.OUTCOME_NOT_FOUND
          && cancel.answer() != CancelResponse.Outcome.OUTCOME_ALREADY_DONE;
    }
    if (event instanceof Event.Scheduled schedule) {
      return schedule.answer() == null
          ? schedule.request().getReplace()
          : schedule.answer().getOutcome() == ScheduleResponse.Outcome.OUTCOME_REPLACED;
    }
    return event instanceof Event.QueueDeleted delete && delete.force();
  }
}
