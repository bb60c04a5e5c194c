package io.belfry.node.dispatch;

import com.google.protobuf.ByteString;
import io.belfry.node.model.Ack;
import io.belfry.node.model.Body;
import io.belfry.node.model.Cancel;
import io.belfry.node.model.Claim;
import io.belfry.node.model.Command;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.UpdateQueue;
import io.belfry.node.model.When;
import io.belfry.v1.Delivery;
import java.util.List;

/** Short ways to write commands. */
final class Commands {
  private Commands() {}

  static Command.Builder on(String queue) {
    return Command.newBuilder().setQueue(queue);
  }

  static Schedule.Item.Builder job(String id, long delayMs) {
    return Schedule.Item.newBuilder()
        .setId(id)
        .setWhen(When.newBuilder().setDelayMs(delayMs))
        .setBody(Body.newBuilder().setPayload(ByteString.copyFromUtf8("for " + id)));
  }

  static Command schedule(String queue, Schedule.Item.Builder job) {
    return on(queue).setSchedule(Schedule.newBuilder().addItems(job)).build();
  }

  static Command cancel(String queue, String id) {
    return on(queue).setCancel(Cancel.newBuilder().addIds(id)).build();
  }

  static Command ack(Delivery delivery) {
    return on(delivery.getJob().getQueue())
        .setAck(Ack.newBuilder().addClaims(claim(delivery)))
        .build();
  }

  static Command update(String queue, Policy.Builder change) {
    return on(queue).setUpdateQueue(UpdateQueue.newBuilder().setChange(change)).build();
  }

  static Claim claim(Delivery delivery) {
    return Claim.newBuilder()
        .setId(delivery.getJob().getId())
        .setFence(delivery.getFence())
        .build();
  }

  static List<String> ids(List<Delivery> deliveries) {
    return deliveries.stream().map(delivery -> delivery.getJob().getId()).toList();
  }
}
