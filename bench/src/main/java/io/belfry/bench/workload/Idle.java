package io.belfry.bench.workload;

import io.belfry.bench.driver.Job;

/** What the processes cost while consumers wait and no pending job is near. */
final class Idle {
  private Idle() {}

  static void run(Trial trial) throws Exception {
    Backlog pending = new Backlog(trial, Backlog.FAR, Job.USUAL_BYTES);
    pending.growTo(trial.scaled(10_000));
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      // The warm-up leaves jobs to sweep and files to compact.
      Traffic.parkUntil(System.nanoTime() + trial.scaledNanos(45));
      trial.eachRound(
          () -> {
            CpuMeter cpu = new CpuMeter(trial);
            Traffic.parkUntil(System.nanoTime() + trial.scaledNanos(30));
            cpu.recordPercentOfACore();
          });
      traffic.finish();
    }
    pending.check();
  }
}
