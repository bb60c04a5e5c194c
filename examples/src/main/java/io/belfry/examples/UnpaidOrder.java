package io.belfry.examples;

import io.belfry.client.Belfry;
import io.belfry.client.CancelOutcome;
import io.belfry.client.Codec;
import io.belfry.client.JobQueue;
import io.belfry.client.NewJob;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Reminds a customer after 15 minutes and closes the order after 30, unless it is paid first. */
public final class UnpaidOrder {
  enum Step {
    REMIND,
    CLOSE
  }

  record Timer(String order, Step step) {}

  private final JobQueue<Timer> timers;
  private final Story story;

  /** Starts a worker, which runs until the client is closed. */
  UnpaidOrder(Belfry belfry, Story story) {
    this.story = story;
    timers = belfry.queue("example-unpaid-orders", Codec.json(Timer.class));
    timers.consume(job -> onTimer(job.payload()));
  }

  void place(String order, Duration remindAfter, Duration closeAfter) {
    // Both timers are stored, or neither.
    timers.scheduleAll(
        List.of(
            NewJob.of(order + "/remind", new Timer(order, Step.REMIND)).withDelay(remindAfter),
            NewJob.of(order + "/close", new Timer(order, Step.CLOSE)).withDelay(closeAfter)));
    story.tell(order + " placed");
  }

  void pay(String order) {
    Map<String, CancelOutcome> outcomes =
        timers.cancelAll(List.of(order + "/remind", order + "/close"));
    if (outcomes.get(order + "/close") == CancelOutcome.CANCELLED) {
      // No worker has had the closing job, and none will.
      story.tell(order + " paid in time: ship it");
    } else {
      // A worker had it. Had that worker failed, the cancel has just ended its retries, so a real
      // shop makes sure here that the order is closed.
      story.tell(order + " paid too late: refund it");
    }
  }

  private void onTimer(Timer timer) {
    story.tell(timer.order() + (timer.step() == Step.REMIND ? " reminded" : " closed"));
  }

  static void play(Belfry belfry, Story story) throws InterruptedException {
    UnpaidOrder shop = new UnpaidOrder(belfry, story);
    shop.place("order-1", Duration.ofMinutes(15), Duration.ofMinutes(30));
    shop.pay("order-1");

    // This customer is slow, so seconds stand in for the minutes.
    shop.place("order-2", Duration.ofSeconds(1), Duration.ofSeconds(2));
    story.waitFor("order-2 closed");
    shop.pay("order-2");
  }

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(Servers.ADDRESSES)) {
      play(belfry, new Story());
    }
  }
}
