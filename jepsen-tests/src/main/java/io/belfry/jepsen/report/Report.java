package io.belfry.jepsen.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.io.Resources;
import io.belfry.jepsen.check.Evidence;
import io.belfry.jepsen.check.Liveness;
import io.belfry.jepsen.check.Verdict;
import io.belfry.jepsen.check.Violation;
import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.history.Call;
import io.belfry.jepsen.history.Event;
import io.belfry.jepsen.history.FaultSpan;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.history.NodeExit;
import io.belfry.jepsen.history.Times;
import io.belfry.v1.ReceiveRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** One page, which needs no other file, on what a round did and what the checkers found. */
public final class Report {
  private static final int SHOWN_VIOLATIONS = 5;
  private static final int SHOWN_CHARACTERS = 600;

  private final Evidence evidence;
  private final History history;
  private final Html html;

  private Report(Evidence evidence) throws IOException {
    this.evidence = evidence;
    history = evidence.history();
    html = new Html(Resources.toString(Resources.getResource(Report.class, "head.html"), UTF_8));
  }

  /**
   * Writes the page.
   *
   * @param trouble why the round broke off, or empty
   */
  public static void write(
      Path file, String title, Evidence evidence, List<Verdict> verdicts, String trouble)
      throws IOException {
    Report report = new Report(evidence);
    report.addVerdicts(title, verdicts, trouble);
    verdicts.forEach(report::addViolations);
    report.addCharts();
    report.addFaults();
    Files.writeString(file, report.html.toString());
  }

  private void addVerdicts(String title, List<Verdict> verdicts, String trouble) {
    boolean passed = trouble.isEmpty() && verdicts.stream().allMatch(Verdict::passed);
    String word = passed ? "passed" : "failed";
    html.add("<h1>%s: <span class='%s'>%s</span></h1>", title, word, word);
    Figures figures = Figures.of(evidence);
    html.add("<p>%s.</p>", figures.describeSize());
    if (!trouble.isEmpty()) {
      html.add("<p class='failed'>The round broke off: %s</p>", trouble);
    }
    html.add("<table><tr><th>Checker<th>Promise<th>Verdict");
    for (Verdict verdict : verdicts) {
      html.add(
          "<tr><td>%s<td>%s<td class='%s'>%s",
          verdict.checker().label(),
          verdict.checker().promise(),
          verdict.passed() ? "passed" : "failed",
          verdict.passed() ? "passed" : "violations: " + verdict.violations().size());
    }
    html.add("</table>");
    figures.describeFailovers().forEach(line -> html.add("<p class='note'>%s</p>", line));
  }

  private void addViolations(Verdict verdict) {
    if (!verdict.passed()) {
      html.add("<h2 class='failed'>%s</h2>", verdict.checker().label());
    }
    for (Violation violation : verdict.violations().stream().limit(SHOWN_VIOLATIONS).toList()) {
      html.add("<h3>%s</h3>", violation.message());
      if (violation.proof().isEmpty()) {
        continue;
      }
      html.add("<table><tr><th>Start<th>End<th>Client<th>Call<th>Request<th>Outcome<th>Answer");
      for (Call call : violation.proof()) {
        Excerpt excerpt = new Excerpt(call, violation.marks());
        html.add(
            "<tr><td>%.3f s<td>%.3f s<td>%s<td>%s<td><code>%s</code><td>%s<td><code>%s</code>",
            call.startUs() / 1e6,
            call.endUs() / 1e6,
            call.client(),
            call.method(),
            shorten(excerpt.request()),
            call.code(),
            shorten(excerpt.response()));
      }
      html.add("</table>");
    }
  }

  private static String shorten(String text) {
    return Ascii.truncate(text, SHOWN_CHARACTERS, "…");
  }

  private void addCharts() {
    Chart latency = new Chart(history.endUs());
    for (Call call : history.calls()) {
      double ms = (call.endUs() - call.startUs()) / 1e3;
      // A poll waits on purpose, and a worker's ack is not seen.
      if (call.request() instanceof ReceiveRequest || call.client().equals(Call.WORKER)) {
        continue;
      }
      if (call.unknown()) {
        latency.addFailure(call.startUs(), ms);
      } else {
        latency.add(call.startUs(), ms);
      }
    }
    Chart lateness = new Chart(history.endUs());
    for (JobHistory job : evidence.jobs()) {
      for (Event.Delivered delivery : job.all(Event.Delivered.class)) {
        long atUs = delivery.call().endUs();
        if (delivery.job().getAttempts() == 1 && !job.queue().equals("limited")) {
          long nowMs = history.clock().between(atUs, atUs).maxMs();
          lateness.add(atUs, (double) (nowMs - Times.ms(delivery.job().getDueTime())));
        }
      }
    }
    html.add("<h2>Latency of calls</h2>");
    addLegend();
    latency.draw(html, history.faults());
    html.add("<h2>Lateness of first deliveries</h2>");
    html.add("<p class='note'>Consumers pause between polls, and throttled jobs are left out.</p>");
    lateness.draw(html, history.faults());
  }

  private void addLegend() {
    html.add("<p class='note'>");
    for (String dot : List.of("median", "worst", "unknown")) {
      html.add("<i class='dot %s'></i>%s", dot, dot);
    }
    for (String kind : Fault.kinds()) {
      html.add("<i class='fault %s'></i>%s", kind, kind);
    }
    html.add("</p>");
  }

  private void addFaults() {
    Liveness liveness = new Liveness(evidence);
    html.add("<h2>Faults</h2><table><tr><th>Start<th>Healed<th>Fault<th>Seen<th>Work resumed");
    for (FaultSpan fault : history.faults()) {
      OptionalLong resumedUs = liveness.resumedAfterUs(fault.endUs());
      html.add(
          "<tr><td>%.1f s<td>%.1f s<td>%s<td class='%s'>%s<td>%s",
          fault.startUs() / 1e6,
          fault.endUs() / 1e6,
          fault.name(),
          fault.bit() ? "" : "failed",
          fault.evidence(),
          resumedUs.isPresent() ? "after " + resumedUs.getAsLong() / 1000 + " ms" : "never");
    }
    html.add("</table>");
    for (NodeExit exit : history.exits()) {
      html.add(
          "<p>%s stopped by itself at %.1f s: <code>%s</code></p>",
          exit.node(), exit.timeUs() / 1e6, exit.lastWords());
    }
  }
}
