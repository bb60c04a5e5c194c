package io.belfry.node;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import io.belfry.v1.Delivery;
import io.belfry.v1.ReceiveRequest;
import io.belfry.v1.ScheduleRequest;
import io.belfry.v1.ScheduleResponse;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedBelfryTest {
  private final List<ManagedChannel> channels = new ArrayList<>();
  @TempDir Path directory;

  @AfterEach
  void closeChannels() {
    channels.forEach(ManagedChannel::shutdownNow);
  }

  @Test
  void aManualClockFiresAJobAtItsMillisecondAndNotBefore() {
    Instant start = Instant.parse("2030-01-01T09:00:00.123456Z");
    try (EmbeddedBelfry node = EmbeddedBelfry.builder().manualClock(start).start()) {
      assertThat(node.now()).isEqualTo("2030-01-01T09:00:00.123Z");
      ScheduleResponse scheduled = schedule(node, "order-42", Duration.ofMinutes(30));
      assertThat(Timestamps.toString(scheduled.getDueTime())).isEqualTo("2030-01-01T09:30:00.123Z");

      node.advance(Duration.ofMinutes(30).minusMillis(1));
      assertThat(receive(node, Duration.ofMillis(200))).isEmpty();
      node.advance(Duration.ofNanos(1));
      assertThat(node.now()).isEqualTo("2030-01-01T09:30:00.123Z");
      assertThat(receive(node, Duration.ZERO)).containsExactly("order-42");
    }
  }

  @Test
  void aLeaseRunsOutWhenTheClockIsAdvancedPastIt() {
    try (EmbeddedBelfry node = EmbeddedBelfry.builder().manualClock().start()) {
      schedule(node, "order-42", Duration.ZERO);
      assertThat(receive(node, Duration.ZERO)).containsExactly("order-42");

      node.advance(Duration.ofSeconds(30));
      assertThat(receive(node, Duration.ofSeconds(10))).containsExactly("order-42");
    }
  }

  @Test
  void aManualClockGoesNeitherBackNorBeyondItsEnd() {
    ManualClock clock = new ManualClock(Instant.EPOCH);

    assertThatThrownBy(() -> clock.advance(Duration.ofNanos(-1))).hasMessageContaining("negative");
    assertThatThrownBy(() -> clock.advance(Duration.ofSeconds(Long.MAX_VALUE)))
        .hasMessageContaining("2199");
    assertThatThrownBy(() -> new ManualClock(Instant.MAX)).hasMessageContaining("1970 to 2199");
    assertThat(clock.wallNanos()).isZero();
  }

  @Test
  void jobsOutliveTheNodeInAGivenDirectoryAndOtherNodesDoNotSeeThem() {
    try (EmbeddedBelfry node = EmbeddedBelfry.start(directory);
        EmbeddedBelfry other = EmbeddedBelfry.start()) {
      schedule(node, "order-42", Duration.ZERO);

      assertThat(receive(other, Duration.ZERO)).isEmpty();
      assertThatThrownBy(() -> EmbeddedBelfry.start(directory))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("is locked");
      assertThatThrownBy(() -> node.advance(Duration.ofSeconds(1)))
          .hasMessageContaining("manualClock()");
    }
    try (EmbeddedBelfry node = EmbeddedBelfry.start(directory)) {
      assertThat(receive(node, Duration.ZERO)).containsExactly("order-42");
    }
  }

  @Test
  void aTakenPortIsNamedAndLeavesTheDirectoryFree() throws IOException {
    EmbeddedBelfry.Builder builder = EmbeddedBelfry.builder().directory(directory);
    int port;
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = taken.getLocalPort();
      assertThatThrownBy(builder.port(port)::start)
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("127.0.0.1:" + port, "in use");
    }
    try (EmbeddedBelfry node = builder.start()) {
      assertThat(node.address()).isEqualTo("127.0.0.1:" + port);
    }
  }

  private ScheduleResponse schedule(EmbeddedBelfry node, String id, Duration delay) {
    return stub(node)
        .schedule(
            ScheduleRequest.newBuilder()
                .setQueue("orders")
                .setId(id)
                .setDelay(Durations.fromMillis(delay.toMillis()))
                .build());
  }

  private List<String> receive(EmbeddedBelfry node, Duration wait) {
    ReceiveRequest request =
        ReceiveRequest.newBuilder()
            .setQueue("orders")
            .setWait(Durations.fromMillis(wait.toMillis()))
            .build();
    List<Delivery> deliveries = stub(node).receive(request).getDeliveriesList();
    return deliveries.stream().map(delivery -> delivery.getJob().getId()).toList();
  }

  private SchedulerGrpc.SchedulerBlockingStub stub(EmbeddedBelfry node) {
    ManagedChannel channel =
        Grpc.newChannelBuilder(node.address(), InsecureChannelCredentials.create()).build();
    channels.add(channel);
    return SchedulerGrpc.newBlockingStub(channel).withDeadlineAfter(60, SECONDS);
  }
}
