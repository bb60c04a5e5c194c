package io.belfry.cli;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.Table;
import io.belfry.client.QueueSettings;
import io.belfry.client.QueueStatus;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** How the commands show a queue. */
final class QueueViews {
  private QueueViews() {}

  static Json json(QueueStatus queue) {
    QueueSettings settings = queue.settings();
    return new Json()
        .with("name", queue.name())
        .with("scheduled", queue.scheduled())
        .with("ready", queue.ready())
        .with("leased", queue.leased())
        .with("dead", queue.dead())
        .with("lag_ms", queue.lag().toMillis())
        .with(
            "settings",
            new Json()
                .with("paused", settings.paused())
                .with("lease_ms", settings.lease().map(Duration::toMillis))
                .with("max_attempts", settings.maxAttempts().orElse(0))
                .with("min_backoff_ms", settings.minBackoff().map(Duration::toMillis))
                .with("max_backoff_ms", settings.maxBackoff().map(Duration::toMillis))
                .with("retention_ms", settings.retention().map(Duration::toMillis))
                .with("max_rate", settings.maxRate().orElse(0))
                .with("max_leased", settings.maxLeased().orElse(0)));
  }

  static void print(QueueStatus queue, Session session) {
    if (session.json) {
      session.shell.say(json(queue).toString());
      return;
    }
    QueueSettings settings = queue.settings();
    Table table = new Table(session.shell::say, List.of("queue", queue.name()));
    table.add(List.of("scheduled", queue.scheduled()));
    table.add(List.of("ready", queue.ready()));
    table.add(List.of("leased", queue.leased()));
    table.add(List.of("dead", queue.dead()));
    table.add(List.of("lag", lag(queue)));
    table.add(List.of("paused", paused(queue)));
    table.add(List.of("lease", duration(settings.lease())));
    table.add(List.of("max attempts", limit(settings.maxAttempts().orElse(0))));
    table.add(List.of("min backoff", duration(settings.minBackoff())));
    table.add(List.of("max backoff", duration(settings.maxBackoff())));
    table.add(List.of("retention", duration(settings.retention())));
    table.add(List.of("max rate", limit(settings.maxRate().orElse(0))));
    table.add(List.of("max leased", limit(settings.maxLeased().orElse(0))));
    table.flush();
  }

  static String lag(QueueStatus queue) {
    long seconds = queue.lag().toSeconds();
    return Durations.format(seconds == 0 ? queue.lag() : Duration.ofSeconds(seconds));
  }

  static String paused(QueueStatus queue) {
    return queue.settings().paused().orElse(false) ? "yes" : "no";
  }

  private static String duration(Optional<Duration> duration) {
    return duration.map(Durations::format).orElse("");
  }

  private static String limit(double value) {
    return value == 0 ? "no limit" : BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
