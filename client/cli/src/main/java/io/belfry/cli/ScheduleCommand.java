package io.belfry.cli;

import static io.belfry.cli.JobViews.word;
import static io.belfry.cli.text.SafeText.quote;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.Times;
import io.belfry.client.JobState;
import io.belfry.client.NewJob;
import io.belfry.client.Repeat;
import io.belfry.client.ScheduleResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Schedule a job.",
      "Without --in or --at it is due at once, or at the first time of its --cron. If an unfinished"
          + " job has the id, that job stays as it is and the exit code is still 0."
    },
    footer = {
      "  belfry schedule orders \"close order 42\" --in 30m --id order-42",
      "  belfry schedule news \"we open today\" --at \"2027-03-01 09:00\" --zone Asia/Shanghai",
      "  belfry schedule reports daily --id daily --cron \"0 9 * * MON-FRI\" --replace",
      "  gzip < mail.txt | belfry schedule mail - --header encoding=gzip"
    })
final class ScheduleCommand extends Action.OnQueue {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PAYLOAD",
      description = Payload.ARGUMENT_HELP)
  @Nullable String payload;

  @Mixin final When when = new When();

  @Option(
      names = "--id",
      paramLabel = "ID",
      description = "Unique in the queue. Default: generated.")
  @Nullable String id;

  @Option(names = "--replace", description = "Take the place of an unfinished job with this id.")
  boolean replace;

  @Option(
      names = "--once",
      description = "Store nothing if a finished job with this id is retained.")
  boolean once;

  @Option(names = "--header", paramLabel = "KEY=VALUE", description = "A header. May be repeated.")
  List<String> headers = new ArrayList<>();

  @Option(names = "--file", paramLabel = "FILE", description = Payload.FILE_HELP)
  @Nullable Path file;

  @Mixin final RepeatOptions repeatOptions = new RepeatOptions();

  ScheduleCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    ZoneId zone = repeatOptions.cron == null ? when.zoneOr(shell.zone()) : Times.forCron(when.zone);
    NewJob<byte[]> job = job(zone);
    ScheduleResult result = queue().schedule(job);
    session.report(
        new Json()
            .with("queue", queueName)
            .with("id", result.id())
            .with("outcome", result.outcome())
            .with("state", result.state())
            .with("due_time", result.dueTime())
            .with("previous_state", result.previousState()),
        sentence(result, zone));
    return Exit.OK;
  }

  private NewJob<byte[]> job(ZoneId zone) throws IOException {
    if (replace && once) {
      throw Failure.badInput("give --replace or --once, not both");
    }
    if ((replace || once) && id == null) {
      throw Failure.badInput((replace ? "--replace" : "--once") + " needs --id");
    }
    Instant dueTime = when.dueTime(zone);
    Repeat repeat = repeatOptions.toRepeat(zone);
    Map<String, String> parsedHeaders = parseHeaders();
    byte[] bytes = Payload.read(payload, file, shell);

    NewJob<byte[]> job = id == null ? NewJob.of(bytes) : NewJob.of(id, bytes);
    job = job.withHeaders(parsedHeaders);
    job = dueTime == null ? job : job.withDueTime(dueTime);
    job = when.delay == null ? job : job.withDelay(when.delay);
    job = repeat == null ? job : job.withRepeat(repeat);
    return replace ? job.replacing() : once ? job.once() : job;
  }

  private Map<String, String> parseHeaders() {
    Map<String, String> parsed = new HashMap<>();
    for (String header : headers) {
      int equals = header.indexOf('=');
      if (equals < 1) {
        throw Failure.badInput("--header " + quote(header) + " is not KEY=VALUE");
      }
      String key = header.substring(0, equals);
      if (parsed.put(key, header.substring(equals + 1)) != null) {
        throw Failure.badInput("--header " + quote(key) + " is given twice");
      }
    }
    return parsed;
  }

  private String sentence(ScheduleResult result, ZoneId zone) {
    String job = result.id() + " in " + queueName;
    String due = "due " + Session.timeFromNow(result.dueTime(), zone);
    boolean finished = JobViews.isFinished(result.state());
    return switch (result.outcome()) {
      case EXISTS ->
          String.format(
              "Nothing was stored: %s already exists and is %s%s.",
              job, word(result.state()), finished ? "" : ", " + due + "; --replace replaces it");
      case REPLACED ->
          String.format(
              "Replaced %s, which was %s; %s.",
              job, word(result.previousState().orElse(JobState.UNRECOGNIZED)), due);
      default -> "Scheduled " + job + ", " + due + ".";
    };
  }
}
