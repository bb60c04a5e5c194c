package io.belfry.jepsen.workload;

import io.belfry.v1.CancelRequest;
import io.belfry.v1.ScheduleBatchRequest;
import java.util.ArrayList;
import java.util.List;

/** Schedules a few jobs close together, and at times cancels, replaces or reads one at the last moment. */
final class Latecomer implements Actor {
  private static final int JOBS = 3;
  private static final int DELAY_MS = 60;

  /** A little more than a job is reserved for. */
  private static final int LAST_MS = 25;

  private final Role<?> role;
  private final String queue;

  Latecomer(Role<?> role, String queue) {
    this.role = role;
    this.queue = queue;
  }

  @Override
  public void step() throws InterruptedException {
    List<String> ids = new ArrayList<>();
    ScheduleBatchRequest.Builder batch = ScheduleBatchRequest.newBuilder();
    for (int i = 0; i < JOBS; i++) {
      String id = role.token();
      ids.add(id);
      batch.addJobs(Requests.job(queue, id, "for " + id, DELAY_MS + role.random.nextInt(6)));
    }
    role.caller.call(batch.build());
    Thread.sleep(DELAY_MS - role.random.nextInt(LAST_MS));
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
