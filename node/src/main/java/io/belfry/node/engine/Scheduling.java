package io.belfry.node.engine;

import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Reschedule;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.Scheduled;
import io.belfry.node.model.Series;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.JobState;
import io.belfry.v1.RescheduleResponse;
import io.belfry.v1.ScheduleResponse.Outcome;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Schedule and Reschedule. */
final class Scheduling {
  private record Result(Outcome outcome, long dueTimeMs, JobState state, JobState previousState) {}

  private final Store store;
  private final Ledger ledger;
  private final QueueAdmin queues;

  Scheduling(Store store, Ledger ledger, QueueAdmin queues) {
    this.queues = queues;
    this.store = store;
    this.ledger = ledger;
  }

  Reply schedule(String queueName, Schedule command, Moment time) {
    for (Schedule.Item item : command.getItemsList()) {
      if (item.hasCannotBegin()
          && !beginsNothing(store.queues().find(queueName), command, item, time)) {
        return Reply.newBuilder().setRefusal(item.getCannotBegin()).build();
      }
    }
    StoredQueue queue = queues.findOrCreate(queueName);
    if (queue == null) {
      return Refusals.tooManyQueues();
    }
    store.jobs().prefetch(queue, command.getItemsList(), Schedule.Item::getId);
    Scheduled.Builder answer = Scheduled.newBuilder();
    long lastDueTimeMs = 0;
    for (Schedule.Item item : command.getItemsList()) {
      Result result = schedule(queue, item, time);
      answer
          .addOutcomes(result.outcome().getNumber())
          .addDueTimeStepsMs(result.dueTimeMs() - lastDueTimeMs)
          .addStates(result.state().getNumber())
          .addPreviousStates(result.previousState().getNumber());
      if (item.getGeneratedId()) {
        answer.addGeneratedIds(item.getId());
      }
      lastDueTimeMs = result.dueTimeMs();
    }
    return Reply.newBuilder().setSchedule(answer).build();
  }

  /** Whether the item leaves a job as it is, or updates a series that goes on. */
  private boolean beginsNothing(
      @Nullable StoredQueue queue, Schedule command, Schedule.Item item, Moment time) {
    JobRecord existing = ledger.find(queue, item.getId());
    // Another item with this id could change the job first.
    if (existing == null
        || command.getItemsList().stream()
                .filter(other -> other.getId().equals(item.getId()))
                .count()
            > 1) {
      return false;
    }
    return !item.getReplace()
        || (existing.hasSeries()
            && (existing.getSeries().getRule().equals(item.getRule())
                || occurrenceStands(existing, time)));
  }

  private Result schedule(StoredQueue queue, Schedule.Item item, Moment time) {
    JobRecord existing = ledger.find(queue, item.getId());
    if (existing == null) {
      FinishedRecord finished = item.getOnce() ? ledger.findFinished(queue, item.getId()) : null;
      if (finished != null) {
        return new Result(
            Outcome.OUTCOME_EXISTS,
            finished.getJob().getDueTimeMs(),
            Views.state(finished),
            JobState.JOB_STATE_UNSPECIFIED);
      }
      ledger.report(JobEvent.SCHEDULED);
      return result(Outcome.OUTCOME_CREATED, create(queue, null, item, time), time);
    }
    if (!item.getReplace()) {
      return result(Outcome.OUTCOME_EXISTS, existing, time);
    }
    ledger.report(JobEvent.SCHEDULED);
    JobRecord job =
        existing.hasSeries() && item.hasRule()
            ? updateSeries(queue, existing, item, time)
            : create(queue, existing, item, time);
    return new Result(
        Outcome.OUTCOME_REPLACED,
        job.getDueTimeMs(),
        Views.state(job, time.nowMs()),
        Views.state(existing, time.nowMs()));
  }

  private JobRecord create(
      StoredQueue queue, @Nullable JobRecord replaced, Schedule.Item item, Moment time) {
    JobRecord.Builder job =
        JobRecord.newBuilder()
            .setId(item.getId())
            .setCreateTimeMs(time.nowMs())
            .setDelivered(replaced != null && replaced.getDelivered());
    begin(job, item, time);
    return ledger.save(queue, replaced, job, item.getBody().getPayload(), notes(item, ""));
  }

  private void begin(JobRecord.Builder job, Schedule.Item item, Moment time) {
    boolean byCron = item.hasCronNextMs() && !hasWhen(item);
    long dueTimeMs = byCron ? item.getCronNextMs() : time.resolve(item.getWhen());
    ledger.moveTo(job, dueTimeMs).clearAttempts();
    if (item.hasRule()) {
      job.setSeries(Recurrence.start(item.getRule(), dueTimeMs));
    }
  }

