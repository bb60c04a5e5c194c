package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.claim;
import static io.belfry.node.dispatch.Commands.ids;
import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.on;
import static io.belfry.node.dispatch.Commands.schedule;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.belfry.node.engine.Views;
import io.belfry.node.model.Body;
import io.belfry.node.model.Extend;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Header;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Receipt;
import io.belfry.node.model.Rule;
import io.belfry.node.model.Schedule;
import io.belfry.v1.Delivery;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Neighbours in a reply share some of their bytes, yet each must show its own job. */
class DeliveriesTest {
  private static final String QUEUE = "订单";

  private Rig rig;

  @BeforeEach
  void open(@TempDir Path directory) {
    rig = new Rig(directory, 1 << 20, 400);
    rig.pass(Rig.GRACE_MS);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void neighboursThatDifferInOneDetailEachShowTheirOwn() {
    add(job("retried", 0));
    Delivery first = rig.receive(QUEUE, 1).get(0);
    rig.commit(on(QUEUE).setNack(Nack.newBuilder().addClaims(claim(first)).setDelayMs(10)).build());
    add(job("plain", 10));
    add(job("ünïcode-🔔", 10));
    add(job("empty", 10).clearBody());
    add(
        job("large", 10)
            .setBody(Body.newBuilder().setPayload(ByteString.copyFrom(new byte[70_000]))));
    add(job("header-a", 10).setBody(withHeader("a")));
    add(job("header-b", 10).setBody(withHeader("b")));
    add(job("after-headers", 10));
    add(job("repeating", 10).setRule(Rule.newBuilder().setFixedRateMs(60_000)));
    add(job("after-repeating", 10));
    Gather.Builder part =
        Gather.newBuilder().setId("gathered").setPart("p").setExpectedParts(2).setTimeoutMs(10);
    rig.commit(on(QUEUE).setGather(part.setPayload(ByteString.copyFromUtf8("x"))).build());
    add(job("after-gathered", 10));
    add(job("due-later", 11));
    rig.pass(1);
    add(job("created-later", 10));
    rig.pass(10);

    List<Delivery> deliveries = rig.receive(QUEUE, 100);

    assertThat(ids(deliveries)).hasSize(14).startsWith("retried", "plain");
    for (Delivery delivery : deliveries) {
      String id = delivery.getJob().getId();
      assertThat(rig.dispatcher.reads().job(QUEUE, id)).contains(delivery.getJob());
      assertThat(Receipt.decode(delivery.getReceipt()))
          .contains(new Receipt(QUEUE, id, delivery.getFence()));
    }
  }

  @Test
  void aRepeatShowsTheEndOfEachLease() {
    add(job("a", 0));
    add(job("extended", 0));
    add(job("c", 0));
    Poll poll = new Poll(QUEUE, 3, 0, 1_000, "r");
    Rig.Answer first = rig.poll(poll);
    rig.settle();
    Extend.Builder extend = Extend.newBuilder().addClaims(claim(first.deliveries.get(1)));
    rig.commit(on(QUEUE).setExtend(extend.setLeaseMs(5_000)).build());

    Rig.Answer repeat = rig.poll(poll);
    rig.settle();

    assertThat(repeat.deliveries)
        .extracting(Delivery::getLeaseEndTime)
        .containsExactly(
            Views.timestamp(rig.nowMs + 1_000),
            Views.timestamp(rig.nowMs + 5_000),
            Views.timestamp(rig.nowMs + 1_000));
  }

  private void add(Schedule.Item.Builder job) {
    rig.commit(schedule(QUEUE, job));
  }

  private static Body.Builder withHeader(String value) {
    return Body.newBuilder().addHeaders(Header.newBuilder().setKey("k").setValue(value));
  }
}
