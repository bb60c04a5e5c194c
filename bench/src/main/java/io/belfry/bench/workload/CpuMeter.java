package io.belfry.bench.workload;

import io.belfry.bench.driver.Server;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The processor time that each process has used since this was made. None may restart meanwhile.
 */
final class CpuMeter {
  private static final String CLIENT = "client";

  private final Trial trial;
  private final List<Server> nodes;
  private final Map<String, Double> atStart;
  private final long startNanos;

  CpuMeter(Trial trial) throws Exception {
    this.trial = trial;
    nodes = trial.deployment.nodes();
    trial.progress.accept("measuring " + nodes + ", leader first");
    atStart = read();
    startNanos = System.nanoTime();
  }

  void recordPerMillion(long jobs) {
    Map<String, Double> used = used();
    trial.record("cpu_s_per_million", sum(used) * 1e6 / jobs);
    used.forEach(
        (role, seconds) -> trial.record("cpu_s_per_million_" + role, seconds * 1e6 / jobs));
  }

  void recordPercentOfACore() {
    double elapsed = Trial.secondsSince(startNanos);
    used().forEach((role, seconds) -> trial.record("cpu_percent_" + role, 100 * seconds / elapsed));
  }

  /** The nodes' time over the client's, which a change in the machine's speed leaves much alone. */
  double nodesOverClient() {
    Map<String, Double> used = used();
    double client = used.getOrDefault(CLIENT, 0.0);
    return (sum(used) - client) / client;
  }

  private static double sum(Map<String, Double> seconds) {
    return seconds.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  private Map<String, Double> used() {
    Map<String, Double> seconds = read();
    seconds.replaceAll((role, now) -> now - atStart.getOrDefault(role, 0.0));
    return seconds;
  }

  /** Goes by role, since the leader is a different node in each round. */
  private Map<String, Double> read() {
    Map<String, Double> seconds = new LinkedHashMap<>();
    for (int i = 0; i < nodes.size(); i++) {
      seconds.put(i == 0 ? "leader" : "follower_" + i, nodes.get(i).cpuSeconds());
    }
    seconds.put(
        CLIENT, ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos() / 1e9);
    return seconds;
  }
}
