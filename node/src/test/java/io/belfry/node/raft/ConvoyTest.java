package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ConvoyTest {
  private static final long NOW = -7_000_000_000L;

  private final Convoy convoy = new Convoy(NOW);

  @Test
  void nothingWaitsOnAQuietLog() {
    assertThat(convoy.remainingNanos(0, NOW)).isZero();

    convoy.overlapped(NOW);
    assertThat(convoy.remainingNanos(0, NOW + Convoy.BUSY_NANOS - 7)).isEqualTo(7);
    assertThat(convoy.remainingNanos(0, NOW + 2 * Convoy.BUSY_NANOS)).isZero();
  }

  @Test
  void aWaitInVainIsNotRepeated() {
    convoy.overlapped(NOW);
    convoy.missed(NOW + Convoy.MAX_WAIT_NANOS);

    assertThat(convoy.remainingNanos(0, NOW + Convoy.MAX_WAIT_NANOS)).isZero();
  }

  @Test
  void aLogThatStaysBusyHoldsNothingBeyondTheLimit() {
    convoy.overlapped(NOW);

    assertThat(convoy.remainingNanos(0, NOW)).isEqualTo(Convoy.MAX_WAIT_NANOS);
    assertThat(convoy.remainingNanos(Convoy.MAX_WAIT_NANOS - 7, NOW)).isEqualTo(7);
    assertThat(convoy.remainingNanos(Convoy.MAX_WAIT_NANOS + 1, NOW)).isZero();
  }
}
