package io.belfry.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.client.Belfry;
import io.belfry.client.Codec;
import io.belfry.client.JobState;
import io.belfry.node.EmbeddedBelfry;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * How to test a 30-minute time-out without waiting: a real node, on a clock that the test moves.
 */
@Isolated
class ManualClockTest {
  @Test
  void anUnpaidOrderClosesAfterThirtyMinutes() throws InterruptedException {
    try (EmbeddedBelfry node = EmbeddedBelfry.builder().manualClock().start();
        Belfry belfry = Belfry.connect(node.address())) {
      Story story = new Story();
      UnpaidOrder shop = new UnpaidOrder(belfry, story);
      shop.place("order-42", Duration.ofMinutes(15), Duration.ofMinutes(30));

      node.advance(Duration.ofMinutes(29));
      story.waitFor("order-42 reminded");
      // The clock ends leases too. Moved before the ack, it would make the reminder come again.
      await().until(() -> state(belfry, "order-42/remind") == JobState.DONE);
      assertThat(state(belfry, "order-42/close")).isEqualTo(JobState.SCHEDULED);

      node.advance(Duration.ofMinutes(1));
      story.waitFor("order-42 closed");
      assertThat(story.lines())
          .containsExactly("order-42 placed", "order-42 reminded", "order-42 closed");
    }
  }

  private static JobState state(Belfry belfry, String id) {
    return belfry.queue("example-unpaid-orders", Codec.bytes()).get(id).orElseThrow().state();
  }
}
