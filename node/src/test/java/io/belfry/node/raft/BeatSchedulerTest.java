package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Duration;
import java.util.concurrent.Delayed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BeatSchedulerTest {
  private static final long BEAT = 100;

  @Test
  void tasksWithinABeatAreSetForOneTime() {
    BeatScheduler scheduler = new BeatScheduler();
    try {
      scheduler.beatEvery(Duration.ofDays(1_000));
      Delayed sooner = scheduler.schedule(() -> {}, 1, DAYS);
      Delayed later = scheduler.schedule(() -> {}, 999, DAYS);

      assertThat(later.getDelay(MINUTES)).isCloseTo(sooner.getDelay(MINUTES), within(5L));
    } finally {
      scheduler.shutdown();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-700, 0, 700})
  void heartbeatsThatAreTimedFromDifferentAnswersFallOnTheNextBeat(long lastBeat) {
    for (long late : new long[] {0, 1, 60, BEAT - 1}) {
      long now = lastBeat + late;
      assertThat(now + BeatScheduler.waitNanos(BEAT, BEAT, now)).isEqualTo(lastBeat + BEAT);
      assertThat(now + BeatScheduler.waitNanos(1, BEAT, now)).isEqualTo(lastBeat + BEAT);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-5, 0, BEAT + 1, 4 * BEAT})
  void whatIsOverdueOrFurtherOffKeepsItsDelay(long delay) {
    assertThat(BeatScheduler.waitNanos(delay, BEAT, 730)).isEqualTo(delay);
  }

  @Test
  void nothingMovesBeforeTheBeatIsSet() {
    assertThat(BeatScheduler.waitNanos(40, 0, 730)).isEqualTo(40);
  }
}
