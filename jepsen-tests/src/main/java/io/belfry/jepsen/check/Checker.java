package io.belfry.jepsen.check;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Every checker, with the promise that it guards. */
public enum Checker {
  LOST("Nothing accepted is lost."),
  PHANTOM("Nothing is delivered that was not scheduled, or with another payload."),
  EARLY("Nothing is early."),
  PASSED_OVER("A poll does not pass over a job that is due."),
  FINISHED("Nothing is delivered after CANCELLED or after a confirmed ack."),
  LEASES("Leases on one job never overlap, and fences rise."),
  REQUEST_ID("A request_id takes effect once."),
  LINEARIZABLE("Each id's history is linearizable against the sequential model."),
  LIMITS("A queue keeps to its pause, max_leased and max_rate."),
  ERRORS("No call fails in a way that the contract rules out."),
  REPLICAS("Replicas end with identical state."),
  EXITS("Only a damaged node stops by itself, and it says what to do."),
  LIVENESS("Work resumes after each heal, and the queues drain."),
  COVERAGE("Every fault bit, and enough calls succeeded.");

  private final String promise;

  Checker(String promise) {
    this.promise = promise;
  }

  public static List<Verdict> checkAll(Evidence evidence) {
    return Arrays.stream(values()).map(checker -> checker.check(evidence)).toList();
  }

  public String promise() {
    return promise;
  }

  /** Its name in reports. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public Verdict check(Evidence evidence) {
    List<Violation> found = new ArrayList<>();
    switch (this) {
      case LOST -> LostJobs.check(evidence, found);
      case PHANTOM -> Deliveries.checkContent(evidence, found);
      case EARLY -> Deliveries.checkTimes(evidence, found);
      case PASSED_OVER -> PassedOver.check(evidence, found);
      case ERRORS -> Errors.check(evidence.history(), found);
      case FINISHED -> Deliveries.checkFinished(evidence, found);
      case LEASES -> Leases.check(evidence, found);
      case REQUEST_ID -> RequestIds.check(evidence, found);
      case LINEARIZABLE -> Linearizability.check(evidence, Linearizability.BUDGET, found);
      case LIMITS -> QueueLimits.check(evidence, found);
      case REPLICAS -> Nodes.checkReplicas(evidence.history(), found);
      case EXITS -> Nodes.checkExits(evidence.history(), found);
      case LIVENESS -> Liveness.check(evidence, found);
      case COVERAGE -> Coverage.check(evidence, found);
    }
    return new Verdict(this, found);
  }
}
