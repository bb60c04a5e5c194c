package io.belfry.node.wheel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimingWheelTest {
  private static final class Alarm extends TimingWheel.Timer {
    long atMs;
  }

  @Test
  void behavesLikeASortedList() {
    long fired = 0;
    for (long seed = 0; seed < 300; seed++) {
      try {
        fired += new Scenario(seed).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
    assertThat(fired).isGreaterThan(10_000);
  }

  @Test
  void peekShowsATimerOfTheNextSlotAndLeavesItSet() {
    var wheel = new TimingWheel<Alarm>(0);
    assertThat(wheel.peek()).isEmpty();
    Alarm far = new Alarm();
    Alarm near = new Alarm();
    wheel.set(far, 5_000);
    wheel.set(near, 2);

    assertThat(wheel.peek()).containsSame(near);
    assertThat(near.isSet()).isTrue();
    wheel.advance(2, alarm -> {});
    assertThat(wheel.peek()).containsSame(far);
  }

  @Test
  void followingNextWakeReachesTheFarthestDeadlineInOneStepPerLevel() {
    var wheel = new TimingWheel<Alarm>(Long.MIN_VALUE);
    wheel.set(new Alarm(), Long.MAX_VALUE);
    List<Long> firedAt = new ArrayList<>();
    for (int level = 0; level < 11; level++) {
      wheel.advance(wheel.nextWakeMs(), alarm -> firedAt.add(wheel.nowMs()));
    }
    assertThat(firedAt).containsExactly(Long.MAX_VALUE);
  }

  @Test
  void timersOutliveACallbackThatThrows() {
    var wheel = new TimingWheel<Alarm>(0);
    Alarm second = new Alarm();
    wheel.set(new Alarm(), 1);
    wheel.set(second, 2);
    assertThatIllegalStateException()
        .isThrownBy(() -> wheel.advance(5, alarm -> wheel.advance(6, inner -> {})));
    List<Alarm> fired = new ArrayList<>();
    wheel.advance(5, fired::add);
    assertThat(fired).containsExactly(second);
  }

  /** Random steps, made both on a wheel and on a list kept in deadline order. */
  private static final class Scenario {
    private final Random random;
    private final List<Alarm> alarms = Stream.generate(Alarm::new).limit(40).toList();
    private final List<Alarm> waiting = new ArrayList<>();
    private final List<Alarm> due = new ArrayList<>();
    private final TimingWheel<Alarm> wheel;
    private long timeMs;
    private int fired;

    Scenario(long seed) {
      random = new Random(seed);
      long[] starts = {0, -70, 1_800_000_000_000L, Long.MIN_VALUE, Long.MAX_VALUE - 100_000};
      timeMs = starts[random.nextInt(starts.length)];
      wheel = new TimingWheel<>(timeMs);
    }

    int run() {
      for (int step = 0; step < 400; step++) {
        if (random.nextInt(4) == 0) {
          advance(step > 350 ? anyTime() : near(14));
        } else {
          setOrClear();
        }
      }
      return fired;
    }

    private void advance(long nowMs) {
      timeMs = Math.max(timeMs, nowMs);
      waiting.stream().filter(alarm -> alarm.atMs <= nowMs).forEach(due::add);
      waiting.removeAll(due);
      wheel.advance(
          nowMs,
          alarm -> {
            assertSame(due.remove(0), alarm);
            fired++;
            check(alarm);
            if (random.nextInt(3) == 0) {
              setOrClear();
            }
          });
      assertEquals(List.of(), due);
      if (waiting.stream().allMatch(alarm -> alarm.atMs > nowMs) && nowMs < Long.MAX_VALUE) {
        assertTrue(wheel.nextWakeMs() > nowMs, "an owner that sleeps until then would spin");
      }
    }

    private void setOrClear() {
      Alarm alarm = alarms.get(random.nextInt(alarms.size()));
      waiting.remove(alarm);
      due.remove(alarm);
      if (random.nextInt(5) == 0) {
        wheel.clear(alarm);
      } else {
        alarm.atMs = random.nextInt(8) == 0 ? anyTime() : near(20);
        wheel.set(alarm, alarm.atMs);
        waiting.add(alarm);
        waiting.sort(Comparator.comparingLong(each -> each.atMs));
      }
      check(alarm);
    }

    private void check(Alarm alarm) {
      assertEquals(waiting.contains(alarm) || due.contains(alarm), alarm.isSet());
      assertEquals(waiting.size() + due.size(), wheel.size());
      assertEquals(timeMs, wheel.nowMs());
      long wakeMs = wheel.nextWakeMs();
      assertTrue(Stream.concat(waiting.stream(), due.stream()).allMatch(a -> a.atMs >= wakeMs));
      assertTrue(wheel.size() > 0 || wakeMs == Long.MAX_VALUE);
    }

    private long near(int bits) {
      long distance = random.nextLong(1L << random.nextInt(bits));
      return random.nextInt(5) == 0 ? timeMs - distance : timeMs + distance;
    }

    private long anyTime() {
      return switch (random.nextInt(6)) {
        case 0 -> Long.MIN_VALUE;
        case 1 -> Long.MAX_VALUE;
        case 2 -> random.nextLong();
        default -> near(63);
      };
    }
  }
}
