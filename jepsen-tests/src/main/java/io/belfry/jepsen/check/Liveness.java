package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.v1.JobState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** After each heal a new job must get all the way through, and in the end only dead jobs remain. */
public final class Liveness {
  /** Includes starting every node's JVM on a busy machine. */
  public static final Duration BOUND = Duration.ofSeconds(60);

  /** A job that was sent at one moment and had been delivered by another. */
  private record Trip(long sentUs, long deliveredUs) {}

  private final List<Trip> trips = new ArrayList<>();

  public Liveness(Evidence evidence) {
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered delivery : job.all(Event.Delivered.class)) {
        Deliveries.source(job, delivery)
            .ifPresent(sent -> trips.add(new Trip(sent.call().startUs(), delivery.call().endUs())));
      }
    }
  }

  /** How long it took until a job that was sent after the given moment was delivered. */
  public OptionalLong resumedAfterUs(long momentUs) {
    return trips.stream()
        .filter(trip -> trip.sentUs() >= momentUs)
        .mapToLong(trip -> trip.deliveredUs() - momentUs)
        .min();
  }

  static void check(Evidence evidence, List<Violation> found) {
    Liveness liveness = new Liveness(evidence);
    for (FaultSpan fault : evidence.history().faults()) {
      if (liveness.resumedAfterUs(fault.endUs()).orElse(Long.MAX_VALUE) > BOUND.toNanos() / 1000) {
        String message = "no new job was delivered within %d s of healing %s at %.1f s";
        found.add(
            Violation.of(message.formatted(BOUND.toSeconds(), fault.name(), fault.endUs() / 1e6)));
      }
    }
    long drainedUs = evidence.history().drainedUs();
    if (!evidence.history().wasDrained()) {
      found.add(Violation.of("the round broke off before the queues were drained"));
    }
    for (JobHistory job : evidence.jobs()) {
      for (Event.Seen seen : job.all(Event.Seen.class)) {
        if (seen.call().startUs() >= drainedUs
            && !seen.withPayload()
            && seen.job().getState() != JobState.JOB_STATE_DEAD) {
          found.add(Violation.of(job, "was still pending after the drain", seen));
        }
      }
    }
  }
}
