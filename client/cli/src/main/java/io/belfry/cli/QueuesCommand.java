package io.belfry.cli;

import java.util.List;
import picocli.CommandLine.Command;

@Command(
    description = {
      "List the queues with their counts.",
      "LAG is how long the oldest ready job has been due."
    },
    footer = {"  belfry queues", "  belfry queues --json | jq '.[] | select(.dead > 0) | .name'"})
final class QueuesCommand extends Action {
  QueuesCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    Listing listing =
        new Listing(session, "QUEUE", "SCHEDULED", "READY", "LEASED", "DEAD", "LAG", "PAUSED");
    session
        .client()
        .queues()
        .forEach(
            queue ->
                listing.add(
                    () -> QueueViews.json(queue),
                    List.of(
                        queue.name(),
                        queue.scheduled(),
                        queue.ready(),
                        queue.leased(),
                        queue.dead(),
                        QueueViews.lag(queue),
                        QueueViews.paused(queue))));
    listing.finish("No queues yet. Scheduling a job creates its queue.");
    return Exit.OK;
  }
}
