package io.belfry.cli;

import static io.belfry.cli.JobViews.count;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.cli.bulk.FileJob;
import io.belfry.cli.bulk.JobFormat;
import io.belfry.client.Job;
import io.belfry.client.JobFilter;
import io.belfry.client.JobQueue;
import io.belfry.client.JobState;
import io.belfry.client.Repeat;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = {
      "Print a queue's unfinished jobs in a form that import reads.",
      "It carries ids, due times, payloads, headers and repeat rules. It cannot carry attempts,"
          + " errors, states (a dead or leased job comes back ready), how often a job has repeated,"
          + " finished ids or the queue's settings. Gathered jobs are left out, with exit code 1."
          + " It is not a snapshot: pause the queue and its producers for an exact copy."
    },
    footer = {
      "  belfry export orders > orders.jsonl",
      "  belfry export orders --state dead --format csv > dead.csv"
    })
final class ExportCommand extends Action.OnQueue {
  /** Each of them may bring a payload of 1 MiB. */
  private static final int MAX_READS_UNDER_WAY = 64;

  @Option(names = "--format", paramLabel = "jsonl|csv", description = "Default: jsonl.")
  JobFormat format = JobFormat.JSONL;

  @Mixin final FilterOptions filterOptions = new FilterOptions();

  private long exported;
  private long deadOrLeased;
  private long counted;
  private long shifted;
  private long gathered;

  ExportCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    if (session.json && format == JobFormat.CSV) {
      throw Failure.badInput("give --json or --format csv, not both");
    }
    JobFilter filter = filterOptions.toFilter();
    JobQueue<byte[]> queue = session.existingQueue(queueName);
    format.header().ifPresent(this::print);
    try (Progress progress = new Progress(shell, "Exported %,d")) {
      var reads =
          new Pipeline<Optional<Job<byte[]>>>(
              MAX_READS_UNDER_WAY,
              found -> {
                found.filter(job -> !JobViews.isFinished(job.state())).ifPresent(this::export);
                if (!shell.outIsTerminal()) {
                  progress.show(exported);
                }
              });
      queue.list(filter).forEach(job -> reads.add(queue.getAsync(job.id()), 1));
      reads.finish();
    }
    shell.flush();
    if (shell.errIsTerminal()) {
      shell.warn("exported " + count(exported, "job"));
    }
    if (deadOrLeased > 0) {
      shell.warn(count(deadOrLeased, "dead or leased job") + " would be ready again on import");
    }
    if (counted > 0) {
      shell.warn(count(counted, "job") + " with a repeat limit would count afresh on import");
    }
    if (shifted > 0) {
      shell.warn(
          count(shifted, "fixed-rate job")
              + " would repeat from the time of a retry or a reschedule on import");
    }
    if (gathered > 0) {
      shell.warn("left out " + count(gathered, "gathered job") + ", which a file cannot carry");
    }
    return gathered > 0 ? Exit.FAILED : Exit.OK;
  }

  private void export(Job<byte[]> job) {
    if (!job.parts().isEmpty()) {
      gathered++;
      return;
    }
    print(format.row(FileJob.of(job)));
    exported++;
    deadOrLeased += job.state() == JobState.DEAD || job.state() == JobState.LEASED ? 1 : 0;
    counted += job.repeat().filter(repeat -> repeat.limit() > 0).isPresent() ? 1 : 0;
    boolean fixedRate = job.repeat().flatMap(Repeat::fixedRateInterval).isPresent();
    shifted += fixedRate && !job.occurrenceTime().equals(Optional.of(job.dueTime())) ? 1 : 0;
  }

  private void print(String row) {
    shell.printData(row.getBytes(UTF_8));
  }
}
