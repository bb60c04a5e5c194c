package io.belfry.jepsen.check;

import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Fails a round that showed too little for its other verdicts to mean much. */
final class Coverage {
  private static final int MIN_ANSWERED_CALLS = 100;

  /** A call made this often must have been answered at least once. */
  private static final int FAIR_CHANCES = 20;

  private Coverage() {}

  static void check(History history, List<Violation> found) {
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
}
