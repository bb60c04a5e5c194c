package io.belfry.examples.spring;

import io.belfry.client.CancelOutcome;
import io.belfry.client.JobQueue;
import io.belfry.examples.Story;
import io.belfry.spring.BelfryListener;
import io.belfry.spring.BelfryQueues;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Service;

/** Reminds the customer of an unpaid order, and later closes it. */
@Service
class Orders {
  private static final String REMINDERS = "example-shop-reminders";
  private static final String UNPAID = "example-shop-unpaid-orders";

  record Order(String id, int cents) {}

  private final JobQueue<Order> reminders;
  private final JobQueue<Order> unpaid;
  private final Duration remindAfter;
  private final Duration closeAfter;
  private final Story story;

  Orders(
      BelfryQueues queues,
      @Value("${shop.remind-after}") Duration remindAfter,
      @Value("${shop.close-after}") Duration closeAfter,
      Story story) {
    this.reminders = queues.queue(REMINDERS, Order.class);
    this.unpaid = queues.queue(UNPAID, Order.class);
    this.remindAfter = remindAfter;
    this.closeAfter = closeAfter;
    this.story = story;
  }

  void place(Order order) {
    unpaid.schedule(order.id(), order, closeAfter);
    reminders.schedule(order.id(), order, remindAfter);
    story.tell(order.id() + " placed");
  }

  void pay(String id) {
    boolean inTime = unpaid.cancel(id) == CancelOutcome.CANCELLED;
    reminders.cancel(id);
    story.tell(id + (inTime ? " paid in time: ship it" : " paid too late: refund it"));
  }

  @BelfryListener(queue = REMINDERS)
  void remind(Order order) {
    story.tell(order.id() + " reminded");
  }

  @BelfryListener(queue = UNPAID, concurrency = 8)
  void close(Order order) {
    story.tell(order.id() + " closed");
  }
}
