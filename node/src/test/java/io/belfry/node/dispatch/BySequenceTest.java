package io.belfry.node.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BySequenceTest {
  private static final class Timer extends BySequence.Keyed<Timer> {
    Timer(long sequence) {
      super(sequence);
    }

    @Override
    void ring() {}
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 3, 4_096, 1L << 40})
  void agreesWithAMapAsItGrowsAndEmpties(long stride) {
    Random random = new Random(stride);
    BySequence<Timer> table = new BySequence<>();
    Map<Long, Timer> model = new HashMap<>();
    for (int percentAdded : new int[] {90, 1, 50, 0}) {
      for (int step = 0; step < 10_000; step++) {
        long sequence = stride * random.nextInt(1_000);
        Timer held = model.get(sequence);
        assertThat(table.get(sequence)).isSameAs(held);
        if (random.nextInt(100) < percentAdded) {
          if (held == null) {
            table.add(model.computeIfAbsent(sequence, Timer::new));
          }
        } else if (held != null) {
          table.remove(model.remove(sequence));
        }
      }
      assertThat(table.size()).isEqualTo(model.size());
      assertThat(table.values()).containsExactlyInAnyOrderElementsOf(model.values());
      assertThat(table.bucketCount()).isBetween(model.size(), 16 * (model.size() + 1));
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 3, 64, 256, 3 * 1_024, 4_096, 1L << 40})
  void noStrideCrowdsABucket(long stride) {
    BySequence<Timer> table = new BySequence<>();
    for (int i = 0; i < 4_096; i++) {
      table.add(new Timer(i * stride));
    }

    for (Timer first : table.values()) {
      assertThat(Stream.iterate(first, Objects::nonNull, timer -> timer.nextInBucket).count())
          .isLessThan(16);
    }
  }
}
