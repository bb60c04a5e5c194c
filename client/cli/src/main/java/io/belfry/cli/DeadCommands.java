package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.SafeText;
import io.belfry.client.BelfryException;
import io.belfry.client.JobQueue;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "List, retry or drop the jobs that ran out of attempts.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {"  belfry dead list orders", "  belfry dead retry orders --all"})
record DeadCommands(Session session) implements Action.Group {
  private static final int ERROR_CHARACTERS = 100;

  @Override
  public List<Action> actions() {
    return List.of(new ListDead(session), new Retry(session), new Drop(session));
  }

  @Command(
      name = "list",
      description = {
        "List dead jobs with their last errors.",
        "The table cuts long errors short; --json and belfry get show them whole."
      },
      footer = "  belfry dead list orders --limit 20")
  static final class ListDead extends Action.OnQueue {
    @Mixin final LimitOption limit = new LimitOption();

    ListDead(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      Listing listing = new Listing(session, "ID", "DUE", "ATTEMPTS", "LAST ERROR");
      limit
          .applyTo(session.existingQueue(queueName).listDead())
          .forEach(
              job ->
                  listing.add(
                      () -> JobViews.summary(job),
                      List.of(
                          job.id(),
                          session.time(job.dueTime()),
                          job.attempts(),
                          SafeText.shorten(job.lastError().orElse(""), ERROR_CHARACTERS))));
      listing.finish("No dead jobs in " + queueName + ".");
      return Exit.OK;
    }
  }

  /** Does something to the dead jobs that are named, or to all. */
  abstract static class Change extends Action.OnQueue {
    @Parameters(index = "1..*", paramLabel = "ID", description = "Ids of dead jobs.")
    List<String> ids = new ArrayList<>();

    @Option(names = "--all", description = "Every dead job in the queue.")
    boolean all;

    Change(Session session) {
      super(session);
    }

    Exit change(String verb, Predicate<String> one, ToLongFunction<JobQueue<?>> every) {
      if (ids.isEmpty() != all) {
        throw Failure.badInput("give either ids or --all");
      }
      long count = all ? every.applyAsLong(session.existingQueue(queueName)) : 0;
      List<String> missing = new ArrayList<>();
      try {
        for (String id : new LinkedHashSet<>(ids)) {
          if (one.test(id)) {
            count++;
          } else {
            missing.add(id);
            shell.warn("there is no dead job " + id + " in " + queueName);
          }
        }
      } catch (BelfryException e) {
        throw count == 0 ? e : stoppedAfter(done(verb, count), Failure.of(e));
      }
      session.report(
          new Json().with("queue", queueName).with("count", count).with("not_found", missing),
          done(verb, count) + ".");
      return missing.isEmpty() ? Exit.OK : Exit.NOT_FOUND;
    }

    private String done(String verb, long count) {
      return verb + " " + JobViews.count(count, "dead job") + " in " + queueName;
    }

    /** The exit code of a refusal would promise that nothing changed. */
    private static Failure stoppedAfter(String done, Failure cause) {
      return new Failure(
          cause.exit == Exit.UNKNOWN ? Exit.UNKNOWN : Exit.FAILED,
          done + ", and then stopped: " + cause.getMessage());
    }
  }

  @Command(
      name = "retry",
      description = "Make dead jobs due now, with all their attempts.",
      footer = {"  belfry dead retry orders order-42", "  belfry dead retry orders --all"})
  static final class Retry extends Change {
    Retry(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      return change("Retried", id -> queue().retryDead(id), JobQueue::retryAllDead);
    }
  }

  @Command(
      name = "drop",
      description = "Cancel dead jobs. Their payloads are gone for good.",
      footer = {"  belfry dead drop orders order-42", "  belfry dead drop orders --all"})
  static final class Drop extends Change {
    Drop(Session session) {
      super(session);
    }

    @Override
    Exit run() {
      return change("Dropped", id -> queue().dropDead(id), JobQueue::dropAllDead);
    }
  }
}
