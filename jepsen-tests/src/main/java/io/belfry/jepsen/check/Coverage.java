package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import io.belfry.v1.CancelResponse;
import io.belfry.v1.UpdateQueueRequest;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Fails a round that showed too little for its other verdicts to mean much. */
final class Coverage {
  private static final int MIN_ANSWERED_CALLS = 100;

  /** A call made this often must have been answered at least once. */
  private static final int FAIR_CHANCES = 20;

  /** A round with this many calls must have shown each part of the contract at work. */
  private static final int LONG_ROUND_CALLS = 5000;

  private Coverage() {}

  static void check(Evidence evidence, List<Violation> found) {
    History history = evidence.history();
    if (history.calls().size() >= LONG_ROUND_CALLS) {
      checkVariety(evidence, found);
    }
    if (history.faults().isEmpty()) {
      found.add(Violation.of("no fault was applied"));
    }
    for (FaultSpan fault : history.faults()) {
      if (!fault.bit()) {
        String message = "%s at %.1f s did not bite: %s";
        found.add(
            Violation.of(message.formatted(fault.name(), fault.startUs() / 1e6, fault.evidence())));
      }
    }
    long answered = history.calls().stream().filter(Call::answered).count();
    if (answered < MIN_ANSWERED_CALLS || answered < history.calls().size() / 2) {
      found.add(
          Violation.of(
              "only %d of %d calls succeeded".formatted(answered, history.calls().size())));
    }
    Map<String, List<Call>> byMethod =
        history.calls().stream()
            .collect(Collectors.groupingBy(Call::method, TreeMap::new, Collectors.toList()));
    byMethod.forEach(
        (method, calls) -> {
          if (calls.size() >= FAIR_CHANCES && calls.stream().noneMatch(Call::answered)) {
            found.add(Violation.of("no " + method + " call succeeded", calls.get(0)));
          }
        });
  }

  private static void checkVariety(Evidence evidence, List<Violation> found) {
    Map<String, Predicate<Event>> expected = new TreeMap<>();
    expected.put("confirmed ack", e -> e instanceof Event.Acked use && use.confirmed());
    expected.put("confirmed nack", e -> e instanceof Event.Nacked use && use.confirmed());
    expected.put("confirmed extension", e -> e instanceof Event.Extended use && use.confirmed());
    expected.put(
        "CANCELLED job",
        e ->
            e instanceof Event.Cancelled c
                && c.answer() == CancelResponse.Outcome.OUTCOME_CANCELLED);
    expected.put("complete gather", e -> e instanceof Event.Delivered d && d.job().getComplete());
    expected.put("occurrence", e -> e instanceof Event.Delivered d && d.job().hasOccurrenceTime());
    long lastHealUs = evidence.history().lastHealUs();
    for (Call call : evidence.history().calls()) {
      if (call.request() instanceof UpdateQueueRequest) {
        expected.put(
            "delivery on queue " + call.queue(),
            e ->
                e instanceof Event.Delivered d
                    && d.job().getQueue().equals(call.queue())
                    && d.call().startUs() < lastHealUs);
      }
    }
    expected.forEach(
        (what, test) -> {
          if (evidence.jobs().stream().flatMap(job -> job.events().stream()).noneMatch(test)) {
            found.add(Violation.of("the round had no " + what));
          }
        });
  }
}
