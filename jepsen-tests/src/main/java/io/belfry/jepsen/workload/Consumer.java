package io.belfry.jepsen.workload;

import static io.belfry.jepsen.history.Times.duration;

import io.belfry.v1.Delivery;
import io.belfry.v1.ExtendRequest;
import io.belfry.v1.NackRequest;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ReceiveResponse;
import java.util.ArrayList;
import java.util.List;

/** Polls and acks. With some of its jobs it does everything else that a receipt allows. */
final class Consumer implements Actor {
  private final Role<?> role;
  private final ReceiveRequest poll;
  private final int mischiefPercent;

  /** Receipts that are acked some steps late, whatever has become of their jobs. */
  private final List<Delivery> kept = new ArrayList<>();

  Consumer(Role<?> role, ReceiveRequest poll, int mischiefPercent) {
    this.role = role;
    this.poll = poll;
    this.mischiefPercent = mischiefPercent;
  }

  @Override
  public void step() throws InterruptedException {
    List<Delivery> toAck = new ArrayList<>();
    if (role.chance(20)) {
      toAck.addAll(kept);
      kept.clear();
    }
    if (role.caller.call(poll).response() instanceof ReceiveResponse response) {
      for (Delivery delivery : response.getDeliveriesList()) {
        // A backlog must not turn into hundreds of single calls while its leases run out.
        if (kept.size() < 10 && role.chance(mischiefPercent)) {
          misbehave(delivery);
          kept.add(delivery);
        } else {
          toAck.add(delivery);
        }
      }
    }
    if (!toAck.isEmpty()) {
      role.caller.call(Requests.ack(toAck));
    }
  }

  private void misbehave(Delivery delivery) throws InterruptedException {
    NackRequest.Builder nack =
        NackRequest.newBuilder().addReceipts(delivery.getReceipt()).setError("on purpose");
    switch (role.random.nextInt(8)) {
      case 0 -> role.caller.call(nack.build());
      case 1 -> role.caller.call(nack.setDelay(duration(role.random.nextInt(400))).build());
      case 2 -> role.caller.call(nack.clearError().setRelease(true).build());
      case 3 -> role.caller.call(nack.setDead(true).build());
      case 4 ->
          role.caller.call(
              ExtendRequest.newBuilder()
                  .addReceipts(delivery.getReceipt())
                  .setLease(duration(100 + role.random.nextInt(1000)))
                  .build());
      case 5 -> role.caller.call(Requests.ack(List.of(delivery)));
      default -> {
        // The lease is left to run out.
      }
    }
  }
}
