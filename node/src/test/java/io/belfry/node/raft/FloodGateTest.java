package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;

class FloodGateTest {
  private static final int OFFERED_PER_MS = 200;
  private static final int OFFERED_PER_SECOND = OFFERED_PER_MS * 1_000;

  private final FloodGate gate = new FloodGate();
  private long nowNanos = -7_000_000_000L;

  @Test
  void aFloodLeadsBusyConsumersByTwoFifths() {
    passedPerSecond(10, 50, true);

    assertThat(passedPerSecond(5, 50, true)).isCloseTo(70_000, withinPercentage(2));
  }

  @Test
  void slowConsumersSetNoPace() {
    assertThat(passedPerSecond(10, 9, true)).isEqualTo(OFFERED_PER_SECOND);
  }

  @Test
  void workThatLeavesNoQueueIsNotPaced() {
    assertThat(passedPerSecond(10, 50, false)).isEqualTo(OFFERED_PER_SECOND);
  }

  @Test
  void thePaceOutlastsTheQueueByTwoSeconds() {
    passedPerSecond(10, 50, true);

    assertThat(passedPerSecond(2, 50, false)).isCloseTo(70_000, withinPercentage(2));
    passedPerSecond(1, 50, false);
    assertThat(passedPerSecond(1, 50, false)).isEqualTo(OFFERED_PER_SECOND);
  }

  @Test
  void aFloodHasTheLogAgainWhenConsumersStop() {
    passedPerSecond(10, 50, true);
    passedPerSecond(4, 0, true);

    assertThat(passedPerSecond(1, 0, true)).isEqualTo(OFFERED_PER_SECOND);
  }

  private int passedPerSecond(int seconds, int leasedPerMs, boolean flooded) {
    int passed = 0;
    for (int ms = 0; ms < seconds * 1_000; ms++) {
      nowNanos += 1_000_000;
      gate.advance(nowNanos, flooded, /* anyHoldable= */ true);
      gate.leased(leasedPerMs, false);
      if (gate.isOpen()) {
        gate.scheduled(OFFERED_PER_MS);
        passed += OFFERED_PER_MS;
      }
    }
    return passed / seconds;
  }
}
