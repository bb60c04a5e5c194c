package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.ms;

import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.Job;
import io.belfry.v1.ScheduleRequest;
import java.util.List;
import java.util.Optional;

/** Checks each delivery. The workload never sends a payload twice, so a payload names its call. */
final class Deliveries {
  private Deliveries() {}

  /** Whether the job holds what the event sent. */
  static boolean carries(Job job, Event source) {
    if (source instanceof Event.Gathered part) {
      return part.request().getPayload().equals(job.getPartsMap().get(part.request().getPart()));
    }
    return source instanceof Event.Scheduled schedule
        && schedule.request().getPayload().equals(job.getPayload())
        && schedule.request().getHeadersMap().equals(job.getHeadersMap());
  }

  static void checkContent(Evidence evidence, List<Violation> found) {
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered delivery : job.all(Event.Delivered.class)) {
        long sources =
            job.events().stream()
                .filter(event -> mayHaveStored(event) && !delivery.call().precedes(event.call()))
                .filter(event -> carries(delivery.job(), event))
                .count();
        if (sources < Math.max(1, delivery.job().getPartsCount())
            || !delivery.job().getQueue().equals(job.queue())) {
          found.add(Violation.of(job, "was delivered with content that no call stored", delivery));
        }
      }
    }
  }

  static void checkTimes(Evidence evidence, List<Violation> found) {
    ClusterClock clock = evidence.clock();
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered delivery : job.all(Event.Delivered.class)) {
        // After a lease has run out, the job is ready at once even if the clock then steps back.
        long fromUs =
            delivery.job().getAttempts() > 1
                ? job.events().get(0).call().startUs()
                : delivery.call().startUs();
        long latestMs = clock.between(fromUs, delivery.call().endUs()).maxMs();
        long earlyMs = ms(delivery.job().getDueTime()) - latestMs;
        if (earlyMs > 0) {
          found.add(Violation.of(job, "came " + earlyMs + " ms before its due_time", delivery));
        } else if (job.all(Event.Rescheduled.class).isEmpty()
            && !delivery.job().hasOccurrenceTime()) {
          source(job, delivery)
              .filter(
                  schedule -> askedForMs(schedule, clock) > furthestMs(schedule, delivery, clock))
              .ifPresent(
                  schedule ->
                      found.add(
                          Violation.of(job, "came before the time asked for", schedule, delivery)));
        }
      }
    }
  }

  /** A job that fell due and was released is ready at once, even if the clock has stepped back. */
  private static long furthestMs(
      Event.Scheduled schedule, Event.Delivered delivery, ClusterClock clock) {
    return clock.between(schedule.call().startUs(), delivery.call().endUs()).maxMs();
  }

  static void checkFinished(Evidence evidence, List<Violation> found) {
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered delivery : job.all(Event.Delivered.class)) {
        for (Event event : job.events()) {
          if (event instanceof Event.Acked ack && ack.confirmed() && repeats(delivery, ack)) {
            found.add(Violation.of(job, "was delivered after its ack", ack, delivery));
          } else if (event instanceof Event.Cancelled cancel
              && cancel.answer() == CancelResponse.Outcome.OUTCOME_CANCELLED
              && contradicts(job, delivery, cancel)) {
            found.add(Violation.of(job, "was CANCELLED and also delivered", cancel, delivery));
          }
        }
      }
    }
  }

  /** Whether the delivery is a later lease on the very job, or occurrence, that was acked. */
  private static boolean repeats(Event.Delivered delivery, Event.Acked ack) {
    Job acked = ack.lease().getJob();
    Job got = delivery.job();
    return (delivery.fence() > ack.lease().getFence() || ack.call().precedes(delivery.call()))
        && got.getPayload().equals(acked.getPayload())
        && got.getPartsMap().equals(acked.getPartsMap())
        && got.getOccurrenceTime().equals(acked.getOccurrenceTime());
  }

  private static boolean contradicts(
      JobHistory job, Event.Delivered delivery, Event.Cancelled cancel) {
    if (job.events().stream().filter(Deliveries::mayHaveStored).count() == 1) {
      return true;
    }
    // The id was used more than once, so only the order of the calls tells which job was cancelled.
    return cancel.call().precedes(delivery.call())
        && source(job, delivery).filter(s -> s.call().precedes(cancel.call())).isPresent();
  }

  private static boolean mayHaveStored(Event event) {
    return (event instanceof Event.Scheduled schedule && schedule.mayHaveStored())
        || (event instanceof Event.Gathered part && (part.accepted() || part.call().unknown()));
  }

  static Optional<Event.Scheduled> source(JobHistory job, Event.Delivered delivery) {
    return job.all(Event.Scheduled.class).stream()
        .filter(schedule -> carries(delivery.job(), schedule))
        .findFirst();
  }

  private static long askedForMs(Event.Scheduled schedule, ClusterClock clock) {
    ScheduleRequest request = schedule.request();
    return request.hasDueTime()
        ? ms(request.getDueTime())
        : clock.during(schedule.call()).minMs() + ms(request.getDelay());
  }
}
