package io.belfry.system.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.EmbeddedBelfry;
import io.belfry.v1.Delivery;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;

/** An embedded node whose time moves only when a test says so. Tests use it one at a time. */
final class ManualClockNode implements AutoCloseable {
  private final EmbeddedBelfry node = EmbeddedBelfry.builder().manualClock().start();
  private final ManagedChannel channel =
      Grpc.newChannelBuilder(node.address(), InsecureChannelCredentials.create()).build();

  TestQueue newQueue() {
    return TestQueue.on(channel, "queue");
  }

  long nowMs() {
    return node.now().toEpochMilli();
  }

  void advance(long ms) {
    node.advance(java.time.Duration.ofMillis(ms));
  }

  /**
   * Shows that nothing is due a millisecond before this time, and takes the job that is due at it.
   */
  Delivery takeAt(TestQueue q, long timeMs) {
    advance(timeMs - 1 - nowMs());
    assertThat(q.receiveWithin(20)).as("jobs due before their time").isEmpty();
    advance(1);
    return q.take();
  }

  @Override
  public void close() {
    channel.shutdownNow();
    node.close();
  }
}
