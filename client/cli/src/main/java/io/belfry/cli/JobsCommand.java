package io.belfry.cli;

import io.belfry.client.JobFilter;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description = {
      "List a queue's unfinished jobs.",
      "They come in id order, or in time order with --state and no --prefix."
    },
    footer = {
      "  belfry jobs orders --state scheduled --limit 10",
      "  belfry jobs tickets --prefix ticket-7/ --json"
    })
final class JobsCommand extends Action.OnQueue {
  @Mixin final FilterOptions filterOptions = new FilterOptions();
  @Mixin final LimitOption limit = new LimitOption();

  JobsCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    JobFilter filter = filterOptions.toFilter();
    Listing listing = new Listing(session, "ID", "STATE", "DUE", "ATTEMPTS", "REPEAT");
    limit
        .applyTo(session.existingQueue(queueName).list(filter))
        .forEach(
            job ->
                listing.add(
                    () -> JobViews.summary(job),
                    List.of(
                        job.id(),
                        JobViews.word(job.state()),
                        session.time(job.dueTime()),
                        job.attempts(),
                        job.repeat().map(rule -> JobViews.describe(rule, session)).orElse(""))));
    listing.finish("No such jobs in " + queueName + ".");
    return Exit.OK;
  }
}
