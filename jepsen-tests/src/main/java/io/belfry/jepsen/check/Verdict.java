package io.belfry.jepsen.check;

import java.util.List;

/** What one checker found. */
public record Verdict(Checker checker, List<Violation> violations) {
  public boolean passed() {
    return violations.isEmpty();
  }
}
