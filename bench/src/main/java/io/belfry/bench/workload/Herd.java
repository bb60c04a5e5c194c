package io.belfry.bench.workload;

/** A million jobs share one due time, and no consumer comes until all servers have restarted. */
final class Herd {
  private Herd() {}

  static void run(Trial trial) throws Exception {
    int jobs = trial.scaled(1_000_000);
    try (Traffic traffic = new Traffic()) {
      trial.progress.accept("scheduling " + jobs + " jobs");
      long dueTimeMs = System.currentTimeMillis() + trial.scaledNanos(10) / 1_000_000;
      for (int i = 0; i < jobs; i++) {
        traffic.scheduleAt(trial.driver(), dueTimeMs);
      }
      traffic.awaitAnswers();
      double restartSeconds = trial.restart(jobs);
      Thread.sleep(Math.max(0, dueTimeMs - System.currentTimeMillis()));

      CpuMeter cpu = new CpuMeter(trial);
      long startNanos = System.nanoTime();
      traffic.consume(trial.driver());
      trial.record("jobs_per_s", jobs * 1e9 / (traffic.finish() - startNanos));
      cpu.recordPerMillion(jobs);
      trial.record("restart_s", restartSeconds);
    }
    trial.expectUnfinished(0);
  }
}
