package io.belfry.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.client.Belfry;
import io.belfry.client.ClusterStatus;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Up when the cluster has a leader and holds all the application's schedules. Thread-safe. */
final class HealthCheck {
  private static final int WAIT_SECONDS = 3;

  record Result(String status, Map<String, ?> details) {}

  private final Belfry belfry;
  private final Workers workers;
  private @Nullable Future<ClusterStatus> call;

  HealthCheck(Belfry belfry, Workers workers) {
    this.belfry = belfry;
    this.workers = workers;
  }

  Result run() {
    try {
      return judge(askCluster().get(WAIT_SECONDS, SECONDS));
    } catch (TimeoutException e) {
      return down("no node answered within " + WAIT_SECONDS + " s");
    } catch (ExecutionException e) {
      return down(String.valueOf(e.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return down("the check was interrupted");
    }
  }

  private Result judge(ClusterStatus cluster) {
    if (cluster.leaderId().isEmpty()) {
      return down(cluster.nodeId() + " knows of no leader");
    }
    List<String> problems = workers.scheduleProblems();
    if (!problems.isEmpty()) {
      return down(String.join("; ", problems));
    }
    return new Result(
        "UP", Map.of("leader", cluster.leaderId().get(), "members", cluster.members().size()));
  }

  /** The client tries for longer than a probe waits, so probes share the call in progress. */
  private synchronized Future<ClusterStatus> askCluster() {
    if (call == null || call.isDone()) {
      call = belfry.clusterAsync();
    }
    return call;
  }

  private static Result down(String error) {
    return new Result("DOWN", Map.of("error", error));
  }
}
