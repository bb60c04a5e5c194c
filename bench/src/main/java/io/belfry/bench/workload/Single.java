package io.belfry.bench.workload;

import io.belfry.bench.driver.Job;
import org.HdrHistogram.Histogram;

/** How long one schedule call takes when no other is outstanding. */
final class Single {
  private Single() {}

  static void run(Trial trial) throws Exception {
    Backlog jobs = new Backlog(trial, Backlog.FAR, Job.USUAL_BYTES);
    // The warm-up makes few and large requests, which leaves the path of a lone call cold.
    timeCalls(trial, jobs);
    timeCalls(trial, jobs);
    trial.eachRound(
        () -> {
          CpuMeter cpu = new CpuMeter(trial);
          Histogram micros = timeCalls(trial, jobs);
          trial.recordLatency("", micros);
          cpu.recordPerMillion(micros.getTotalCount());
        });
    jobs.check();
  }

  private static Histogram timeCalls(Trial trial, Backlog jobs) throws Exception {
    Histogram micros = new Histogram(3);
    for (int left = trial.scaled(10_000); left > 0; left--) {
      Job job = jobs.issue();
      long startNanos = System.nanoTime();
      trial.driver().scheduleAndWait(job);
      micros.recordValue((System.nanoTime() - startNanos) / 1_000);
    }
    return micros;
  }
}
