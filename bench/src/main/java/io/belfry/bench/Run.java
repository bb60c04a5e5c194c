package io.belfry.bench;

import com.google.common.base.Throwables;
import com.google.common.collect.ListMultimap;
import io.belfry.bench.driver.Deployment;
import io.belfry.bench.driver.Site;
import io.belfry.bench.driver.Subject;
import io.belfry.bench.report.Chart;
import io.belfry.bench.report.Results;
import io.belfry.bench.timers.TimerComparison;
import io.belfry.bench.workload.Workload;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** One run of the command. Each system in turn gets fresh servers for each workload. */
final class Run {
  private final Options options;
  private final List<Subject> subjects;
  private final Path checkout;
  private final PrintStream err;
  private final Path directory;
  private final Map<String, String> environment;
  private final Results results = new Results();
  private final List<String> failures = new ArrayList<>();

  Run(Options options, List<Subject> subjects, Path checkout, PrintStream err) throws IOException {
    this.options = options;
    this.subjects = subjects;
    this.checkout = checkout.toAbsolutePath();
    this.err = err;
    Path parent =
        Objects.requireNonNullElse(options.directory, checkout.resolve("bench/target/runs"));
    try {
      directory =
          Files.createTempDirectory(Files.createDirectories(parent), "run-").toAbsolutePath();
      environment =
          options.syncMs > 0 ? SlowSync.environment(checkout, directory, options.syncMs) : Map.of();
      writeFiles();
    } catch (FileSystemException e) {
      throw new IllegalArgumentException("cannot write to " + e.getFile(), e);
    }
    err.println("The servers' logs and the chart go to " + directory);
  }

  /** Runs a workload on each system. One that fails gives no figures, and the others go on. */
  void measure(Workload workload) throws IOException {
    for (Subject subject : subjects.stream().filter(workload::suits).toList()) {
      String name = workload + "-" + subject;
      Consumer<String> progress =
          text -> err.printf("%tT %s: %s%n", LocalTime.now(ZoneId.systemDefault()), name, text);
      try {
        progress.accept("starting");
        runRounds(workload, subject, Files.createDirectory(directory.resolve(name)), progress);
      } catch (Exception e) {
        progress.accept("FAILED: " + Throwables.getStackTraceAsString(e));
        failures.add("FAILED " + name + ": " + Throwables.getRootCause(e));
      }
      writeFiles();
    }
  }

  boolean passed() {
    return failures.isEmpty();
  }

  List<String> report() {
    List<String> lines = new ArrayList<>(results.table());
    lines.add("");
    lines.add(
        "%s cores, %s %s, Java %s."
            .formatted(
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                Runtime.version()));
    if (options.syncMs > 0) {
      lines.add("Each sync took at least " + options.syncMs + " ms.");
    }
    if (options.retentionSeconds != Options.USUAL_RETENTION_SECONDS) {
      lines.add("Belfry remembered finished ids for " + options.retentionSeconds + " s.");
    }
    for (String variable : List.of("BELFRY_HEAP", "BELFRY_JAVA_OPTS", "BENCH_JAVA_OPTS")) {
      if (System.getenv(variable) != null) {
        lines.add("Not as shipped: " + variable + "=" + System.getenv(variable));
      }
    }
    if (!options.isFullRun()) {
      lines.add("NOT A FULL RUN: --scale or --rounds changed it, so do not quote these figures.");
    }
    lines.addAll(passed() ? List.of("No job was lost, doubled or early.") : failures);
    return lines;
  }

  private void runRounds(Workload workload, Subject subject, Path place, Consumer<String> progress)
      throws Exception {
    if (workload == Workload.TIMERS) {
      for (int round = 1; round <= options.rounds(workload); round++) {
        TimerComparison.run(
            workload.toString(), options.scale, place.resolve("jmh-" + round + ".log"), results);
      }
      return;
    }
    ListMultimap<String, Double> figures;
    Site site =
        new Site(checkout, place, environment, Duration.ofSeconds(options.retentionSeconds));
    try (Deployment servers = workload.layOut(subject, site)) {
      // Ctrl-C must not leave gigabytes of data behind.
      Thread cleanUp = new Thread(() -> destroy(servers));
      Runtime.getRuntime().addShutdownHook(cleanUp);
      try {
        servers.start();
        figures = workload.run(subject, servers, options.scale, options.rounds(workload), progress);
      } finally {
        Runtime.getRuntime().removeShutdownHook(cleanUp);
      }
    }
    figures.forEach(
        (metric, value) -> results.add(workload.toString(), subject.toString(), metric, value));
  }

  private static void destroy(Deployment servers) {
    try {
      servers.destroy();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void writeFiles() throws IOException {
    if (options.csv != null) {
      Files.write(options.csv, results.csv());
    }
    List<String> chart = Chart.of(results);
    if (!chart.isEmpty()) {
      Files.write(directory.resolve("rates.svg"), chart);
    }
  }
}
