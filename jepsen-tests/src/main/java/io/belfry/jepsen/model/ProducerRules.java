package io.belfry.jepsen.model;

import static io.belfry.jepsen.history.Times.ms;
import static io.belfry.jepsen.model.Rules.onlyIf;

import com.google.protobuf.Timestamp;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.Span;
import io.belfry.jepsen.model.ModelJob.Phase;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.GatherRequest;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.RescheduleRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.grpc.Status;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@link Rules} for Schedule, Reschedule, Cancel and Gather. */
record ProducerRules(Lifecycle lifecycle) {

  @Nullable ModelJob schedule(ModelJob job, Event.Scheduled event, Span now) {
    ScheduleRequest request = event.request();
    ScheduleResponse answer = event.answer();
    if (job.unfinished() ? !request.getReplace() : job.finished() && request.getOnce()) {
      return onlyIf(
          answer == null
              || (answer.getOutcome() == ScheduleResponse.Outcome.OUTCOME_EXISTS
                  && Rules.phaseOf(answer.getState()) == job.phase
                  && (job.phase != Phase.WAITING || job.due.contains(ms(answer.getDueTime())))),
          job);
    }
    if (answer != null && !tellsOfStoring(job, answer)) {
      return null;
    }
    if (job.series != null && request.hasRepeat()) {
      if (!job.series.rule().equals(request.getRepeat())) {
        throw new IllegalArgumentException("the model cannot follow a change of rule");
      }
      // An unchanged rule keeps its due time and its count, so a series that ended dead stays so.
      ModelJob next = job.copy();
      next.payload = request.getPayload();
      return onlyIf(answer == null || Rules.phaseOf(answer.getState()) == job.phase, next);
    }
    Span due = firstDue(request, now);
    if (answer != null) {
      if (!due.contains(ms(answer.getDueTime()))
          || Rules.phaseOf(answer.getState()) != Phase.WAITING) {
        return null;
      }
      due = Span.at(ms(answer.getDueTime()));
    }
    ModelJob next = job.forgotten();
    next.phase = Phase.WAITING;
    next.payload = request.getPayload();
    next.delivered = job.unfinished() && job.delivered;
    next.due = due;
    if (request.hasRepeat()) {
      next.series = Series.first(request.getRepeat(), due);
      next.due = new Span(due.minMs(), Span.NEVER_MS);
    }
    return next;
  }

  private static boolean tellsOfStoring(ModelJob job, ScheduleResponse answer) {
    return job.unfinished()
        ? answer.getOutcome() == ScheduleResponse.Outcome.OUTCOME_REPLACED
            && Rules.phaseOf(answer.getPreviousState()) == job.phase
        : answer.getOutcome() == ScheduleResponse.Outcome.OUTCOME_CREATED;
  }

  private static Span firstDue(ScheduleRequest request, Span now) {
    if (request.hasDueTime()) {
      return dueAt(request.getDueTime(), now);
    }
    return !request.hasDelay() && request.getRepeat().hasCron()
        ? new Span(now.minMs(), now.maxMs() + 1000)
        : now.plus(ms(request.getDelay()));
  }

  /** A past time is due at once, and the contract allows it to be reported as either. */
  private static Span dueAt(Timestamp time, Span now) {
    return new Span(ms(time), Math.max(ms(time), now.maxMs()));
  }

  @Nullable ModelJob reschedule(ModelJob job, Event.Rescheduled event, Span now) {
    boolean movable = job.phase == Phase.WAITING || job.phase == Phase.DEAD;
    Status.Code code = event.call().code();
    if (code == Status.Code.NOT_FOUND) {
      return onlyIf(job.phase == Phase.ABSENT, job);
    }
    if (code == Status.Code.FAILED_PRECONDITION) {
      return onlyIf(job.phase != Phase.ABSENT && (!movable || mayBeGathering(job, now)), job);
    }
    if (!movable || mustBeGathering(job, now)) {
      return null;
    }
    RescheduleRequest request = event.request();
    ModelJob next = job.copy();
    next.phase = Phase.WAITING;
    next.attempts = job.phase == Phase.DEAD ? 0 : job.attempts;
    next.fence = ModelJob.NO_FENCE;
    next.parts = job.parts == null ? null : job.parts.close();
    next.due =
        request.hasDueTime() ? dueAt(request.getDueTime(), now) : now.plus(ms(request.getDelay()));
    if (event.answer() != null) {
      long dueMs = ms(event.answer().getDueTime());
      if (!next.due.contains(dueMs)) {
        return null;
      }
      next.due = Span.at(dueMs);
    }
    return next;
  }

  @Nullable ModelJob cancel(ModelJob job, Event.Cancelled event, Span now) {
    CancelResponse.Outcome expected =
        switch (job.phase) {
          case ABSENT -> CancelResponse.Outcome.OUTCOME_NOT_FOUND;
          case DONE -> CancelResponse.Outcome.OUTCOME_ALREADY_DONE;
          case WAITING, LEASED, DEAD, CANCELLED ->
              job.delivered
                  ? CancelResponse.Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY
                  : CancelResponse.Outcome.OUTCOME_CANCELLED;
        };
    if (event.answer() != null && event.answer() != expected) {
      return null;
    }
    return job.unfinished()
        ? lifecycle.finished(job, Phase.CANCELLED, now)
        : onlyIf(!event.byPrefix(), job);
  }

  @Nullable ModelJob gather(ModelJob job, Event.Gathered event, Span now) {
    GatherRequest request = event.request();
    GatherResponse answer = event.answer();
    boolean foreign = job.phase != Phase.ABSENT && job.parts == null;
    if (foreign || event.call().code() == Status.Code.FAILED_PRECONDITION) {
      return onlyIf(foreign && answer == null, job);
    }
    ModelJob next = job.copy();
    Parts parts = job.parts;
    if (parts == null) {
      parts = new Parts(Map.of(), request.getExpectedParts(), false);
      next.phase = Phase.WAITING;
      next.due = now.plus(ms(request.getTimeout()));
    } else if (parts.received().containsKey(request.getPart())) {
      return onlyIf(says(answer, GatherResponse.Outcome.OUTCOME_DUPLICATE, parts), job);
    } else if (answer != null && says(answer, GatherResponse.Outcome.OUTCOME_LATE, parts)) {
      return onlyIf(!mustBeGathering(job, now), job);
    } else if (!mayBeGathering(job, now)) {
      return null;
    }
    parts = parts.plus(request.getPart(), request.getPayload());
    next.parts = parts;
    if (parts.complete()) {
      next.due = now;
      return onlyIf(says(answer, GatherResponse.Outcome.OUTCOME_COMPLETED, parts), next);
    }
    return onlyIf(says(answer, GatherResponse.Outcome.OUTCOME_ADDED, parts), next);
  }

  private static boolean says(
      @Nullable GatherResponse answer, GatherResponse.Outcome outcome, Parts parts) {
    return answer == null
        || (answer.getOutcome() == outcome && answer.getReceivedParts() == parts.received().size());
  }

  private static boolean mayBeGathering(ModelJob job, Span now) {
    return job.parts != null && !job.parts.closed() && now.minMs() <= job.due.maxMs();
  }

  private static boolean mustBeGathering(ModelJob job, Span now) {
    return job.parts != null && !job.parts.closed() && now.maxMs() < job.due.minMs();
  }
}
