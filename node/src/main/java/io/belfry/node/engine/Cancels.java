package io.belfry.node.engine;

import io.belfry.node.model.Cancel;
import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Reply;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.CancelResponse.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cancel, by ids or by prefix. */
final class Cancels {
  private final Store store;
  private final Ledger ledger;

  Cancels(Store store, Ledger ledger) {
    this.store = store;
    this.ledger = ledger;
  }

  Reply cancel(@Nullable StoredQueue queue, Cancel command, Moment time) {
    store.jobs().prefetch(queue, command.getIdsList(), id -> id);
    CancelResponse.Builder response = CancelResponse.newBuilder();
    for (String id : command.getIdsList()) {
      response.addResults(result(id, cancel(queue, id, time)));
    }
    if (queue != null && !command.getIdPrefix().isEmpty()) {
      // The one extra job tells whether the caller has to come back.
      List<JobRecord> found =
          store.scans().inIdOrder(queue, command.getIdPrefix(), "", Limits.MAX_BATCH + 1);
      response.setMore(found.size() > Limits.MAX_BATCH);
      for (JobRecord job : found.subList(0, Math.min(found.size(), Limits.MAX_BATCH))) {
        ledger.finish(queue, job, /* cancelled= */ true, time);
        response.addResults(result(job.getId(), outcome(job)));
      }
    }
    return Reply.newBuilder().setCancel(response).build();
  }

  private Outcome cancel(@Nullable StoredQueue queue, String id, Moment time) {
    JobRecord job = ledger.find(queue, id);
    if (queue != null && job != null) {
      ledger.finish(queue, job, /* cancelled= */ true, time);
      return outcome(job);
    }
    FinishedRecord finished = ledger.findFinished(queue, id);
    if (finished == null) {
      return Outcome.OUTCOME_NOT_FOUND;
    }
    return finished.getCancelled() ? outcome(finished.getJob()) : Outcome.OUTCOME_ALREADY_DONE;
  }

  private static Outcome outcome(JobRecord cancelled) {
    return cancelled.getDelivered()
        ? Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY
        : Outcome.OUTCOME_CANCELLED;
  }

  private static CancelResponse.Result result(String id, Outcome outcome) {
    return CancelResponse.Result.newBuilder().setId(id).setOutcome(outcome).build();
  }
}
