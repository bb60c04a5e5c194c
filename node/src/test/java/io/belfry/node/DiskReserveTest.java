package io.belfry.node;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DiskReserveTest {
  private long freeBytes;
  private long nowNanos;

  @Test
  void itFollowsTheDiskBothWaysButLooksOnlyOnceAnInterval() {
    freeBytes = 99;
    DiskReserve low = new DiskReserve(100, () -> freeBytes, () -> nowNanos);
    assertThat(low.getAsBoolean()).isTrue();

    freeBytes = 100;
    nowNanos += DiskReserve.CHECK_INTERVAL.toNanos() - 1;
    assertThat(low.getAsBoolean()).isTrue();
    nowNanos += 1;
    assertThat(low.getAsBoolean()).isFalse();

    freeBytes = 0;
    nowNanos += DiskReserve.CHECK_INTERVAL.toNanos();
    assertThat(low.getAsBoolean()).isTrue();
  }
}
