package io.belfry.node.clock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClockGuardTest {
  private static final Duration MAX_SKEW = Duration.ofMillis(500);
  private static final long YEAR_MS = 365L * 24 * 3_600_000;

  private final FakeTime time = new FakeTime();
  private final ClockGuard guard = new ClockGuard(time, 2, MAX_SKEW);

  /** True time passes by hand, and this node's wall clock is off by a settable error. */
  private static final class FakeTime implements TimeSource {
    long trueMs = 1_800_000_000_000L;
    long errorMs;
    long pauseOnNextReadingMs;

    @Override
    public long wallNanos() {
      long wallNanos = MILLISECONDS.toNanos(trueMs + errorMs);
      trueMs += pauseOnNextReadingMs;
      pauseOnNextReadingMs = 0;
      return wallNanos;
    }

    @Override
    public long monotonicNanos() {
      return MILLISECONDS.toNanos(trueMs - 1_800_000_777_000L);
    }
  }

  private void exchange(ClockGuard asker, String member, long errorMs, long outMs, long backMs) {
    long askedNanos = time.monotonicNanos();
    time.trueMs += outMs;
    long answer = MILLISECONDS.toNanos(time.trueMs + errorMs);
    time.trueMs += backMs;
    asker.heard(member, askedNanos, answer);
  }

  private void hear(String member, long errorMs) {
    exchange(guard, member, errorMs, 0, 0);
  }

  @Test
  void onlyTheCurrentVotersVouch() {
    guard.heard("joining", time.monotonicNanos(), time.wallNanos());
    guard.reconfigure(Set.of("b", "c"), 2);
    assertThat(guard.stamp()).isEmpty();

    guard.reconfigure(Set.of("b", "joining"), 2);
    assertThat(guard.stamp()).isPresent();

    guard.reconfigure(Set.of("b", "c", "joining"), 3);
    assertThat(guard.stamp()).isEmpty();
  }

  @Test
  void aLoneMemberTrustsItsClockWhateverItDoes() {
    ClockGuard alone = new ClockGuard(time, 1, MAX_SKEW);
    for (long errorMs : new long[] {0, 0, 100 * YEAR_MS, -YEAR_MS}) {
      time.errorMs = errorMs;
      assertThat(alone.stamp()).hasValue(time.wallNanos());
      assertThat(alone.problem()).isEmpty();
    }
  }

  @Test
  void trustNeedsAMajority() {
    ClockGuard ofFive = new ClockGuard(time, 3, MAX_SKEW);
    assertThat(ofFive.problem()).get().asString().contains("no other member has confirmed it");
    exchange(ofFive, "b", 0, 1, 1);
    exchange(ofFive, "c", 9_000, 1, 1);
    assertThat(ofFive.stamp()).isEmpty();
    assertThat(ofFive.problem()).get().asString().contains("9000 ms (give or take 1) behind c");

    exchange(ofFive, "d", 0, 1, 1);
    assertThat(ofFive.stamp()).hasValue(time.wallNanos());
  }

  @ParameterizedTest
  @ValueSource(longs = {1, -1})
  void theLimitHoldsOnBothSides(long sign) {
    hear("b", sign * 501);
    assertThat(guard.stamp()).isEmpty();
    assertThat(guard.skewNanos("b")).hasValue(MILLISECONDS.toNanos(-sign * 501));
    hear("b", sign * 500);
    assertThat(guard.stamp()).isPresent();
  }

  @Test
  void aSlowAnswerOrAPauseIsNotTakenForSkew() {
    hear("b", 0);
    exchange(guard, "b", 0, 1, 4_000);
    assertThat(guard.stamp()).isPresent();

    time.pauseOnNextReadingMs = 2_000;
    assertThat(guard.stamp()).isPresent();
  }

  @Test
  void aSlowAnswerAloneProvesNothing() {
    exchange(guard, "b", -2_000, 3_000, 1);
    assertThat(guard.stamp()).isEmpty();
  }

  @Test
  void aSilentMemberStopsVouching() {
    hear("b", 0);
    time.trueMs += 5_001;
    assertThat(guard.stamp()).isEmpty();
  }

  @Test
  void afterAStepOnlyNewAnswersCount() {
    hear("b", 0);
    hear("c", YEAR_MS);
    long askedBeforeNanos = time.monotonicNanos();
    time.trueMs += 1;
    time.errorMs = YEAR_MS;
    assertThat(guard.stamp()).as("c may have been put right since").isEmpty();
    guard.heard("c", askedBeforeNanos, time.wallNanos());
    assertThat(guard.stamp()).isEmpty();

    hear("b", YEAR_MS);
    assertThat(guard.stamp()).hasValue(time.wallNanos());
  }

  @Test
  void manySmallStepsAddUp() {
    hear("b", 0);
    for (int i = 1; i <= 6; i++) {
      time.errorMs += 100;
      assertThat(guard.stamp().isPresent()).as("after %d ms", time.errorMs).isEqualTo(i <= 5);
    }
  }

  static LongStream seeds() {
    return LongStream.range(0, 20);
  }

  /** The members' clocks hold still, while this node's steps and the links' delays vary. */
  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void stampsAreNeverFarFromAMajorityAndAGoodClockIsTrusted(long seed) {
    Random random = new Random(seed);
    long[] errorsMs = {random.nextLong(-400, 400), random.nextLong(-3_000, 3_000)};
    int stamps = 0;
    for (int round = 0; round < 1_000; round++) {
      if (random.nextInt(10) == 0) {
        time.errorMs = random.nextLong(-1_000, 1_000) * (random.nextInt(5) == 0 ? 1_000_000 : 1);
      }
      int member = random.nextInt(2);
      long outMs = random.nextLong(random.nextInt(4) == 0 ? 3_000 : 20);
      long backMs = random.nextLong(random.nextInt(4) == 0 ? 3_000 : 20);
      boolean trustedBefore = guard.stamp().isPresent();
      long skewMs = Math.abs(time.errorMs - errorsMs[member]);
      long otherSkewMs = Math.abs(time.errorMs - errorsMs[1 - member]);
      exchange(guard, "member-" + member, errorsMs[member], outMs, backMs);

      if (trustedBefore || guard.stamp().isPresent()) {
        stamps++;
        assertThat(Math.min(skewMs, otherSkewMs)).isLessThanOrEqualTo(MAX_SKEW.toMillis());
      }
      if (skewMs + Math.max(outMs, backMs) <= MAX_SKEW.toMillis()) {
        assertThat(guard.stamp()).isPresent();
      }
    }
    assertThat(stamps).isBetween(100, 950);
  }
}
