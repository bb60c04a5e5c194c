package io.belfry.jepsen.workload;

import io.belfry.v1.DeleteQueueRequest;
import io.belfry.v1.Delivery;
import io.belfry.v1.ReceiveResponse;
import java.util.List;
import java.util.Set;

/** Uses a short-lived queue, and deletes it under its own feet and those of its twin. */
final class QueueDeleter implements Actor {
  private static final long GENERATION_US = 5_000_000;

  private final Role<?> role;
  private final Set<String> queues;

  QueueDeleter(Role<?> role, Set<String> queues) {
    this.role = role;
    this.queues = queues;
  }

  @Override
  public void step() throws InterruptedException {
    String queue = "doomed-" + role.recorder.nowUs() / GENERATION_US;
    queues.add(queue);
    String id = "id-" + role.random.nextInt(3);
    switch (role.random.nextInt(8)) {
      case 0 -> delete(queue);
      case 1 -> role.caller.call(Requests.get(queue, id));
      case 2, 3 -> consume(queue);
      default ->
          role.caller.call(Requests.job(queue, id, role.token(), role.random.nextInt(300)).build());
    }
  }

  private void consume(String queue) throws InterruptedException {
    if (role.caller.call(Requests.receive(queue, 2, 0, 500)).response()
        instanceof ReceiveResponse response) {
      List<Delivery> leases = response.getDeliveriesList();
      if (role.chance(30)) {
        delete(queue);
      }
      if (!leases.isEmpty()) {
        role.caller.call(Requests.ack(leases));
      }
    }
  }

  private void delete(String queue) throws InterruptedException {
    role.caller.call(
        DeleteQueueRequest.newBuilder().setName(queue).setForce(role.chance(60)).build());
  }
}
