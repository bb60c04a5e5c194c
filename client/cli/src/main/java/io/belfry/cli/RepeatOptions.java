package io.belfry.cli;

import io.belfry.cli.text.Times;
import io.belfry.client.Repeat;
import io.belfry.node.cron.CronSchedule;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make a job repeat. */
final class RepeatOptions {
  @Option(
      names = "--cron",
      paramLabel = "EXPR",
      description = "Repeat by a cron expression. With this, --zone defaults to UTC.")
  @Nullable String cron;

  @Option(
      names = "--every",
      paramLabel = "DURATION",
      description = "Repeat at a fixed rate, from due time to due time.")
  @Nullable Duration fixedRate;

  @Option(
      names = "--fixed-delay",
      paramLabel = "DURATION",
      description = "Repeat this long after each occurrence ends.")
  @Nullable Duration fixedDelay;

  @Option(names = "--limit", paramLabel = "N", description = "Stop after N occurrences in all.")
  @Nullable Integer limit;

  @Option(names = "--until", paramLabel = "TIME", description = "Stop repeating at this time.")
  @Nullable String until;

  @Option(
      names = "--catch-up",
      description = "Deliver every missed occurrence, and not just one for them all.")
  boolean catchUp;

  @Nullable Repeat toRepeat(ZoneId zone) {
    List<Repeat> rules = new ArrayList<>();
    if (cron != null) {
      // The cluster checks this too, but a typo should not need a cluster to be found.
      CronSchedule.parse(cron, zone);
      rules.add(Repeat.cron(cron, zone));
    }
    if (fixedRate != null) {
      rules.add(Repeat.fixedRate(fixedRate));
    }
    if (fixedDelay != null) {
      rules.add(Repeat.fixedDelay(fixedDelay));
    }
    if (rules.size() > 1) {
      throw Failure.badInput("give only one of --cron, --every and --fixed-delay");
    }
    if (rules.isEmpty()) {
      if (limit != null || until != null || catchUp) {
        throw Failure.badInput(
            "--limit, --until and --catch-up need --cron, --every or --fixed-delay");
      }
      return null;
    }
    Repeat repeat = rules.get(0).withCatchUp(catchUp).withLimit(limit == null ? 0 : limit);
    return until == null ? repeat : repeat.withEndTime(Times.parse(until, zone));
  }
}