  private static boolean hasWhen(Schedule.Item item) {
    return item.getWhen().hasDelayMs() || item.getWhen().hasTimeMs();
  }

  /** Replaces one repeating job with another, which an application may do at every start. */
  private JobRecord updateSeries(
      StoredQueue queue, JobRecord existing, Schedule.Item item, Moment time) {
    JobRecord.Builder job = existing.toBuilder();
    Series series = existing.getSeries();
    if (!series.getRule().equals(item.getRule())) {
      if (occurrenceStands(existing, time)) {
        changeRule(job, item, time);
      } else {
        begin(job, item, time);
        job.getSeriesBuilder().setAckedFence(series.getAckedFence());
      }
    }
    String lastError = store.jobs().notes(queue, existing).getLastError();
    return ledger.save(queue, existing, job, item.getBody().getPayload(), notes(item, lastError));
  }

  /** Makes the occurrence that stands the first of a new rule. */
  private void changeRule(JobRecord.Builder job, Schedule.Item item, Moment time) {
    Series series =
        job.getSeries().toBuilder()
            .setRule(item.getRule())
            .setCount(1)
            .setRuleChangeTimeMs(time.nowMs())
            .build();
    OptionalLong cronNextMs =
        item.hasCronNextMs() ? OptionalLong.of(item.getCronNextMs()) : OptionalLong.empty();
    if (cronNextMs.equals(OptionalLong.of(series.getOccurrenceTimeMs()))) {
      cronNextMs =
          item.hasCronThenMs() ? OptionalLong.of(item.getCronThenMs()) : OptionalLong.empty();
    }
    job.setSeries(Recurrence.plan(series, cronNextMs, time.nowMs()));
    // The new rule may come round before a retry that the old one had time for.
    if (job.getLane() == Lane.LANE_WAITING
        && Recurrence.overtakes(job.build(), job.getDueTimeMs(), time)) {
      ledger.moveToOccurrence(job, job.getSeries().getNextTimeMs());
    }
  }

  /** Whether the current occurrence is due, leased, or waiting for a retry. */
  private static boolean occurrenceStands(JobRecord job, Moment time) {
    return job.getLane() != Lane.LANE_DEAD
        && (job.getAttempts() > 0 || job.getDueTimeMs() <= time.nowMs());
  }

  private static Notes notes(Schedule.Item item, String lastError) {
    if (item.getBody().getHeadersCount() == 0 && lastError.isEmpty()) {
      return Notes.getDefaultInstance();
    }
    return Notes.newBuilder()
        .addAllHeaders(item.getBody().getHeadersList())
        .setLastError(lastError)
        .build();
  }

  private static Result result(Outcome outcome, JobRecord job, Moment time) {
    return new Result(
        outcome,
        job.getDueTimeMs(),
        Views.state(job, time.nowMs()),
        JobState.JOB_STATE_UNSPECIFIED);
  }

  Reply reschedule(@Nullable StoredQueue queue, Reschedule command, Moment time) {
    JobRecord job = ledger.find(queue, command.getId());
    if (queue == null || job == null) {
      FinishedRecord finished = ledger.findFinished(queue, command.getId());
      if (finished == null) {
        return Refusals.notFound("the queue has no job with this id");
      }
      return cannotMove(finished.getCancelled() ? "cancelled" : "done");
    }
    if (job.getLane() == Lane.LANE_LEASED) {
      return cannotMove("leased");
    }
    if (Gathers.isOpen(job, time)) {
      return cannotMove("still gathering its parts");
    }
    long dueTimeMs = time.resolve(command.getWhen());
    JobRecord.Builder moved = ledger.moveTo(job.toBuilder(), dueTimeMs);
    if (job.getLane() == Lane.LANE_DEAD) {
      moved.clearAttempts();
    }
    if (moved.hasSeries()) {
      // The caller wants this occurrence at this time, so the next one does not overtake it.
      moved.getSeriesBuilder().clearNextTimeMs();
    }
    Gathers.close(moved);
    ledger.save(queue, job, moved);
    return Reply.newBuilder()
        .setReschedule(RescheduleResponse.newBuilder().setDueTime(Views.timestamp(dueTimeMs)))
        .build();
  }

  private static Reply cannotMove(String state) {
    return Refusals.wrongState(
        "the job is " + state + "; only a scheduled, ready or dead job can be rescheduled");
  }
}
