package io.belfry.jepsen;

import io.belfry.jepsen.check.Verdict;
import io.belfry.jepsen.report.Figures;
import java.nio.file.Path;
import java.util.List;

/**
 * How a round ended.
 *
 * @param trouble why it broke off, or empty
 */
record Result(String title, List<Verdict> verdicts, String trouble, Figures figures, Path report) {
  boolean passed() {
    return trouble.isEmpty() && verdicts.stream().allMatch(Verdict::passed);
  }

  /** A few lines for a terminal, with each failed checker's first violation. */
  String describe() {
    StringBuilder text = new StringBuilder();
    text.append(
        "%s %s: %s%n".formatted(title, passed() ? "passed" : "FAILED", figures.describeSize()));
    if (!trouble.isEmpty()) {
      text.append("  broke off: %s%n".formatted(trouble));
    }
    for (Verdict verdict : verdicts) {
      if (!verdict.passed()) {
        text.append(
            "  %s (%d): %s%n"
                .formatted(
                    verdict.checker().label(),
                    verdict.violations().size(),
                    verdict.violations().get(0).message()));
      }
    }
    return text.append("  ").append(report).toString();
  }
}
