package io.belfry.cli;

import static io.belfry.cli.JobViews.count;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.cli.bulk.FileJob;
import io.belfry.cli.bulk.Findings;
import io.belfry.cli.bulk.JobFile;
import io.belfry.cli.bulk.JobFormat;
import io.belfry.cli.text.Json;
import io.belfry.client.JobQueue;
import io.belfry.client.ScheduleOutcome;
import io.belfry.client.ScheduleResult;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Schedule the jobs in a CSV or JSON Lines file.",
      "Each row has id, payload, and due_time or delay. The whole file is checked first, and one"
          + " bad row refuses it. Importing a file again adds nothing while its ids are live or"
          + " retained, so an interrupted import can simply be repeated."
    },
    footer = {
      "  belfry import orders orders.csv --zone Asia/Shanghai --encoding GBK",
      "  belfry import orders orders.csv --dry-run",
      "  belfry export orders --servers old:7401 | belfry import orders -"
    })
final class ImportCommand extends Action.OnQueue {
  private static final long MAX_BYTES_UNDER_WAY = 8 << 20;
  private static final long BYTES_PER_CALL = 2 << 10;

  @Parameters(index = "1", paramLabel = "FILE", description = "The file, or - for standard input.")
  String file = "";

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description =
          "The zone of times without an offset, which are otherwise refused, and of cron.")
  @Nullable ZoneId zone;

  @Option(names = "--encoding", paramLabel = "NAME", description = "Such as GBK. Default: UTF-8.")
  Charset encoding = UTF_8;

  @Option(
      names = "--dry-run",
      description = "Check the file, and print its jobs as JSON Lines. Needs no cluster.")
  boolean dryRun;

  private long created;
  private long existing;

  ImportCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    try (JobFile jobs = open()) {
      long total = check(jobs);
      if (dryRun) {
        jobs.forEach(job -> shell.say(JobFormat.JSONL.row(job)));
        shell.warn("the file is good and has " + count(total, "job") + "; nothing was stored");
        return Exit.OK;
      }
      store(jobs, total);
    }
    session.report(
        new Json().with("queue", queueName).with("created", created).with("existing", existing),
        String.format(
            "Imported %s into %s%s.",
            count(created, "job"),
            queueName,
            existing == 0 ? "" : "; skipped " + count(existing, "id") + " that it already had"));
    return Exit.OK;
  }

  private JobFile open() throws IOException {
    String scratch = shell.environment().getOrDefault("TMPDIR", "");
    var options =
        new JobFile.Options(
            encoding,
            zone,
            Path.of(scratch.isEmpty() ? System.getProperty("java.io.tmpdir") : scratch));
    return file.equals("-")
        ? JobFile.copyOf(shell.in(), options)
        : JobFile.open(Payload.notADirectory(Path.of(file)), options);
  }

  private long check(JobFile jobs) throws IOException {
    Findings findings;
    try (Progress progress = new Progress(shell, "Checked %,d")) {
      findings = jobs.check(progress::show);
    }
    findings.notes().forEach(shell::warn);
    findings.problems().forEach(shell::warn);
    if (findings.problemCount() > 0) {
      throw Failure.badInput(
          String.format(
              "%s has %s; nothing was stored",
              file.equals("-") ? "the input" : file, count(findings.problemCount(), "problem")));
    }
    return findings.jobs();
  }

  private void store(JobFile jobs, long total) {
    JobQueue<byte[]> queue = queue();
    // Without a cluster this fails while it is still certain that nothing was stored.
    Session.statusIfAllowed(queue);
    try (Progress progress = new Progress(shell, "Stored %,d of " + count(total, "job"))) {
      var calls =
          new Pipeline<ScheduleResult>(
              MAX_BYTES_UNDER_WAY,
              result -> {
                if (result.outcome() == ScheduleOutcome.EXISTS) {
                  existing++;
                } else {
                  created++;
                }
                progress.show(created + existing);
              });
      jobs.forEach(job -> calls.add(queue.scheduleAsync(job.toNewJob()), weight(job)));
      calls.finish();
    } catch (IOException | RuntimeException e) {
      // Other calls were under way, so no failure here can promise that nothing changed.
      throw new Failure(
          Exit.UNKNOWN,
          String.format(
              "stopped with at least %s of %s in the queue; import the file again to finish: %s",
              created + existing, count(total, "job"), Failure.of(e).getMessage()));
    }
  }

  private static long weight(FileJob job) {
    return BYTES_PER_CALL + job.payload().length + (job.headers().isEmpty() ? 0 : BYTES_PER_CALL);
  }
}
