package io.belfry.bench.workload;

import com.google.common.math.Quantiles;
import io.belfry.bench.driver.Job;

/** What it costs to have many jobs pending. They lie in the queue that also takes the load. */
final class LargeBacklog {
  private static final int SMALL_PAYLOAD_BYTES = 32;

  private record Times(double cancelMs, double failoverSeconds, double restartSeconds) {}

  private LargeBacklog() {}

  static void tenMillion(Trial trial) throws Exception {
    double emptyRate = LifeCycle.rate(trial);
    Backlog backlog = new Backlog(trial, Backlog.FAR, Job.USUAL_BYTES);
    backlog.growTo(trial.scaled(1_000_000));
    Times atOne = times(trial, backlog);
    trial.record("fill_jobs_per_s", backlog.growTo(trial.scaled(10_000_000)));

    // The restart among the times has left the nodes cold for all but scheduling.
    LifeCycle.rate(trial);
    compare(trial, "jobs_per_s", LifeCycle.rate(trial), "empty", emptyRate);
    Times atTen = times(trial, backlog);
    compare(trial, "cancel_p50_ms", atTen.cancelMs, "one_million", atOne.cancelMs);
    compare(trial, "failover_s", atTen.failoverSeconds, "one_million", atOne.failoverSeconds);
    compare(trial, "restart_s", atTen.restartSeconds, "one_million", atOne.restartSeconds);
    trial.record("disk_mib", trial.deployment.nodes().get(0).diskMib());
  }

  static void hundredMillion(Trial trial) throws Exception {
    Backlog backlog = new Backlog(trial, Backlog.FAR, SMALL_PAYLOAD_BYTES);
    trial.record("fill_jobs_per_s", backlog.growTo(trial.scaled(100_000_000)));
    Lateness.measure(trial);
    trial.recordLatency("cancel_", backlog.cancelSample());
    backlog.check();
    trial.record("disk_mib", trial.deployment.nodes().get(0).diskMib());
  }

  private static Times times(Trial trial, Backlog backlog) throws Exception {
    double cancelMs = backlog.cancelSample().getValueAtPercentile(50) / 1e3;
    double failoverSeconds =
        Quantiles.median().compute(Failover.measure(trial, Failover.Loss.KILL, trial.scaled(5)));
    return new Times(cancelMs, failoverSeconds, trial.restart(backlog.size()));
  }

  private static void compare(Trial trial, String metric, double value, String at, double base) {
    trial.record(metric, value);
    trial.record(metric + "_" + at, base);
    trial.record(metric + "_ratio", value / base);
  }
}
