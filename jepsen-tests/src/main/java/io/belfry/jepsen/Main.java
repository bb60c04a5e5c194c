package io.belfry.jepsen;

import io.belfry.jepsen.cluster.DiskShim;
import io.belfry.jepsen.fault.Fault;
import io.belfry.jepsen.fault.Plan;
import io.belfry.jepsen.history.HistoryFile;
import io.belfry.jepsen.report.Figures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The program behind bin/jepsen.sh. */
@Command(
    name = "jepsen.sh",
    sortOptions = false,
    description = {
      "Runs mixed faults against a real cluster, in rounds with a seed each, and checks every call.",
      "Exits with 1 if a round fails, and with 2 if it cannot run."
    })
public final class Main implements Callable<Integer> {
  private static final int VIOLATED = 1;
  private static final int UNABLE = 2;

  /** A round's history is held in memory, so a long run is made of many. */
  private static final Duration LONGEST_ROUND = Duration.ofMinutes(4);

  @Option(names = "--seed", paramLabel = "N", description = "The first round's seed (random).")
  private long seed = ThreadLocalRandom.current().nextLong(1_000_000);

  @Option(names = "--minutes", paramLabel = "M", description = "How long to apply faults (2).")
  private double minutes = 2;

  @Option(
      names = "--faults",
      paramLabel = "LIST",
      description = "Faults or kinds, such as kill-leader,network,clock (all).")
  private @Nullable String faultList;

  @Option(
      names = "--nodes",
      paramLabel = "3|5",
      description = "The cluster's size (5 if the round's seed divides by 5, else 3).")
  private @Nullable Integer nodes;

  @Option(names = "--out", paramLabel = "DIR", description = "Gets a directory for each round.")
  private Path out = Path.of(System.getProperty("belfry.root", "."), "jepsen-tests/target/runs");

  @Option(
      names = "--check",
      paramLabel = "HISTORY",
      arity = "1..*",
      description = "Runs nothing, but checks these history files again and adds up their figures.")
  private List<Path> histories = List.of();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this text.")
  boolean help;

  private Figures passed = Figures.NONE;
  private int passedRounds;
  private int failedRounds;

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              boolean explained =
                  failure instanceof IllegalArgumentException || failure instanceof IOException;
              command
                  .getErr()
                  .println("jepsen.sh: " + (explained ? failure.getMessage() : failure));
              return UNABLE;
            });
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (histories.isEmpty()) {
      runRounds();
    }
    for (Path file : histories) {
      if (!Files.isRegularFile(file)) {
        throw new IllegalArgumentException("there is no history at " + file);
      }
      Path directory = file.toAbsolutePath().resolveSibling("");
      count(Round.judge(file.toString(), HistoryFile.read(file), "", directory));
    }
    System.out.printf(
        "%d rounds failed. %d passed, with %s.%n",
        failedRounds, passedRounds, passed.describeSize());
    System.out.println("Their faults: " + passed.faultCounts());
    passed.describeFailovers().forEach(System.out::println);
    return failedRounds == 0 ? 0 : VIOLATED;
  }

  private void runRounds() throws IOException, InterruptedException {
    if (!(minutes > 0 && minutes <= 100_000)) {
      throw new IllegalArgumentException(
          "--minutes is " + minutes + "; it must be above 0 and at most 100000");
    }
    if (nodes != null && nodes != 3 && nodes != 5) {
      throw new IllegalArgumentException("--nodes is " + nodes + "; it must be 3 or 5");
    }
    List<Fault> faults = faults();
    Duration total = Duration.ofMillis((long) Math.ceil(minutes * 60_000));
    long rounds = (total.toMillis() - 1) / LONGEST_ROUND.toMillis() + 1;
    for (long roundSeed = seed; roundSeed < seed + rounds; roundSeed++) {
      int size = nodes != null ? nodes : roundSeed % 5 == 0 ? 5 : 3;
      Round round = new Round(roundSeed, size, newDirectory(roundSeed));
      System.out.printf("Seed %d on %d nodes, in %s%n", roundSeed, size, round.directory());
      count(round.run(new Plan(faults, roundSeed), total.dividedBy(rounds)));
    }
  }

  private List<Fault> faults() {
    List<Fault> faults = faultList == null ? Arrays.asList(Fault.values()) : Fault.parse(faultList);
    Optional<String> obstacle = DiskShim.obstacle();
    if (obstacle.isEmpty() || faults.stream().noneMatch(Fault::needsDiskShim)) {
      return faults;
    }
    if (faultList != null) {
      throw new IllegalArgumentException(obstacle.get());
    }
    System.out.println("Leaving some faults out: " + obstacle.get());
    return faults.stream().filter(fault -> !fault.needsDiskShim()).toList();
  }

  /** An earlier run of the seed may hold the only record of a rare failure, so it is kept. */
  private Path newDirectory(long roundSeed) {
    Path directory = out.resolve("seed-" + roundSeed);
    for (int again = 2; Files.exists(directory); again++) {
      directory = out.resolve("seed-" + roundSeed + "." + again);
    }
    return directory;
  }

  private void count(Result result) {
    System.out.println(result.describe());
    if (result.passed()) {
      passedRounds++;
      passed = passed.plus(result.figures());
    } else {
      failedRounds++;
    }
  }
}
