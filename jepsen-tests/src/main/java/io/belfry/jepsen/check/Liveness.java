package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.v1.JobState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;

/** After each heal a new job must get all the way through, and in the end only dead jobs remain. */
public final class Liveness {
  /** Includes starting every node's JVM on a busy machine. */
  public static final Duration BOUND = Duration.ofSeconds(60);

  /** For the loss of the leader alone. It is several times what a quiet machine needs. */
  public static final Duration FAILOVER_BOUND = Duration.ofSeconds(15);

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
    for (Failover failover : Failover.all(evidence.history())) {
      long ms = Math.max(failover.producersMs(), failover.consumersMs());
      if (ms > FAILOVER_BOUND.toMillis()) {
        FaultSpan fault = failover.fault();
        String message = "the failover after %s at %.1f s took %d ms";
        found.add(Violation.of(message.formatted(fault.name(), fault.startUs() / 1e6, ms)));
      }
    }
    checkWorker(evidence.history(), found);
    checkDrained(evidence, found);
  }

  /** The drain would take the jobs of a worker that had given up. */
  private static void checkWorker(History history, List<Violation> found) {
    long[] workedUs =
        history.calls().stream()
            .filter(c -> c.client().equals(Call.WORKER))
            .mapToLong(Call::endUs)
            .toArray();
    for (FaultSpan fault : history.faults()) {
      long byUs = fault.endUs() + BOUND.toNanos() / 1000;
      if (Arrays.stream(workedUs).noneMatch(us -> us > fault.endUs() && us <= byUs)) {
        String message = "the worker did not resume after %s at %.1f s";
        found.add(Violation.of(message.formatted(fault.name(), fault.endUs() / 1e6)));
      }
    }
  }

  private static void checkDrained(Evidence evidence, List<Violation> found) {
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
