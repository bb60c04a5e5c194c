package io.belfry.node.engine;

import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_OK;
import static io.belfry.v1.ReceiptOutcome.RECEIPT_OUTCOME_STALE;

import io.belfry.node.model.Ack;
import io.belfry.node.model.Claim;
import io.belfry.node.model.Expire;
import io.belfry.node.model.Extend;
import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Reply;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.AckResponse;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.NackResponse;
import io.belfry.v1.ReceiptOutcome;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What becomes of a lease: Ack, Nack, Extend, or running out. */
final class Settling {
  private static final String LEASE_RAN_OUT = "the lease ran out on the last attempt";

  private final Store store;
  private final Ledger ledger;

  Settling(Store store, Ledger ledger) {
    this.store = store;
    this.ledger = ledger;
  }

  Reply ack(@Nullable StoredQueue queue, Ack command, Moment time) {
    store.jobs().prefetch(queue, command.getClaimsList(), Claim::getId);
    AckResponse.Builder response = AckResponse.newBuilder();
    for (Claim claim : command.getClaimsList()) {
      boolean ok = queue != null && claim.getFence() != 0 && ack(queue, claim, time);
      response.addOutcomes(ok ? RECEIPT_OUTCOME_OK : RECEIPT_OUTCOME_STALE);
    }
    return Reply.newBuilder().setAck(response).build();
  }

  private boolean ack(StoredQueue queue, Claim claim, Moment time) {
    JobRecord job = ledger.find(queue, claim.getId());
    if (job == null) {
      FinishedRecord finished = ledger.findFinished(queue, claim.getId());
      return finished != null
          && (wasAcked(finished.getJob(), claim)
              || (!finished.getCancelled() && finished.getJob().getFence() == claim.getFence()));
    }
    if (job.getFence() != claim.getFence()) {
      return wasAcked(job, claim);
    }
    ledger.report(JobEvent.ACKED);
    OptionalLong following = Recurrence.following(job, time);
    if (following.isEmpty()) {
      ledger.finish(queue, job, /* cancelled= */ false, time);
    } else {
      JobRecord.Builder next = ledger.moveToOccurrence(job.toBuilder(), following.getAsLong());
      next.getSeriesBuilder().setAckedFence(claim.getFence());
      save(queue, job, next, "");
    }
    return true;
  }

  private static boolean wasAcked(JobRecord job, Claim claim) {
    return job.getSeries().getAckedFence() == claim.getFence();
  }

  Reply nack(@Nullable StoredQueue queue, Nack command, Moment time) {
    List<ReceiptOutcome> outcomes =
        forEachHeld(
            queue, command.getClaimsList(), (owner, job) -> nack(owner, job, command, time));
    return Reply.newBuilder().setNack(NackResponse.newBuilder().addAllOutcomes(outcomes)).build();
  }

  private void nack(StoredQueue queue, JobRecord job, Nack command, Moment time) {
    if (command.getRelease()) {
      JobRecord.Builder released =
          command.getDelayMs() > 0
              ? ledger.moveTo(job.toBuilder(), time.after(command.getDelayMs()))
              : backInPlace(job, time).clearFence();
      released.setAttempts(job.getAttempts() - 1);
      save(queue, job, released, command.getError().isEmpty() ? null : command.getError());
      return;
    }
    long retryTimeMs =
        time.after(
            command.hasDelayMs()
                ? command.getDelayMs()
                : Backoff.delayMs(
                    queue.policy(), job.getAttempts(), command.getJitterSeed() + job.getFence()));
    JobRecord.Builder next =
        command.getDead() || givesUp(queue, job, retryTimeMs, time)
            ? giveUp(job, time).clearFence()
            : ledger.moveTo(job.toBuilder(), retryTimeMs);
    save(queue, job, next, command.getError());
  }

  Reply extend(@Nullable StoredQueue queue, Extend command, Moment time) {
    long endTimeMs =
        queue == null
            ? time.after(command.getLeaseMs())
            : Leasing.endTimeMs(queue, command.getLeaseMs(), time);
    List<ReceiptOutcome> outcomes =
        forEachHeld(
            queue,
            command.getClaimsList(),
            (owner, job) -> ledger.save(owner, job, job.toBuilder().setLeaseEndTimeMs(endTimeMs)));
    return Reply.newBuilder()
        .setExtend(
            ExtendResponse.newBuilder()
                .addAllOutcomes(outcomes)
                .setLeaseEndTime(Views.timestamp(endTimeMs)))
        .build();
  }

  Reply expire(@Nullable StoredQueue queue, Expire command, Moment time) {
    forEachHeld(queue, command.getClaimsList(), (owner, job) -> expire(owner, job, time));
    return Reply.getDefaultInstance();
  }

  private void expire(StoredQueue queue, JobRecord job, Moment time) {
    if (job.getLeaseEndTimeMs() > time.nowMs()) {
      return; // An extension reached the log first.
    }
    // The fence stays unless the next occurrence begins, so a slow consumer can still ack.
    JobRecord.Builder next =
        givesUp(queue, job, time.nowMs(), time) ? giveUp(job, time) : backInPlace(job, time);
    save(queue, job, next, next.getLane() == Lane.LANE_DEAD ? LEASE_RAN_OUT : null);
  }

  private List<ReceiptOutcome> forEachHeld(
      @Nullable StoredQueue queue, List<Claim> claims, BiConsumer<StoredQueue, JobRecord> action) {
    List<ReceiptOutcome> outcomes = new ArrayList<>(claims.size());
    for (Claim claim : claims) {
      JobRecord job = ledger.find(queue, claim.getId());
      if (queue != null && job != null && Leasing.holds(job, claim)) {
        action.accept(queue, job);
        outcomes.add(RECEIPT_OUTCOME_OK);
      } else {
        outcomes.add(RECEIPT_OUTCOME_STALE);
      }
    }
    return outcomes;
  }

  private static boolean givesUp(StoredQueue queue, JobRecord job, long retryTimeMs, Moment time) {
    long maxAttempts = Integer.toUnsignedLong(queue.policy().getMaxAttempts());
    return (maxAttempts != 0 && job.getAttempts() >= maxAttempts)
        || Recurrence.overtakes(job, retryTimeMs, time);
  }

  /** Goes on to the next occurrence, or else leaves the job dead. */
  private JobRecord.Builder giveUp(JobRecord job, Moment time) {
    OptionalLong following = Recurrence.following(job, time);
    return following.isPresent()
        ? ledger.moveToOccurrence(job.toBuilder(), following.getAsLong())
        : job.toBuilder().setLane(Lane.LANE_DEAD).clearLeaseEndTimeMs();
  }

  /** Ready at once, and ahead of the jobs that fell due while it was out. */
  private static JobRecord.Builder backInPlace(JobRecord job, Moment time) {
    return job.toBuilder()
        .setLane(Lane.LANE_WAITING)
        .setDueTimeMs(Math.min(job.getDueTimeMs(), time.nowMs()))
        .clearLeaseEndTimeMs();
  }

  /** Stores the job with a new last error, or with null the one that it has. */
  private void save(
      StoredQueue queue, JobRecord job, JobRecord.Builder next, @Nullable String lastError) {
    Notes changed = null;
    if (lastError != null) {
      Notes notes = store.jobs().notes(queue, job);
      if (!notes.getLastError().equals(lastError)) {
        changed = notes.toBuilder().setLastError(lastError).build();
      }
    }
    ledger.save(queue, job, next, null, changed);
  }
}
