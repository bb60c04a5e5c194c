package io.belfry.jepsen.model;

import static io.belfry.jepsen.history.Times.ms;
import static io.belfry.jepsen.model.Rules.onlyIf;

import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.Span;
import io.belfry.jepsen.model.ModelJob.Phase;
import io.belfry.v1.ExtendResponse;
import io.belfry.v1.Job;
import io.belfry.v1.NackRequest;
import org.jspecify.annotations.Nullable;

/** The {@link Rules} for Receive, Ack, Nack and Extend. */
record ConsumerRules(Lifecycle lifecycle) {

  @Nullable ModelJob deliver(ModelJob job, Event.Delivered event, Span now) {
    Job got = event.job();
    if (job.phase != Phase.WAITING
        || job.due.minMs() > now.maxMs()
        || !job.due.contains(ms(got.getDueTime()))
        || got.getAttempts() != job.attempts + 1
        || event.fence() <= job.greatestFence
        || !Rules.hasContent(job, got)) {
      return null;
    }
    ModelJob next = lifecycle.leased(job, event.fence(), ms(event.delivery().getLeaseEndTime()));
    if (job.series == null) {
      return next;
    }
    next.series = job.series.leasedAs(ms(got.getOccurrenceTime()));
    return onlyIf(job.series.allows(ms(got.getOccurrenceTime())), next);
  }

  @Nullable ModelJob ack(ModelJob job, Event.Acked event, Span now) {
    long fence = event.lease().getFence();
    if (job.fence == fence) {
      return onlyIf(!event.stale(), job.unfinished() ? lifecycle.acked(job, now) : job);
    }
    // The contract leaves open what the repeated ack of an occurrence is told.
    return onlyIf(!event.confirmed() || job.ackedFence == fence, job);
  }

  @Nullable ModelJob nack(ModelJob job, Event.Nacked event, Span now) {
    if (!holds(job, event)) {
      return onlyIf(!event.confirmed(), job);
    }
    NackRequest request = event.request();
    Span delayed = now.plus(ms(request.getDelay()));
    if (request.getRelease()) {
      Span atOnce = new Span(0, now.maxMs());
      return onlyIf(!event.stale(), lifecycle.released(job, request.hasDelay() ? delayed : atOnce));
    }
    Policy policy = lifecycle.policy();
    long backoffMs = policy.backoffMs(job.attempts);
    Span backedOff = new Span(now.minMs() + backoffMs * 4 / 5, now.maxMs() + backoffMs);
    ModelJob next =
        lifecycle.failed(
            job,
            request.getDead() || policy.isLast(job.attempts),
            request.hasDelay() ? delayed : backedOff,
            now);
    next.fence = ModelJob.NO_FENCE;
    return onlyIf(!event.stale(), next);
  }

  @Nullable ModelJob extend(ModelJob job, Event.Extended event, Span now) {
    if (!holds(job, event)) {
      return onlyIf(!event.confirmed(), job);
    }
    Span end = now.plus(event.leaseMs());
    ModelJob next = job.copy();
    next.holdsUntilMs =
        event.call().response() instanceof ExtendResponse answer && answer.hasLeaseEndTime()
            ? ms(answer.getLeaseEndTime())
            : end.minMs();
    return onlyIf(!event.stale() && end.contains(next.holdsUntilMs), next);
  }

  private static boolean holds(ModelJob job, Event.OnLease event) {
    return job.phase == Phase.LEASED && job.fence == event.lease().getFence();
  }
}
