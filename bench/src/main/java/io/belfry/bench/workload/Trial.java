package io.belfry.bench.workload;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.math.Quantiles;
import io.belfry.bench.driver.BelfryCluster;
import io.belfry.bench.driver.Deployment;
import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Server;
import io.belfry.bench.driver.Subject;
import io.belfry.bench.report.Results;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;

/** All rounds of one workload on one set of servers, and the figures that they yield. */
final class Trial {
  private static final Duration COUNT_TIMEOUT = Duration.ofSeconds(10);

  final Subject subject;
  final Deployment deployment;
  final Consumer<String> progress;
  final ListMultimap<String, Double> figures =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();
  private final List<String> unreported = new ArrayList<>();
  private final int rounds;
  private final double scale;

  Trial(
      Subject subject, Deployment deployment, double scale, int rounds, Consumer<String> progress) {
    this.rounds = rounds;
    this.subject = subject;
    this.deployment = deployment;
    this.scale = scale;
    this.progress = progress;
  }

  /** One measurement, which can be made again on the same servers. */
  interface Round {
    void run() throws Exception;
  }

  void eachRound(Round round) throws Exception {
    for (int number = 1; number <= rounds; number++) {
      round.run();
      report("round " + number);
    }
  }

  /** Shows the figures that were recorded since it was last called. */
  void report(String heading) {
    if (!unreported.isEmpty()) {
      progress.accept(heading + ": " + String.join(" ", unreported));
      unreported.clear();
    }
  }

  Driver driver() throws Exception {
    return deployment.driver();
  }

  /** The servers, in a workload that only Belfry runs. */
  BelfryCluster cluster() {
    return (BelfryCluster) deployment;
  }

  /** A full run's count at this run's scale, and at least 1. */
  int scaled(int count) {
    return Math.toIntExact(Math.max(1, Math.round(count * scale)));
  }

  /** A full run's seconds at this run's scale, in nanoseconds. */
  long scaledNanos(int seconds) {
    return Math.round(seconds * scale * 1e9);
  }

  static double secondsSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1e9;
  }

  void record(String metric, double value) {
    checkState(Double.isFinite(value), "%s is %s; the run is too short", metric, value);
    figures.put(metric, value);
    unreported.add(metric + "=" + Results.number(value));
  }

  /** Records one metric's median over another's. */
  void recordRatio(String metric, String base) {
    Quantiles.ScaleAndIndex median = Quantiles.median();
    record(
        metric + "_ratio", median.compute(figures.get(metric)) / median.compute(figures.get(base)));
  }

  void recordLatency(String prefix, Histogram micros) {
    record(prefix + "p50_ms", micros.getValueAtPercentile(50) / 1e3);
    record(prefix + "p99_ms", micros.getValueAtPercentile(99) / 1e3);
    record(prefix + "max_ms", micros.getMaxValue() / 1e3);
  }

  /** The resident memory of the node that has the most. */
  double residentMib() throws Exception {
    return deployment.nodes().stream().mapToDouble(Server::residentMib).max().orElseThrow();
  }

  /** Throws unless the system's own count of unfinished jobs is this. */
  void expectUnfinished(long expected) throws Exception {
    long startNanos = System.nanoTime();
    long found;
    // RabbitMQ's count trails its acks.
    while ((found = driver().unfinished()) != expected
        && System.nanoTime() - startNanos < COUNT_TIMEOUT.toNanos()) {
      Thread.sleep(100);
    }
    checkState(found == expected, "%s jobs are unfinished, but should be %s", found, expected);
  }

  /** Restarts all servers, and returns the seconds until they count their jobs correctly again. */
  double restart(long unfinished) throws Exception {
    progress.accept("restarting");
    long startNanos = System.nanoTime();
    deployment.restart();
    expectUnfinished(unfinished);
    return secondsSince(startNanos);
  }
}
