package io.belfry.jepsen.model;

import io.belfry.jepsen.history.Span;
import io.belfry.jepsen.model.ModelJob.Phase;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** How leases, attempts and occurrences end, and what can happen to a job without any call. */
record Lifecycle(Policy policy) {
  /** With no limit on attempts, unseen leases could follow one another for ever. */
  private static final int MAX_UNSEEN_ATTEMPTS = 25;

  /**
   * The job itself, then every state that it can drift into by itself.
   *
   * @param clock the times that the cluster's clock can have shown so far
   * @param unseenLeases whether a lease may have been granted whose reply was lost
   */
  List<ModelJob> drift(ModelJob job, Span clock, boolean unseenLeases) {
    List<ModelJob> states = new ArrayList<>(List.of(job));
    Set<Object> seen = new HashSet<>();
    for (int i = 0; i < states.size(); i++) {
      for (ModelJob next : driftOnce(states.get(i), clock, unseenLeases)) {
        if (next.attempts <= job.attempts + MAX_UNSEEN_ATTEMPTS && seen.add(next.key())) {
          states.add(next);
        }
      }
    }
    return states;
  }

  private List<ModelJob> driftOnce(ModelJob job, Span clock, boolean unseenLeases) {
    List<ModelJob> states = new ArrayList<>(2);
    boolean ranOut = job.holdsUntilMs <= clock.maxMs();
    if (job.finished() && ranOut) {
      states.add(job.forgotten());
    }
    if (job.phase == Phase.LEASED && ranOut) {
      states.add(failed(job, policy.isLast(job.attempts), Span.ANY, clock));
    }
    if (job.phase == Phase.LEASED && job.fence == ModelJob.UNSEEN_FENCE) {
      states.add(released(job, Span.ANY));
    }
    if (job.phase == Phase.WAITING && job.series != null && job.series.mayGiveWay()) {
      states.add(nextOccurrence(job, job.series, clock));
    }
    if (job.phase == Phase.WAITING && unseenLeases && job.due.minMs() <= clock.maxMs()) {
      ModelJob leased = leased(job, ModelJob.UNSEEN_FENCE, 0);
      leased.series = job.series == null ? null : job.series.leasedUnseen();
      states.add(leased);
    }
    return states;
  }

  ModelJob leased(ModelJob job, long fence, long leaseEndMs) {
    ModelJob next = job.copy();
    next.phase = Phase.LEASED;
    next.attempts++;
    next.delivered = true;
    next.fence = fence;
    next.greatestFence = Math.max(fence, job.greatestFence);
    next.holdsUntilMs = leaseEndMs;
    next.parts = job.parts == null ? null : job.parts.close();
    return next;
  }

  ModelJob released(ModelJob job, Span due) {
    ModelJob next = waiting(job, due);
    next.attempts--;
    next.fence = ModelJob.NO_FENCE;
    return next;
  }

  /** After a nack or a lease that ran out. The receipt is left able to ack. */
  ModelJob failed(ModelJob job, boolean lastAttempt, Span retry, Span now) {
    if (lastAttempt && job.series != null && !job.series.isLast()) {
      return nextOccurrence(job, job.series, now);
    }
    ModelJob next = waiting(job, lastAttempt ? Span.ANY : retry);
    next.phase = lastAttempt ? Phase.DEAD : Phase.WAITING;
    return next;
  }

  ModelJob acked(ModelJob job, Span now) {
    if (job.series == null || job.series.isLast()) {
      return finished(job, Phase.DONE, now);
    }
    ModelJob next = nextOccurrence(job, job.series, now);
    next.ackedFence = job.fence;
    return next;
  }

  ModelJob finished(ModelJob job, Phase phase, Span now) {
    ModelJob next = job.forgotten();
    next.phase = phase;
    next.delivered = job.delivered;
    next.ackedFence = job.ackedFence;
    next.fence = phase == Phase.DONE ? job.fence : ModelJob.NO_FENCE;
    next.holdsUntilMs = now.minMs() + policy.retentionMs();
    next.parts = job.parts == null ? null : job.parts.close();
    return next;
  }

  private static ModelJob nextOccurrence(ModelJob job, Series series, Span now) {
    Series following = series.next(now.minMs());
    ModelJob next = waiting(job, new Span(following.earliestMs(), Span.NEVER_MS));
    next.series = following;
    next.attempts = 0;
    next.fence = ModelJob.NO_FENCE;
    return next;
  }

  private static ModelJob waiting(ModelJob job, Span due) {
    ModelJob next = job.copy();
    next.phase = Phase.WAITING;
    next.due = due;
    next.holdsUntilMs = 0;
    return next;
  }
}
