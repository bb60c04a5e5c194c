package io.belfry.node.raft;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LingerTest {
  private static final long NOW = -7_000_000_000L;

  private final Linger linger = new Linger(NOW);

  @Test
  void nothingWaitsUnlessALeaseIsStillToCome() {
    commitsTake(1_000_000);
    assertThat(linger.remainingNanos(0, false, NOW)).isZero();

    linger.expectLeaseAt(NOW + 500_000);
    assertThat(linger.remainingNanos(0, false, NOW)).isEqualTo(500_000 + Linger.SLACK_NANOS);
    assertThat(linger.remainingNanos(0, false, NOW + 500_000 + Linger.SLACK_NANOS)).isZero();
  }

  @Test
  void newJobsWaitBrieflyAndOnlyJustAfterAReservation() {
    commitsTake(60_000_000_000L);
    assertThat(linger.remainingForNewJobsNanos(0, NOW)).isZero();

    linger.reserved(NOW);
    assertThat(linger.remainingForNewJobsNanos(0, NOW)).isEqualTo(Linger.MAX_WAIT_NANOS);
    assertThat(linger.remainingForNewJobsNanos(Linger.MAX_WAIT_NANOS, NOW)).isZero();
    assertThat(linger.remainingForNewJobsNanos(0, NOW + Linger.RESERVING_NANOS - 7)).isEqualTo(7);
    assertThat(linger.remainingForNewJobsNanos(0, NOW + Linger.RESERVING_NANOS)).isZero();
    assertThat(linger.remainingNanos(0, true, NOW)).as("an ack").isZero();
  }

  @Test
  void whereCommitsAreQuickOnlyAVeryNearLeaseIsWaitedFor() {
    commitsTake(250_000);

    linger.expectLeaseAt(NOW + 500_000);
    assertThat(linger.remainingNanos(0, false, NOW)).isZero();
    linger.expectLeaseAt(NOW + 100_000);
    assertThat(linger.remainingNanos(0, false, NOW)).isEqualTo(100_000 + Linger.SLACK_NANOS);
  }

  @Test
  void aLeaseThatIsPutOffAgainAndAgainHoldsNothingBeyondTheLimit() {
    commitsTake(60_000_000_000L);
    long waited = 0;
    long pause;
    do {
      linger.expectLeaseAt(NOW + waited + 100_000);
      pause = linger.remainingNanos(waited, false, NOW + waited);
      waited += pause;
    } while (pause > 0 && waited <= Linger.MAX_WAIT_NANOS);

    assertThat(waited).isBetween(Linger.MAX_WAIT_NANOS / 2, Linger.MAX_WAIT_NANOS);
  }

  @Test
  void anEntryOnItsWayIsWaitedForOnlyAroundALease() {
    commitsTake(60_000_000_000L);
    assertThat(linger.remainingNanos(0, true, NOW)).isZero();
    linger.expectLeaseAt(NOW + 50_000_000);
    assertThat(linger.remainingNanos(0, true, NOW)).isZero();

    linger.expectLeaseAt(NOW - 1_000_000);
    assertThat(linger.remainingNanos(0, true, NOW)).isEqualTo(Linger.MAX_WAIT_NANOS);
    assertThat(linger.remainingNanos(Linger.MAX_WAIT_NANOS + 1, true, NOW)).isZero();
    assertThat(linger.remainingNanos(0, false, NOW)).isZero();
  }

  private void commitsTake(long nanos) {
    for (int i = 0; i < 200; i++) {
      linger.committed(nanos);
    }
  }
}
