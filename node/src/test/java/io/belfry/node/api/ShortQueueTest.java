package io.belfry.node.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.codahale.metrics.MetricRegistry;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** New jobs have the whole limit in a burst, and a small part of it in a flood. */
class ShortQueueTest {
  private static final int KIB = 1 << 10;

  private long nowNanos = -5;
  private final Admission admission =
      new Admission(new Api.Budget(100, 2, 32 << 20), () -> nowNanos, new MetricRegistry());

  @Test
  void aFloodKeepsToAnEighthUntilASecondPassesWithoutARefusal() {
    assertThat(callsThatFit(64 * KIB)).isEqualTo(512);
    for (int i = 0; i < 3; i++) {
      nowNanos += 999_999_999;
      assertThat(callsThatFit(64 * KIB)).isEqualTo(64);
    }
    nowNanos += 1_000_000_000;
    assertThat(callsThatFit(64 * KIB)).isEqualTo(512);
  }

  @Test
  void theShortQueuesOwnRefusalsKeepItShortForOnlyThirtySeconds() {
    assertThat(callsThatFit(64 * KIB)).isEqualTo(512);
    for (int i = 1; i < 60; i++) {
      nowNanos += 500_000_000;
      assertThat(callsThatFit(64 * KIB)).isEqualTo(64);
    }
    nowNanos += 500_000_000;
    assertThat(callsThatFit(64 * KIB)).isEqualTo(512);
  }

  @Test
  void aFewLargeCallsDoNotShutOutSmallOnesInAFlood() {
    assertThat(callsThatFit(8192 * KIB)).isEqualTo(4);
    assertThat(callsThatFit(8192 * KIB)).isEqualTo(4);

    reserve(8192 * KIB, true);
    assertThat(callsThatFit(64 * KIB)).isEqualTo(62);
  }

  @Test
  void otherCallsPassAFullShortQueue() {
    assertThat(callsThatFit(64 * KIB)).isEqualTo(512);
    for (int i = 0; i < 64; i++) {
      reserve(64 * KIB, true);
    }

    assertThatThrownBy(() -> reserve(64 * KIB, true)).hasMessageContaining("during a flood");
    assertThat(reserve(1024 * KIB, false)).isNotNull();
  }

  private int callsThatFit(int bytes) {
    List<Admission.Room> rooms = new ArrayList<>();
    assertThatThrownBy(
            () -> {
              while (rooms.size() < 10_000) {
                rooms.add(reserve(bytes, true));
              }
            })
        .isInstanceOf(Failure.class);
    rooms.forEach(Admission.Room::release);
    return rooms.size();
  }

  private Admission.Room reserve(int bytes, boolean bringsJobs) {
    return admission.reserve(bytes - Admission.CALL_OVERHEAD_BYTES, bringsJobs);
  }
}
