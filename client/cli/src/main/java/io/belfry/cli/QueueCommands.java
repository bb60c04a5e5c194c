package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.client.JobQueue;
import io.belfry.client.QueueSettings;
import io.belfry.client.RefusedException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description = "Show, update, pause, resume or delete one queue.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {"  belfry queue show orders", "  belfry queue update orders --max-attempts 5"})
record QueueCommands(Session session) implements Action.Group {
  @Override
  public List<Action> actions() {
    return List.of(
        new Show(session),
        new Update(session),
        new Pause(session),
        new Resume(session),
        new Delete(session));
  }

  @Command(
      name = "show",
      description = "Show a queue's counts and settings.",
      footer = "  belfry queue show orders")
  static final class Show extends Action.OnQueue {
    Show(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      QueueViews.print(queue().status().orElseThrow(() -> Failure.noQueue(queueName)), session);
      return Exit.OK;
    }
  }

  @Command(
      name = "update",
      description = "Change the settings that are given, and create the queue if need be.",
      footer = {
        "  belfry queue update orders --max-attempts 5 --min-backoff 10s",
        "  belfry queue update mail --max-rate 100 --max-leased 20"
      })
  static final class Update extends Action.OnQueue {
    @Option(
        names = "--lease",
        paramLabel = "DURATION",
        description = "How long a consumer holds a job without extending it.")
    @Nullable Duration lease;

    @Option(
        names = "--max-attempts",
        paramLabel = "N",
        description = "Attempts before a job is dead; 0 for no limit.")
    @Nullable Integer maxAttempts;

    @Option(
        names = "--min-backoff",
        paramLabel = "DURATION",
        description = "The wait before the first retry. It doubles each time.")
    @Nullable Duration minBackoff;

    @Option(
        names = "--max-backoff",
        paramLabel = "DURATION",
        description = "The longest wait before a retry.")
    @Nullable Duration maxBackoff;

    @Option(
        names = "--retention",
        paramLabel = "DURATION",
        description = "How long a finished id is remembered.")
    @Nullable Duration retention;

    @Option(
        names = "--max-rate",
        paramLabel = "N",
        description = "Deliveries a second over all consumers; 0 for no limit.")
    @Nullable Double maxRate;

    @Option(
        names = "--max-leased",
        paramLabel = "N",
        description = "Jobs out at once over all consumers; 0 for no limit.")
    @Nullable Integer maxLeased;

    @Option(
        names = "--paused",
        arity = "0..1",
        fallbackValue = "true",
        paramLabel = "true|false",
        description = "Whether to hold deliveries back.")
    @Nullable Boolean paused;

    Update(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      QueueSettings changes = QueueSettings.unchanged();
      changes = lease == null ? changes : changes.withLease(lease);
      changes = maxAttempts == null ? changes : changes.withMaxAttempts(maxAttempts);
      changes = minBackoff == null ? changes : changes.withMinBackoff(minBackoff);
      changes = maxBackoff == null ? changes : changes.withMaxBackoff(maxBackoff);
      changes = retention == null ? changes : changes.withRetention(retention);
      changes = maxRate == null ? changes : changes.withMaxRate(maxRate);
      changes = maxLeased == null ? changes : changes.withMaxLeased(maxLeased);
      changes = paused == null ? changes : changes.withPaused(paused);
      QueueViews.print(queue().configure(changes), session);
      return Exit.OK;
    }
  }

  @Command(
      name = "pause",
      description = {
        "Stop deliveries. The queue still accepts jobs.",
        "The queue must exist, so that a mistyped name is noticed. To create a paused queue, use"
            + " belfry queue update QUEUE --paused."
      },
      footer = "  belfry queue pause orders")
  static final class Pause extends Action.OnQueue {
    Pause(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      session.report(
          QueueViews.json(session.existingQueue(queueName).pause()),
          "Paused " + queueName + ". It accepts jobs and delivers none.");
      return Exit.OK;
    }
  }

  @Command(
      name = "resume",
      description = "Let a paused queue deliver again.",
      footer = "  belfry queue resume orders")
  static final class Resume extends Action.OnQueue {
    Resume(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      session.report(
          QueueViews.json(session.existingQueue(queueName).resume()), "Resumed " + queueName + ".");
      return Exit.OK;
    }
  }

  @Command(
      name = "delete",
      description = "Remove a queue and its settings.",
      footer = {"  belfry queue delete trial", "  belfry queue delete trial --force"})
  static final class Delete extends Action.OnQueue {
    @Option(names = "--force", description = "Delete its unfinished jobs too, for good.")
    boolean force;

    Delete(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      JobQueue<?> queue = session.existingQueue(queueName);
      long jobs = 0;
      if (force) {
        jobs = queue.deleteWithJobs();
      } else {
        deleteIfEmpty(queue);
      }
      session.report(
          new Json().with("queue", queueName).with("deleted_jobs", jobs),
          "Deleted " + queueName + " with " + JobViews.count(jobs, "unfinished job") + ".");
      return Exit.OK;
    }

    private void deleteIfEmpty(JobQueue<?> queue) {
      try {
        queue.delete();
      } catch (RefusedException e) {
        throw e.reason() == RefusedException.Reason.WRONG_STATE
            ? new Failure(Exit.FAILED, queueName + " has unfinished jobs; --force deletes them too")
            : e;
      }
    }
  }
}
