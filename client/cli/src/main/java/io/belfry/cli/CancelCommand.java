package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.client.CancelOutcome;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Cancel jobs, and tell whether a consumer had them.",
      "The exit code is 1 if a job was already done, or else 3 if an id was not found. A prefix"
          + " that matches nothing is not an error."
    },
    footer = {
      "  belfry cancel orders order-42 order-43",
      "  belfry cancel tickets --prefix ticket-7/"
    })
final class CancelCommand extends Action.OnQueue {
  @Parameters(index = "1..*", paramLabel = "ID", description = "Up to 1,000 ids.")
  List<String> ids = new ArrayList<>();

  @Option(
      names = "--prefix",
      paramLabel = "PREFIX",
      description =
          "Cancel every unfinished job whose id starts with this. End it with a separator: order-4"
              + " matches order-42.")
  @Nullable String prefix;

  CancelCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() {
    if (ids.isEmpty() == (prefix == null)) {
      throw Failure.badInput("give either ids or --prefix");
    }
    Listing listing = new Listing(session, "ID", "OUTCOME");
    Set<CancelOutcome> outcomes = EnumSet.noneOf(CancelOutcome.class);
    BiConsumer<String, CancelOutcome> report =
        (id, outcome) -> {
          outcomes.add(outcome);
          listing.add(
              () -> new Json().with("id", id).with("outcome", outcome),
              List.of(id, words(outcome)));
        };
    try {
      if (prefix == null) {
        queue().cancelAll(ids).forEach(report);
      } else {
        queue().cancelPrefix(prefix, report);
      }
    } catch (RuntimeException e) {
      // The steps that were answered before the failure did cancel their jobs.
      if (listing.count() > 0) {
        listing.finish("");
      }
      throw e;
    }
    listing.finish("No unfinished job in " + queueName + " has the prefix " + prefix + ".");
    if (outcomes.contains(CancelOutcome.ALREADY_DONE)) {
      return Exit.FAILED;
    }
    return outcomes.contains(CancelOutcome.NOT_FOUND) ? Exit.NOT_FOUND : Exit.OK;
  }

  private static String words(CancelOutcome outcome) {
    return switch (outcome) {
      case CANCELLED_AFTER_DELIVERY -> "cancelled after delivery: a consumer may be working on it";
      case ALREADY_DONE -> "already done: too late to cancel";
      default -> JobViews.word(outcome);
    };
  }
}
