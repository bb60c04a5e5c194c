package io.belfry.cli;

import io.belfry.cli.bulk.JobFormat;
import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.Times;
import io.belfry.client.Job;
import io.belfry.client.JobInfo;
import io.belfry.client.JobState;
import io.belfry.client.Repeat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** How the commands show a job. */
final class JobViews {
  private JobViews() {}

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  static boolean isFinished(JobState state) {
    return state == JobState.DONE || state == JobState.CANCELLED;
  }

  static Json summary(JobInfo job) {
    Json json =
        new Json()
            .with("queue", job.queue())
            .with("id", job.id())
            .with("state", job.state())
            .with("due_time", job.dueTime())
            .with("create_time", job.createTime())
            .with("attempts", job.attempts())
            .with("headers", new TreeMap<>(job.headers()))
            .with("last_error", job.lastError())
            .with("occurrence_time", job.occurrenceTime());
    job.repeat().ifPresent(repeat -> JobFormat.addRepeat(repeat, json));
    return json;
  }

  static Json whole(Job<byte[]> job) {
    Json json = summary(job);
    if (job.parts().isEmpty()) {
      return isFinished(job.state()) ? json : json.withPayload(job.payload());
    }
    Map<String, Json> parts = new LinkedHashMap<>();
    job.parts().forEach((name, bytes) -> parts.put(name, new Json().withPayload(bytes)));
    return json.with("complete", job.isComplete()).with("parts", parts);
  }

  static String describe(Repeat repeat, Session session) {
    String rule =
        repeat
            .cronExpression()
            .map(cron -> cron + " in " + Times.forCron(repeat.zone()))
            .or(() -> repeat.fixedRateInterval().map(rate -> "every " + Durations.format(rate)))
            .or(() -> repeat.fixedDelayInterval().map(d -> Durations.format(d) + " after each"))
            .orElse("");
    return rule
        + (repeat.limit() == 0 ? "" : ", " + count(repeat.limit(), "time"))
        + repeat.endTime().map(end -> ", until " + session.time(end)).orElse("")
        + (repeat.catchUp() ? ", catching up" : "");
  }
}
