package io.belfry.bench;

import io.belfry.bench.driver.Subject;
import io.belfry.bench.workload.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line. A method that finds a bad value throws {@link IllegalArgumentException}. */
@Command(
    name = "bench.sh",
    sortOptions = false,
    abbreviateSynopsis = true,
    usageHelpWidth = 100,
    description = {
      "Starts Belfry and each peer in turn, runs the same workloads on them, checks that no job",
      "was lost or doubled, and prints medians, ranges and ratios. See docs/performance.md.",
      ""
    },
    footer = {
      "",
      "Environment:",
      "  BELFRY_JAVA_OPTS  more JVM options for the nodes, such as a profiler's",
      "  BENCH_JAVA_OPTS   more JVM options for the process that makes the load"
    })
final class Options {
  static final int USUAL_RETENTION_SECONDS = 10;

  private static final int FULL_ROUNDS = 3;
  private static final double MAX_SCALE = 10;
  private static final int MAX_SYNC_MS = 1_000;
  private static final int MAX_RETENTION_SECONDS = 86_400;
  private static final List<Subject> PEERS =
      Stream.of(Subject.values()).filter(subject -> subject != Subject.BELFRY).toList();

  @Option(
      names = "--workloads",
      split = ",",
      paramLabel = "NAME",
      completionCandidates = WorkloadNames.class,
      description = "Of ${COMPLETION-CANDIDATES}. Default: all but hundred-million and soak.")
  private @Nullable List<String> workloads;

  @Option(
      names = "--peers",
      split = ",",
      paramLabel = "NAME",
      description = "Of redis, rabbitmq, redis-single, redisson; or none. Default: all installed.")
  private @Nullable List<String> peers;

  @Option(names = "--csv", paramLabel = "FILE", description = "Also write the figures there.")
  @Nullable Path csv;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Rounds of each workload. Default: 3, and 1 of hundred-million and soak.")
  private @Nullable Integer rounds;

  @Option(
      names = "--scale",
      paramLabel = "F",
      description = "Multiply counts and lengths by this, as in 0.05 for a quick trial.")
  double scale = 1;

  @Option(
      names = "--sync-ms",
      paramLabel = "N",
      description = "Make each sync of each server take at least this long. Needs a C compiler.")
  int syncMs;

  @Option(
      names = "--retention-s",
      paramLabel = "N",
      description = "How long Belfry remembers a finished id. Default: ${DEFAULT-VALUE}.")
  int retentionSeconds = USUAL_RETENTION_SECONDS;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where the servers keep data and logs. Default: bench/target/runs.")
  @Nullable Path directory;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  static final class WorkloadNames extends ArrayList<String> {
    private static final long serialVersionUID = 1L;

    WorkloadNames() {
      super(Stream.of(Workload.values()).map(Workload::toString).toList());
    }
  }

  void check() {
    require(
        scale > 0 && scale <= MAX_SCALE, "--scale is " + scale + "; it must be above 0, up to 10");
    require(rounds == null || rounds >= 1, "--rounds is " + rounds + "; it must be at least 1");
    require(
        syncMs >= 0 && syncMs <= MAX_SYNC_MS, "--sync-ms is " + syncMs + "; it must be 0 to 1000");
    require(
        retentionSeconds >= 1 && retentionSeconds <= MAX_RETENTION_SECONDS,
        "--retention-s is " + retentionSeconds + "; it must be 1 to " + MAX_RETENTION_SECONDS);
  }

  List<Workload> workloads() {
    return workloads == null
        ? Stream.of(Workload.values()).filter(workload -> !workload.isLong()).toList()
        : choose("--workloads", workloads, Arrays.asList(Workload.values()));
  }

  /** Belfry, then the peers. A missing peer is an error if it was named, and otherwise left out. */
  List<Subject> subjects(String searchPath, Consumer<String> onLeftOut) {
    List<Subject> subjects = new ArrayList<>(List.of(Subject.BELFRY));
    if (List.of("none").equals(peers)) {
      return subjects;
    }
    for (Subject peer : peers == null ? PEERS : choose("--peers", peers, PEERS)) {
      peer.howToInstall(searchPath)
          .ifPresentOrElse(
              advice -> {
                require(peers == null, advice);
                onLeftOut.accept(advice);
              },
              () -> subjects.add(peer));
    }
    return subjects;
  }

  int rounds(Workload workload) {
    return rounds == null ? fullRounds(workload) : rounds;
  }

  boolean isFullRun() {
    return scale == 1 && workloads().stream().allMatch(each -> rounds(each) >= fullRounds(each));
  }

  private static int fullRounds(Workload workload) {
    return workload.isLong() ? 1 : FULL_ROUNDS;
  }

  private static <T> List<T> choose(String option, List<String> names, List<T> known) {
    List<String> knownNames = known.stream().map(Object::toString).toList();
    require(!names.isEmpty(), option + " names nothing; choose from " + knownNames);
    for (String name : names) {
      require(knownNames.contains(name), option + " has '" + name + "'; choose from " + knownNames);
    }
    return names.stream().distinct().map(name -> known.get(knownNames.indexOf(name))).toList();
  }

  private static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }
}
