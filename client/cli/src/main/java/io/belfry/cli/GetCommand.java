package io.belfry.cli;

import io.belfry.cli.text.SafeText;
import io.belfry.cli.text.Table;
import io.belfry.client.Job;
import java.util.List;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Show one job.",
      "A finished job is shown without its payload, for as long as its queue retains it."
    },
    footer = {
      "  belfry get orders order-42",
      "  belfry get orders order-42 --json | jq -r .payload"
    })
final class GetCommand extends Action.OnQueue {
  @Parameters(index = "1", paramLabel = "ID", description = "The job's id.")
  String id = "";

  GetCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    String missing = "job " + id + " not found in " + queueName + "; it may have finished long ago";
    Job<byte[]> job = queue().get(id).orElseThrow(() -> new Failure(Exit.NOT_FOUND, missing));
    if (session.json) {
      shell.say(JobViews.whole(job).toString());
      return Exit.OK;
    }
    Table table = new Table(shell::say, List.of("queue", job.queue()));
    table.add(List.of("id", job.id()));
    table.add(List.of("state", JobViews.word(job.state())));
    table.add(List.of("due", Session.timeFromNow(job.dueTime(), shell.zone())));
    table.add(List.of("created", session.time(job.createTime())));
    table.add(List.of("attempts", job.attempts()));
    job.repeat().ifPresent(rule -> table.add(List.of("repeat", JobViews.describe(rule, session))));
    job.occurrenceTime().ifPresent(time -> table.add(List.of("occurrence", session.time(time))));
    job.lastError().ifPresent(error -> addLines(table, "last error", error));
    new TreeMap<>(job.headers()).forEach((k, v) -> table.add(List.of("header", k + "=" + v)));
    if (!job.parts().isEmpty()) {
      table.add(List.of("complete", job.isComplete() ? "yes" : "no"));
      job.parts().forEach((name, part) -> addLines(table, "part " + name, SafeText.block(part)));
    } else if (!JobViews.isFinished(job.state())) {
      addLines(table, "payload", SafeText.block(job.payload()));
    }
    table.flush();
    return Exit.OK;
  }

  private static void addLines(Table table, String label, String text) {
    String[] lines = text.split("\n", -1);
    for (int i = 0; i < lines.length; i++) {
      table.add(List.of(i == 0 ? label : "", lines[i]));
    }
  }
}
