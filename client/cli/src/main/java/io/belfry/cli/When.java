package io.belfry.cli;

import io.belfry.cli.text.Times;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say when a job is due. */
final class When {
  @Option(
      names = "--in",
      paramLabel = "DURATION",
      description = "Due after this long: 90s, 1h30m, \"2 days\", PT15M.")
  @Nullable Duration delay;

  @Option(
      names = "--at",
      paramLabel = "TIME",
      description =
          "Due at this time: \"2027-03-01 09:00\", ISO, or epoch seconds or milliseconds.")
  @Nullable String at;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description = "The zone of a time without an offset. Default: this machine's.")
  @Nullable ZoneId zone;

  ZoneId zoneOr(ZoneId fallback) {
    return zone == null ? fallback : zone;
  }

  @Nullable Instant dueTime(ZoneId inZone) {
    if (at != null && delay != null) {
      throw Failure.badInput("give --in or --at, not both");
    }
    return at == null ? null : Times.parse(at, inZone);
  }
}
