package io.belfry.node.raft;

import static io.belfry.node.raft.TestCluster.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WatcherTest {
  private final AtomicLong nanos = new AtomicLong();
  private final List<Long> rounds = new CopyOnWriteArrayList<>();
  private Watcher watcher;

  @AfterEach
  void stop() {
    watcher.stop();
  }

  @Test
  void itRestsTwoSecondsAfterItWasLastStirred() {
    startAtRest(Duration.ofHours(1));
    assertThat(watcher.isResting()).isTrue();

    watcher.stir();
    nanos.addAndGet(SECONDS.toNanos(2) - 1);
    assertThat(watcher.isResting()).isFalse();
    nanos.incrementAndGet();
    assertThat(watcher.isResting()).isTrue();
  }

  @Test
  void aStirCutsARestingPauseShort() {
    startAtRest(Duration.ofHours(1));
    await().during(Duration.ofMillis(300)).until(() -> rounds.size() == 1);

    watcher.stir();
    await().untilAsserted(() -> assertThat(rounds).hasSizeGreaterThan(3));
  }

  @Test
  void roundsGoOnAtRestAndOneThatWasBroughtForwardDoesNotComeTwice() {
    startAtRest(Duration.ofMillis(250));
    await().until(() -> rounds.size() >= 2);

    watcher.stir();
    await().until(() -> rounds.size() >= 10);
    assertThat(rounds.get(9) - rounds.get(3)).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(600));
  }

  @Test
  void aStopLetsAWaitingTaskRunButNoLaterOne() {
    List<String> done = new CopyOnWriteArrayList<>();
    startAtRest(Duration.ofHours(1));
    watcher.soon(() -> done.add("before"));
    watcher.stop();
    watcher.soon(() -> done.add("after"));

    assertThat(done).containsExactly("before");
  }

  private void startAtRest(Duration pause) {
    watcher = new Watcher(() -> rounds.add(System.nanoTime()), pause, nanos::get);
    nanos.set(SECONDS.toNanos(2));
    watcher.start();
  }
}
