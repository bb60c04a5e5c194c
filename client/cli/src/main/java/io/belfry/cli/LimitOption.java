package io.belfry.cli;

import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The option that cuts a list short. */
final class LimitOption {
  @Option(names = "--limit", paramLabel = "N", description = "Show only the first N.")
  long limit = Long.MAX_VALUE;

  <T> Stream<T> applyTo(Stream<T> items) {
    if (limit < 1) {
      throw Failure.badInput("--limit is " + limit + "; it must be at least 1");
    }
    return items.limit(limit);
  }
}
