package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.client.GatherOutcome;
import io.belfry.client.GatherResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Add a part to a job that is due when all its parts are in, or its time is up.",
      "The first part creates the job and fixes --parts and --within. The exit code is 1 for a part"
          + " that comes too late."
    },
    footer = {
      "  belfry gather quotes trip-7 flight '{\"price\":420}' --parts 3 --within 30s",
      "  belfry gather quotes trip-7 hotel --file hotel.json --parts 3 --within 30s"
    })
final class GatherCommand extends Action.OnQueue {
  @Parameters(index = "1", paramLabel = "ID", description = "The job's id.")
  String id = "";

  @Parameters(index = "2", paramLabel = "PART", description = "The name of this part.")
  String part = "";

  @Parameters(
      index = "3",
      arity = "0..1",
      paramLabel = "PAYLOAD",
      description = Payload.ARGUMENT_HELP)
  @Nullable String payload;

  @Option(
      names = "--parts",
      required = true,
      paramLabel = "N",
      description = "How many parts to expect. Required.")
  int expectedParts;

  @Option(
      names = "--within",
      required = true,
      paramLabel = "DURATION",
      description = "How long to wait for them. Required.")
  Duration within = Duration.ZERO;

  @Option(names = "--file", paramLabel = "FILE", description = Payload.FILE_HELP)
  @Nullable Path file;

  GatherCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    byte[] bytes = Payload.read(payload, file, shell);
    GatherResult result = queue().gather(id, part, bytes, expectedParts, within);
    String sentence =
        switch (result.outcome()) {
          case COMPLETED -> "Added " + part + ", the last part: " + id + " is due now.";
          case DUPLICATE -> "Nothing was stored: " + id + " already has the part " + part + ".";
          case LATE -> "Nothing was stored: " + id + " had completed, timed out or been cancelled.";
          default -> "Added " + part + "; " + id + " has " + result.receivedParts() + " so far.";
        };
    session.report(
        new Json()
            .with("queue", queueName)
            .with("id", id)
            .with("outcome", result.outcome())
            .with("received_parts", result.receivedParts()),
        sentence);
    return result.outcome() == GatherOutcome.LATE ? Exit.FAILED : Exit.OK;
  }
}
