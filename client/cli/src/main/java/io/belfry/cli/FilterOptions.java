package io.belfry.cli;

import io.belfry.client.JobFilter;
import io.belfry.client.JobState;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that pick some of a queue's unfinished jobs. */
final class FilterOptions {
  @Option(
      names = "--state",
      paramLabel = "STATE",
      description = "Only jobs that are scheduled, ready, leased or dead.")
  @Nullable String state;

  @Option(names = "--prefix", paramLabel = "PREFIX", description = "Only ids that start with this.")
  String prefix = "";

  JobFilter toFilter() {
    JobFilter filter = JobFilter.all().withIdPrefix(prefix);
    if (state == null) {
      return filter;
    }
    if (!state.matches("(?i)scheduled|ready|leased|dead")) {
      throw Failure.badInput("--state is " + state + "; it takes scheduled, ready, leased or dead");
    }
    return filter.withState(JobState.valueOf(state.toUpperCase(Locale.ROOT)));
  }
}
