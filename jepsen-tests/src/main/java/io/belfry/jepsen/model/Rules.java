package io.belfry.jepsen.model;

import static io.belfry.jepsen.history.Times.ms;

import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.Span;
import io.belfry.jepsen.model.ModelJob.Phase;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sequential model. A rule takes a state, an event and the times at which the event can have
 * taken effect. It gives the state after it, or null if the answer is impossible in that state.
 */
final class Rules {
  private final ProducerRules producers;
  private final ConsumerRules consumers;

  Rules(Lifecycle lifecycle) {
    producers = new ProducerRules(lifecycle);
    consumers = new ConsumerRules(lifecycle);
  }

  @Nullable ModelJob apply(ModelJob job, Event event, Span now) {
    if (event instanceof Event.Scheduled scheduled) {
      return producers.schedule(job, scheduled, now);
    } else if (event instanceof Event.Rescheduled rescheduled) {
      return producers.reschedule(job, rescheduled, now);
    } else if (event instanceof Event.Cancelled cancelled) {
      return producers.cancel(job, cancelled, now);
    } else if (event instanceof Event.Gathered gathered) {
      return producers.gather(job, gathered, now);
    } else if (event instanceof Event.Delivered delivered) {
      return consumers.deliver(job, delivered, now);
    } else if (event instanceof Event.Acked acked) {
      return consumers.ack(job, acked, now);
    } else if (event instanceof Event.Nacked nacked) {
      return consumers.nack(job, nacked, now);
    } else if (event instanceof Event.Extended extended) {
      return consumers.extend(job, extended, now);
    } else if (event instanceof Event.Seen seen) {
      return onlyIf(looksLike(job, seen), job);
    } else if (event instanceof Event.Missing) {
      return onlyIf(job.phase == Phase.ABSENT, job);
    } else if (event instanceof Event.NotPending) {
      return onlyIf(!job.unfinished(), job);
    }
    return onlyIf(((Event.QueueDeleted) event).force() || !job.unfinished(), job.forgotten());
  }

  private static boolean looksLike(ModelJob job, Event.Seen seen) {
    Job got = seen.job();
    if (phaseOf(got.getState()) != job.phase) {
      return false;
    }
    if (job.finished()) {
      return seen.withPayload() && got.getPayload().isEmpty();
    }
    return got.getAttempts() == job.attempts
        && (job.phase != Phase.WAITING || job.due.contains(ms(got.getDueTime())))
        && (!seen.withPayload() || hasContent(job, got));
  }

  static boolean hasContent(ModelJob job, Job got) {
    return got.getPayload().equals(job.payload)
        && got.getPartsMap().equals(job.parts == null ? Map.of() : job.parts.received())
        && got.getComplete() == (job.parts != null && job.parts.complete());
  }

  static @Nullable Phase phaseOf(JobState state) {
    return switch (state) {
      case JOB_STATE_SCHEDULED, JOB_STATE_READY -> Phase.WAITING;
      case JOB_STATE_LEASED -> Phase.LEASED;
      case JOB_STATE_DEAD -> Phase.DEAD;
      case JOB_STATE_DONE -> Phase.DONE;
      case JOB_STATE_CANCELLED -> Phase.CANCELLED;
      case JOB_STATE_UNSPECIFIED, UNRECOGNIZED -> null;
    };
  }

  static @Nullable ModelJob onlyIf(boolean possible, ModelJob next) {
    return possible ? next : null;
  }
}
