package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.history.Repeats;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.UpdateQueueRequest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Holds a queue's leases against the most generous settings that can have been in force. */
final class QueueLimits {
  private static final double NO_LIMIT = Double.POSITIVE_INFINITY;

  /** The longest stretch over which the rate is checked. */
  private static final long RATE_WINDOW_US = 10_000_000;

  private record Lease(JobHistory job, Event.Delivered delivered) {
    Call call() {
      return delivered.call();
    }
  }

  /** The calls that changed one setting, and the limit that each one set. */
  private record Setting(List<Call> updates, ToDoubleFunction<QueueSettings> limit) {
    static Setting of(
        List<Call> updates, Predicate<QueueSettings> has, ToDoubleFunction<QueueSettings> limit) {
      return new Setting(updates.stream().filter(u -> has.test(settings(u))).toList(), limit);
    }

    double mostBetween(long fromUs, long toUs) {
      long overwrittenBeforeUs = -1;
      for (Call update : updates) {
        if (update.settledUs() < fromUs) {
          overwrittenBeforeUs = Math.max(overwrittenBeforeUs, update.startUs());
        }
      }
      double most = overwrittenBeforeUs < 0 ? NO_LIMIT : 0;
      for (Call update : updates) {
        if (update.startUs() <= toUs && update.settledUs() >= overwrittenBeforeUs) {
          most = Math.max(most, limit.applyAsDouble(settings(update)));
        }
      }
      return most;
    }
  }

  private QueueLimits() {}

  static void check(Evidence evidence, List<Violation> found) {
    Map<String, List<Call>> updatesByQueue =
        Repeats.merged(evidence.history().calls()).stream()
            .filter(call -> call.request() instanceof UpdateQueueRequest)
            .filter(call -> call.outcome() != Call.Outcome.REFUSED)
            .collect(Collectors.groupingBy(Call::queue));
    updatesByQueue.forEach(
        (queue, updates) -> {
          List<Lease> leases =
              evidence.jobs().stream()
                  .filter(job -> job.queue().equals(queue))
                  .flatMap(
                      job -> job.all(Event.Delivered.class).stream().map(d -> new Lease(job, d)))
                  .sorted(Comparator.comparingLong(lease -> lease.call().endUs()))
                  .toList();
          checkPause(leases, updates, found);
          checkLeased(leases, updates, evidence, found);
          checkRate(leases, updates, found);
        });
  }

  private static void checkPause(List<Lease> leases, List<Call> updates, List<Violation> found) {
    Setting pause =
        Setting.of(updates, QueueSettings::hasPaused, s -> s.getPaused() ? 0 : NO_LIMIT);
    for (Lease lease : leases) {
      if (pause.mostBetween(lease.call().startUs(), lease.call().endUs()) == 0) {
        found.add(Violation.of(lease.job(), "was leased during a pause", lease.delivered()));
      }
    }
  }

  private static void checkLeased(
      List<Lease> leases, List<Call> updates, Evidence evidence, List<Violation> found) {
    Setting max =
        Setting.of(updates, QueueSettings::hasMaxLeased, s -> orNoLimit(s.getMaxLeased()));
    if (max.updates().isEmpty()) {
      return;
    }
    List<Lease> held = new ArrayList<>();
    for (Lease lease : leases) {
      long nowUs = lease.call().endUs();
      held.add(lease);
      held.removeIf(l -> !Leases.stillHeld(l.job(), l.delivered(), nowUs, evidence.clock()));
      long sinceUs = held.stream().mapToLong(l -> l.call().startUs()).min().orElse(nowUs);
      double limit = max.mostBetween(sinceUs, nowUs);
      if (held.size() > limit) {
        String message = "queue %s had %d jobs out; max_leased is %.0f";
        found.add(
            new Violation(
                message.formatted(lease.job().queue(), held.size(), limit),
                Set.of(),
                held.stream().map(Lease::call).distinct().toList()));
      }
    }
  }

  private static void checkRate(List<Lease> leases, List<Call> updates, List<Violation> found) {
    Setting max = Setting.of(updates, QueueSettings::hasMaxRate, s -> orNoLimit(s.getMaxRate()));
    if (max.updates().isEmpty()) {
      return;
    }
    for (int first = 0; first < leases.size(); first++) {
      Call opening = leases.get(first).call();
      long fromUs = opening.startUs();
      double rate = max.mostBetween(fromUs, fromUs + RATE_WINDOW_US);
      int count = 0;
      for (Lease lease : leases.subList(first, leases.size())) {
        long elapsedUs = lease.call().endUs() - fromUs;
        if (elapsedUs > RATE_WINDOW_US) {
          break;
        }
        count += lease.call().startUs() >= fromUs ? 1 : 0;
        // A second's worth may go in one burst.
        if (count > Math.ceil(rate * (elapsedUs / 1e6 + 1))) {
          String message = "queue %s leased %d jobs in %d ms; max_rate is %.0f";
          found.add(
              Violation.of(
                  message.formatted(lease.job().queue(), count, elapsedUs / 1000, rate),
                  opening,
                  lease.call()));
          break;
        }
      }
    }
  }

  private static double orNoLimit(double limit) {
    return limit == 0 ? NO_LIMIT : limit;
  }

  private static QueueSettings settings(Call update) {
    return ((UpdateQueueRequest) update.request()).getSettings();
  }
}
