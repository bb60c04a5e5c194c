package io.belfry.bench.timers;

import io.belfry.bench.report.Results;
import java.nio.file.Path;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs {@link TimerBenchmark} under JMH. */
public final class TimerComparison {
  private TimerComparison() {}

  /** Runs one round, with a fresh JVM for each case, and adds its figures under {@code name}. */
  public static void run(String name, double scale, Path log, Results results)
      throws RunnerException {
    TimeValue iteration = TimeValue.milliseconds(Math.max(1, Math.round(1_000 * scale)));
    Options options =
        new OptionsBuilder()
            .include(TimerBenchmark.class.getName())
            .forks(1)
            .warmupIterations(3)
            .warmupTime(iteration)
            .measurementIterations(3)
            .measurementTime(iteration)
            .shouldFailOnError(true)
            .output(log.toString())
            .build();
    for (RunResult result : new Runner(options).run()) {
      BenchmarkParams params = result.getParams();
      String method = params.getBenchmark().substring(params.getBenchmark().lastIndexOf('.') + 1);
      results.add(
          name,
          params.getParam("system"),
          method + "_ns_at_" + params.getParam("pending"),
          result.getPrimaryResult().getScore());
    }
  }
}
