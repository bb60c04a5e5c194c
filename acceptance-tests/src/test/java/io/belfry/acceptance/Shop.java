package io.belfry.acceptance;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.Delivery;
import io.belfry.client.JobQueue;
import java.time.Duration;

/** A user's program. tarball.sh copies it into client-project, which has only the client. */
public final class Shop {
  record Order(int number) {}

  private Shop() {}

  public static void main(String[] args) throws InterruptedException {
    try (Belfry belfry = Belfry.connect(args[0])) {
      JobQueue<Order> unpaid = belfry.queue("unpaid-orders", Codec.json(Order.class));
      unpaid.schedule("order-7", new Order(7), Duration.ofMillis(200));
      Delivery<Order> job = unpaid.poll(Duration.ofSeconds(30)).orElseThrow();
      job.ack();
      System.out.println("closed order " + job.payload().number());
    }
  }
}
