package io.belfry.cli.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.belfry.cli.Mutations;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          90s                    | PT90S
          1h30m                  | PT90M
          1H30M                  | PT90M
          2 days                 | P2D
          1 Hour, and 30 minutes | PT90M
          1.5h                   | PT90M
          PT15M                  | PT15M
          P1W2DT0,5S             | P9DT0.5S
          100 years              | P36500D
          1y 6min                | P365DT6M
          2 days 6m              | P2DT6M
          P1YT6M                 | P365DT6M
          0.0001s                | PT0.001S
          0                      | PT0S
          -5m                    | PT-5M
          ３０ｓ                  | PT30S
          """)
  void reads(String text, Duration expected) {
    assertThat(Durations.parse(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          90      | without a unit
          1h30    | without a unit
          1,5h    | without a unit
          1 500ms | without a unit
          3M      | minutes or months
          1Y6M    | minutes or months
          1 year and 6m | minutes or months
          2m15d   | minutes or months
          P1M     | months
          1 month | months
          ''      | not a duration
          P       | not a duration
          1:30    | without a unit
          soon    | not a duration
          99999999999999999999d | 1,000 years
          """)
  void refuses(String text, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse(text))
        .withMessageContaining(cause);
  }

  @Test
  void anyTextGivesADurationThatPrintsBackOrAClearError() {
    Random random = new Random(1);
    int accepted = 0;
    for (int i = 0; i < 10_000; i++) {
      String text = Mutations.of(random, "1h30m", "2 days and 5 ms", "P1DT1.5S", "-0.25w");
      Duration duration;
      try {
        duration = Durations.parse(text);
      } catch (IllegalArgumentException e) {
        assertThat(e.getMessage()).as("seed 1, case %d", i).startsWith(SafeText.quote(text));
        continue;
      }
      assertThat(Durations.parse(Durations.format(duration))).as(text).isEqualTo(duration);
      accepted++;
    }
    assertThat(accepted).isBetween(2_000, 8_000);
  }
}
