package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WatcherTest {
  private final AtomicLong nanos = new AtomicLong();
  private final Watcher watcher = new Watcher(nanos::get);
  private final List<Long> roundNanos = new CopyOnWriteArrayList<>();

  @AfterEach
  void stop() {
    watcher.stop();
  }

  @Test
  void itRestsTwoSecondsAfterItWasLastStirred() {
    nanos.set(SECONDS.toNanos(5));
    assertThat(watcher.isResting()).isTrue();

    watcher.stir();
    nanos.set(SECONDS.toNanos(7) - 1);
    assertThat(watcher.isResting()).isFalse();
    nanos.incrementAndGet();
    assertThat(watcher.isResting()).isTrue();
  }

  @Test
  void roundsGoOnAtRestButFurtherApart() {
    nanos.set(SECONDS.toNanos(2));
    watcher.start(() -> roundNanos.add(System.nanoTime()));
    TestCluster.await().until(() -> roundNanos.size() >= 3);

    assertThat(roundNanos.get(2) - roundNanos.get(0)).isGreaterThan(MILLISECONDS.toNanos(599));
  }

  @Test
  void aTaskThatComesAfterTheStopIsDropped() {
    watcher.soon(() -> roundNanos.add(1L));
    watcher.stop();
    watcher.soon(() -> roundNanos.add(2L));

    assertThat(roundNanos).containsExactly(1L);
  }
}
