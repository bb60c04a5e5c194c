package io.belfry.bench.workload;

import io.belfry.bench.driver.Job;
import java.util.List;
import org.HdrHistogram.Histogram;

/** What it costs to have many jobs pending. They lie in the queue that also takes the load. */
final class LargeBacklog {
  private static final int SMALL_PAYLOAD_BYTES = 32;
  private static final int CANCELS = 10_000;

  private LargeBacklog() {}

  static void tenMillion(Trial trial) throws Exception {
    trial.eachRound(() -> trial.record("jobs_per_s_empty", LifeCycle.rate(trial)));
    Backlog backlog = new Backlog(trial, Backlog.FAR, Job.USUAL_BYTES);
    backlog.growTo(trial.scaled(1_000_000));
    recordTimes(trial, backlog, "_one_million");
    trial.record("fill_jobs_per_s", backlog.growTo(trial.scaled(10_000_000)));

    // The restarts among the times have left the nodes cold for all but scheduling.
    LifeCycle.rate(trial);
    trial.eachRound(() -> trial.record("jobs_per_s", LifeCycle.rate(trial)));
    recordTimes(trial, backlog, "");
    trial.recordRatio("jobs_per_s", "jobs_per_s_empty");
    for (String time : List.of("cancel_p50_ms", "failover_s", "restart_s")) {
      trial.recordRatio(time, time + "_one_million");
    }
    trial.record("disk_mib", trial.deployment.nodes().get(0).diskMib());
  }

  static void hundredMillion(Trial trial) throws Exception {
    Backlog backlog = new Backlog(trial, Backlog.FAR, SMALL_PAYLOAD_BYTES);
    trial.record("fill_jobs_per_s", backlog.growTo(trial.scaled(100_000_000)));
    trial.eachRound(
        () -> {
          Lateness.measure(trial);
          trial.recordLatency("cancel_", backlog.cancelSample(2_000));
        });
    backlog.check();
    trial.record("disk_mib", trial.deployment.nodes().get(0).diskMib());
  }

  private static void recordTimes(Trial trial, Backlog backlog, String suffix) throws Exception {
    // No lone call has come since the nodes started, so the first ones would time the compilers.
    backlog.cancelSample(2 * CANCELS);
    trial.eachRound(
        () -> {
          Histogram micros = backlog.cancelSample(CANCELS);
          trial.record("cancel_p50_ms" + suffix, micros.getValueAtPercentile(50) / 1e3);
        });
    trial.eachRound(
        () -> {
          trial.record(
              "failover_s" + suffix, Failover.measure(trial, Failover.Loss.KILL, 1).get(0));
          trial.record("restart_s" + suffix, trial.restart(backlog.size()));
        });
  }
}
