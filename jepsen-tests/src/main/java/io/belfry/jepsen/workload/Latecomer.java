package io.belfry.jepsen.workload;

import io.belfry.jepsen.history.Times;
import io.belfry.v1.CancelRequest;
import io.belfry.v1.ScheduleBatchRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Schedules a few jobs close together, and at times cancels, replaces or reads one at the last
 * moment.
 */
final class Latecomer implements Actor {
  private static final int JOBS = 3;
  private static final int DELAY_MS = 100;

  /** How long before its time a job is reserved. */
  private static final int LAST_MS = 18;

  private final Role<?> role;
  private final String queue;

  Latecomer(Role<?> role, String queue) {
    this.role = role;
    this.queue = queue;
  }

  @Override
  public void step() throws InterruptedException {
    long startUs = role.recorder.nowUs();
    // With a delay, the checkers would know the due time only to within the call's length.
    long dueMs = role.recorder.clusterTimeMs() + DELAY_MS;
    List<String> ids = new ArrayList<>();
    ScheduleBatchRequest.Builder batch = ScheduleBatchRequest.newBuilder();
    for (int i = 0; i < JOBS; i++) {
      String id = role.token();
      ids.add(id);
      batch.addJobs(
          Requests.job(queue, id, "for " + id, 0)
              .setDueTime(Times.timestamp(dueMs + role.random.nextInt(6))));
    }
    role.caller.call(batch.build());
    long touchUs = startUs + (DELAY_MS - role.random.nextInt(LAST_MS)) * 1000L;
    TimeUnit.MICROSECONDS.sleep(touchUs - role.recorder.nowUs());
    String id = ids.get(role.random.nextInt(JOBS));
    // A withdrawal ends reservations for a second, so most steps cause none.
    switch (role.random.nextInt(10)) {
      case 0 -> role.caller.call(CancelRequest.newBuilder().setQueue(queue).addIds(id).build());
      case 1 ->
          role.caller.call(
              Requests.job(queue, id, role.token(), DELAY_MS).setReplace(true).build());
      case 2, 3 -> role.caller.call(Requests.get(queue, id));
      default -> {
        // The jobs are left to be handed over.
      }
    }
  }
}
