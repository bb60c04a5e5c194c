package io.belfry.jepsen.check;

import static io.belfry.jepsen.history.Times.ms;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.history.Repeats;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.ReceiveResponse;
import io.belfry.v1.UpdateQueueRequest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * A poll takes the earliest due job first, and is empty only if none is due. This finds a job that
 * fell out of the wheel even if a later election put it back.
 */
final class PassedOver {
  /** A job may be passed over briefly, while another poll's lease of it is failing. */
  private static final long MARGIN_MS = 2000;

  /** A poll, which shows that no job due before {@code reachedMs} was waiting. */
  private record Poll(Call call, long reachedMs) {}

  private PassedOver() {}

  static void check(Evidence evidence, List<Violation> found) {
    Map<String, NavigableMap<Long, Poll>> polls = pollsByStart(evidence);
    for (JobHistory job : evidence.jobs()) {
      NavigableMap<Long, Poll> ofQueue = polls.get(job.queue());
      Event.Delivered first =
          job.all(Event.Delivered.class).stream()
              .min(Comparator.comparingLong(Event.Delivered::fence))
              .orElse(null);
      if (ofQueue == null
          || first == null
          || first.job().getAttempts() != 1
          || first.job().hasOccurrenceTime()
          || job.all(Event.Scheduled.class).size() != 1
          || !job.all(Event.Rescheduled.class).isEmpty()
          || !(job.events().get(0) instanceof Event.Scheduled stored)
          || !stored.call().precedes(first.call())) {
        continue;
      }
      long dueMs = ms(first.job().getDueTime());
      ofQueue.subMap(stored.call().endUs(), first.call().startUs()).values().stream()
          .filter(
              poll -> poll.call().precedes(first.call()) && poll.reachedMs() > dueMs + MARGIN_MS)
          .findFirst()
          .ifPresent(
              poll ->
                  found.add(
                      Violation.of(
                          job,
                          "was due, yet a poll passed it over",
                          stored,
                          new Event.NotPending(poll.call()),
                          first)));
    }
  }

  private static Map<String, NavigableMap<Long, Poll>> pollsByStart(Evidence evidence) {
    Map<String, NavigableMap<Long, Poll>> polls = new HashMap<>();
    Set<String> throttled = new HashSet<>();
    for (List<Call> group : Repeats.groups(evidence.history().calls())) {
      Call call = group.get(0);
      if (call.request() instanceof UpdateQueueRequest update) {
        QueueSettings settings = update.getSettings();
        if (settings.hasPaused() || settings.hasMaxRate() || settings.hasMaxLeased()) {
          throttled.add(call.queue());
        }
      } else if (call.tries() == 1 && call.response() instanceof ReceiveResponse response) {
        long reachedMs =
            response.getDeliveriesList().stream()
                .mapToLong(delivery -> ms(delivery.getJob().getDueTime()))
                .max()
                .orElse(evidence.clock().during(call).minMs());
        polls
            .computeIfAbsent(call.queue(), unused -> new TreeMap<>())
            .put(call.startUs(), new Poll(call, reachedMs));
      }
    }
    polls.keySet().removeAll(throttled);
    return polls;
  }
}
