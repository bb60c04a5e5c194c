package io.belfry.bench.workload;

import io.belfry.bench.driver.Driver;
import java.util.function.IntFunction;

/** Jobs are scheduled a second ahead as fast as the window allows, and are received and acked. */
final class LifeCycle {
  static final long DELAY_MS = 1_000;

  private LifeCycle() {}

  static void run(Trial trial) throws Exception {
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      CpuMeter cpu = new CpuMeter(trial);
      trial.record("jobs_per_s", atFullLength(trial, traffic));
      cpu.recordPerMillion(traffic.acked());
    }
    trial.expectUnfinished(0);
  }

  /** The same load, for the workloads that compare with its rate. */
  static double rate(Trial trial) throws Exception {
    trial.progress.accept("measuring the life cycle");
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      return atFullLength(trial, traffic);
    }
  }

  static void warmUp(Trial trial, int seconds) throws Exception {
    trial.progress.accept("warming up");
    Driver queue = trial.driver();
    try (Traffic traffic = new Traffic()) {
      traffic.consume(queue);
      drive(traffic, number -> queue, 1, trial.scaledNanos(seconds));
    }
    trial.expectUnfinished(0);
  }

  /**
   * Schedules until both the count and the time are reached. Returns the jobs a second from the
   * first call to the last ack, so the delay of the last job counts against the rate.
   */
  static double drive(Traffic traffic, IntFunction<Driver> queueOfJob, int jobs, long nanos)
      throws Exception {
    long startNanos = System.nanoTime();
    for (int n = 0; n < jobs || System.nanoTime() - startNanos < nanos; n++) {
      traffic.scheduleIn(queueOfJob.apply(n), DELAY_MS);
    }
    long endNanos = traffic.finish();
    return traffic.acked() * 1e9 / (endNanos - startNanos);
  }

  private static double atFullLength(Trial trial, Traffic traffic) throws Exception {
    Driver queue = trial.driver();
    return drive(traffic, number -> queue, trial.scaled(1_000_000), trial.scaledNanos(30));
  }
}
