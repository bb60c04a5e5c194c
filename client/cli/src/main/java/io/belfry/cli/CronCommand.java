package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.SafeText;
import io.belfry.cli.text.Times;
import io.belfry.node.cron.CronSchedule;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Print the next times of a cron expression. Needs no cluster.",
      "Five fields are read as in crontab, six as in Spring (seconds first), and seven as in Quartz"
          + " (the year last)."
    },
    footer = {
      "  belfry cron \"0 9 * * MON-FRI\" --zone Asia/Shanghai",
      "  belfry cron \"0 0 18 LW * ?\" --after 2027-01-01 --count 12"
    })
final class CronCommand extends Action {
  private static final int MAX_COUNT = 100_000;

  @Parameters(index = "0", paramLabel = "EXPR", description = "The expression, in quotes.")
  String expression = "";

  @Option(names = "--zone", paramLabel = "ZONE", description = "Its time zone. Default: UTC.")
  @Nullable ZoneId zone;

  @Option(
      names = "--after",
      paramLabel = "TIME",
      description = "Start after this time. Default: now.")
  @Nullable String after;

  @Option(names = "--count", paramLabel = "N", description = "How many times to print. Default: 5.")
  int count = 5;

  CronCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    if (count < 1 || count > MAX_COUNT) {
      throw Failure.badInput("--count is " + count + "; it must be 1 to " + MAX_COUNT);
    }
    ZoneId cronZone = Times.forCron(zone);
    CronSchedule schedule = CronSchedule.parse(expression, cronZone);
    Instant start = after == null ? Instant.now() : Times.parse(after, cronZone);
    List<String> times =
        Stream.iterate(schedule.next(start), Optional::isPresent, t -> t.flatMap(schedule::next))
            .limit(count)
            .map(time -> Times.format(time.orElseThrow(), cronZone))
            .toList();
    if (times.isEmpty()) {
      throw Failure.badInput(
          SafeText.quote(expression) + " never fires after " + Times.format(start, cronZone));
    }
    if (session.json) {
      shell.say(Json.format(times));
    } else {
      times.forEach(shell::say);
    }
    return Exit.OK;
  }
}
