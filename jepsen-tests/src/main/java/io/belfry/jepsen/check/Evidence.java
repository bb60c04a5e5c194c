package io.belfry.jepsen.check;

import io.belfry.jepsen.history.ClusterClock;
import io.belfry.jepsen.history.History;
import io.belfry.jepsen.history.JobHistory;
import io.belfry.jepsen.history.Projection;
import java.util.List;

/** A history, and the same split by job id. */
public record Evidence(History history, List<JobHistory> jobs) {
  public static Evidence of(History history) {
    return new Evidence(history, Projection.jobs(history));
  }

  public ClusterClock clock() {
    return history.clock();
  }
}
