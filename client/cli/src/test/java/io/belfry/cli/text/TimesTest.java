package io.belfry.cli.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.belfry.cli.Mutations;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
  private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2027-03-01 09:00                      | 2027-03-01T08:00:00Z
          2027-03-01                            | 2027-02-28T23:00:00Z
          2027/7/1 9:00:05                      | 2027-07-01T07:00:05Z
          2027-03-01t09:00:00,25z               | 2027-03-01T09:00:00.250Z
          2027-03-01 09:00:00+08                | 2027-03-01T01:00:00Z
          2027-03-01 09:00:00 -0530             | 2027-03-01T14:30:00Z
          2027-03-01 09:00 UTC                  | 2027-03-01T09:00:00Z
          2027-03-01T09:00+08:00[Asia/Shanghai] | 2027-03-01T01:00:00Z
          2027-10-31T02:30+01:00                | 2027-10-31T01:30:00Z
          25.03.2027 09:00                      | 2027-03-25T08:00:00Z
          3/25/2027 12:15 AM                    | 2027-03-24T23:15:00Z
          1 Mar 2027 9:00 pm                    | 2027-03-01T20:00:00Z
          March 1, 2027                         | 2027-02-28T23:00:00Z
          1803891600                            | 2027-03-01T09:00:00Z
          1803891600.0001                       | 2027-03-01T09:00:00.001Z
          1803891600123                         | 2027-03-01T09:00:00.123Z
          """)
  void reads(String text, Instant expected) {
    assertThat(Times.parse(text, BERLIN)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2027-03-28 02:30 | does not exist in Europe/Berlin
          2027-10-31 02:30 | 2027-10-31T02:30+02:00 for the first
          01/02/2027       | ambiguous
          27-03-01         | four-digit year
          2027-02-29       | not a real time
          2027-03-01 24:00 | not a real time
          2027-03-01 13:00 PM  | not a time
          2027-03-01 09:00 CST | not a time
          20270301         | neither epoch seconds
          202703010900     | neither epoch seconds
          46447.375        | neither epoch seconds
          1.80389E+12      | lost digits
          tomorrow         | not a time
          """)
  void refuses(String text, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Times.parse(text, BERLIN))
        .withMessageContaining(cause);
  }

  @Test
  void zonesAreNamesInAnyCaseButNotAbbreviations() {
    assertThat(Times.parseZone("europe/berlin")).isEqualTo(BERLIN);
    assertThatIllegalArgumentException().isThrownBy(() -> Times.parseZone("CST"));
    assertThatIllegalArgumentException().isThrownBy(() -> Times.forCron(ZoneOffset.ofHours(8)));
  }

  @Test
  void anyTextGivesATimeOrAClearError() {
    Random random = new Random(1);
    int accepted = 0;
    for (int i = 0; i < 10_000; i++) {
      String text =
          Mutations.of(
              random,
              "2027-03-28T01:30:00.5+01:00",
              "25/3/2027 2:30 PM",
              "1 May 2027",
              "1803891600");
      try {
        Times.parse(text, BERLIN);
        accepted++;
      } catch (IllegalArgumentException e) {
        assertThat(e.getMessage()).as("seed 1, case %d", i).startsWith(SafeText.quote(text));
      }
    }
    assertThat(accepted).isBetween(2_000, 8_000);
  }

  @Test
  void readsBackWhatItPrints() {
    Random random = new Random(2);
    for (int i = 0; i < 2_000; i++) {
      Instant time = Instant.ofEpochSecond(random.nextLong(5_000_000_000L));
      assertThat(Times.parse(Times.format(time, BERLIN), null)).isEqualTo(time);
    }
  }
}
