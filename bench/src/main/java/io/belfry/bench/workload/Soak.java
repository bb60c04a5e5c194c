package io.belfry.bench.workload;

import io.belfry.bench.driver.Driver;
import io.belfry.bench.driver.Server;
import java.util.List;

/**
 * The life cycle at full speed for thirty minutes, as three thirds. The drift is the last third
 * over the second, since a node's memory of request ids takes up to ten minutes to reach its size.
 */
final class Soak {
  private record Third(double rate, double nodeCpuOverClient, double residentMib, double diskMib) {}

  private Soak() {}

  static void run(Trial trial) throws Exception {
    try (Traffic traffic = new Traffic()) {
      traffic.consume(trial.driver());
      CpuMeter cpu = new CpuMeter(trial);
      List<Third> thirds =
          List.of(third(trial, traffic), third(trial, traffic), third(trial, traffic));
      traffic.finish();
      record(trial, "jobs_per_s", thirds.stream().map(Third::rate).toList());
      record(trial, "node_cpu_over_client", thirds.stream().map(Third::nodeCpuOverClient).toList());
      record(trial, "resident_mib", thirds.stream().map(Third::residentMib).toList());
      record(trial, "disk_mib", thirds.stream().map(Third::diskMib).toList());
      cpu.recordPerMillion(traffic.acked());
    }
    trial.expectUnfinished(0);
  }

  /** Snapshots and compactions make memory and disk saw-toothed, so they are means of samples. */
  private static Third third(Trial trial, Traffic traffic) throws Exception {
    Driver queue = trial.driver();
    int samples = trial.scaled(60);
    CpuMeter cpu = new CpuMeter(trial);
    long startNanos = System.nanoTime();
    long ackedBefore = traffic.acked();
    double residentMib = 0;
    double diskMib = 0;
    for (int i = 1; i <= samples; i++) {
      while (System.nanoTime() - startNanos < trial.scaledNanos(600) / samples * i) {
        traffic.scheduleIn(queue, LifeCycle.DELAY_MS);
      }
      Server leader = trial.deployment.nodes().get(0);
      residentMib += trial.residentMib() / samples;
      diskMib += leader.diskMib() / samples;
    }
    double rate = (traffic.acked() - ackedBefore) / Trial.secondsSince(startNanos);
    return new Third(rate, cpu.nodesOverClient(), residentMib, diskMib);
  }

  private static void record(Trial trial, String metric, List<Double> thirds) {
    for (int i = 0; i < thirds.size(); i++) {
      trial.record(metric + "_third_" + (i + 1), thirds.get(i));
    }
    trial.record(metric + "_drift", thirds.get(2) / thirds.get(1));
  }
}
