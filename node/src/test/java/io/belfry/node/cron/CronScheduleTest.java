package io.belfry.node.cron;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronScheduleTest {
  // 1 January 2027 is a Friday.
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 0 * * 0               | 2027-01-03 2027-01-10
          0 0 * * 7               | 2027-01-03 2027-01-10
          0 0 * * sat-Sun         | 2027-01-02 2027-01-03 2027-01-09
          0 0 * feb Monday        | 2027-02-01 2027-02-08
          0 0 13 * FRI            | 2027-01-08 2027-01-13 2027-01-15
          0 0 30 2 MON            | 2027-02-01 2027-02-08
          0 0 */2 * FRI           | 2027-01-15 2027-01-29
          0 0 * * */2             | 2027-01-02 2027-01-03 2027-01-05
          0 0 0 * * */2           | 2027-01-03 2027-01-04 2027-01-06
          0 0 0 13 * FRI          | 2027-08-13 2028-10-13
          0 0 0 L * ?             | 2027-01-31 2027-02-28
          0 0 0 1,L-1 * *         | 2027-01-30 2027-02-01 2027-02-27
          0 0 0 LW * *            | 2027-01-29 2027-02-26 2027-03-31
          0 0 0 1W 5,8 *          | 2027-05-03 2027-08-02
          0 0 0 31W * *           | 2027-01-29 2027-03-31 2027-05-31
          0 0 0 ? * FRIL          | 2027-01-29 2027-02-26
          0 0 0 * * 1#5           | 2027-03-29 2027-05-31
          0 0 0 ? * SAT-MON       | 2027-01-02 2027-01-03 2027-01-04 2027-01-09
          0 0 0 1 NOV-FEB ? *     | 2027-02-01 2027-11-01 2027-12-01 2028-01-01
          0 0 0 ? 1 MON#1 2030/50 | 2030-01-07 2080-01-01
          0 0 0 29 2 MON          | 2044-02-29 2072-02-29 2112-02-29
          @daily                  | 2027-01-02 2027-01-03
          @Midnight               | 2027-01-02
          @weekly                 | 2027-01-03 2027-01-10
          @monthly                | 2027-02-01
          @yearly                 | 2028-01-01
          @annually               | 2028-01-01
          """)
  void firesOnTheseDays(String expression, String days) {
    CronSchedule schedule = CronSchedule.parse(expression, UTC);
    Instant time = Instant.parse("2027-01-01T00:00:00Z");
    for (String day : days.split(" ", -1)) {
      time = schedule.next(time).orElseThrow();
      assertThat(time).isEqualTo(LocalDate.parse(day).atStartOfDay().toInstant(UTC));
    }
  }

  // Berlin skips 02:00 to 03:00 on 28 March 2027, and has that hour twice on 31 October.
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          30 2 * * *      | 03-28T00:00+01:00 03-28T03:00+02:00 03-29T02:30+02:00
          0,30 2,3 * * *  | 03-28T00:00+01:00 03-28T03:00+02:00 03-28T03:30+02:00
          30 2 * * *      | 10-31T00:00+02:00 10-31T02:30+02:00 11-01T02:30+01:00
          30 2 * * *      | 10-31T02:10+01:00 11-01T02:30+01:00
          30 2-3 * * *    | 10-31T00:00+02:00 10-31T02:30+02:00 10-31T02:30+01:00 10-31T03:30+01:00
          @hourly         | 10-31T01:00+02:00 10-31T02:00+02:00 10-31T02:00+01:00 10-31T03:00+01:00
          0 0/40 2 31 10 ? 2027 | 10-31T02:40+02:00 10-31T02:00+01:00 10-31T02:40+01:00
          """)
  void followsDaylightSaving(String expression, String times) {
    CronSchedule schedule = CronSchedule.parse(expression, ZoneId.of("Europe/Berlin"));
    List<Instant> expected =
        Stream.of(times.split(" ", -1))
            .map(time -> OffsetDateTime.parse("2027-" + time).toInstant())
            .toList();
    for (int i = 1; i < expected.size(); i++) {
      assertThat(schedule.next(expected.get(i - 1))).contains(expected.get(i));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                  | and has 0
          * * * *             | and has 4
          * * * * * * * *     | and has 8
          60 * * * *          | minute "60" is not a number from 0 to 59
          0 24 * * *          | hour "24"
          0 0 0 * *           | day of month "0"
          0 0 * 13 *          | month "13"
          0 0 * * 8           | weekday "8"
          0 0 * * FRY         | not a name such as MON
          */0 * * * *         | minute step "0"
          */90 * * * *        | minute step "90"
          1,,2 * * * *        | minute ""
          0 22-2 * * *        | runs backwards
          0 0 L * *           | need six fields
          0 0 ? * MON         | need six fields
          0 0 9 ? * 2         | such as MON
          0 0 9 ? * MON-5     | such as MON
          0 0 9 ? * 6L        | such as MON
          0 0 9 ? * 6#3       | such as MON
          0 0 9 ? * */2       | such as MON
          0 0 9 * * 2 2030    | such as MON
          0 0 9 ? * L         | FRIL
          0 0 9 ? * MON#6     | week after #
          0 0 30 2 *          | never fires
          0 0 0 1 * MON#2     | never fires
          0 0 0 29 2 ? 2027   | never fires
          0 0 0 1 1 ? 2200    | year "2200"
          @reboot             | @daily
          ０ 0 * * *          | U+FF10
          """)
  void refusesWithTheCause(String expression, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CronSchedule.parse(expression, UTC))
        .withMessageContaining(cause);
  }

  @Test
  void endsAfterItsLastYearAndAtTheEndOfTime() {
    CronSchedule once = CronSchedule.parse("0 0 0 1 1 ? 2030", UTC);
    Instant only = Instant.parse("2030-01-01T00:00:00Z");
    assertThat(once.next(Instant.MIN)).contains(only);
    assertThat(once.next(only.minusNanos(1))).contains(only);
    assertThat(once.next(only)).isEmpty();
    assertThat(CronSchedule.parse("* * * * *", UTC).next(Instant.MAX)).isEmpty();
  }

  @Test
  void agreesWithWatchingTheClockThroughTransitions() {
    List<String> zones =
        List.of("America/Santiago", "Australia/Lord_Howe", "Pacific/Apia", "Antarctica/Troll");
    for (long seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      ZoneId zone = ZoneId.of(zones.get(random.nextInt(zones.size())));
      Instant around = Instant.parse("2010-06-01T00:00:00Z").plusSeconds(random.nextInt(1 << 26));
      ZoneOffsetTransition transition = zone.getRules().nextTransition(around);
      int hour = transition.getDateTimeBefore().minusMinutes(random.nextInt(-60, 61)).getHour();
      int minute = random.nextInt(59);
      boolean range = random.nextBoolean();
      String expression = minute + (range ? "-" : ",") + (minute + 1) + " " + hour + " * * *";
      Predicate<LocalDateTime> matches =
          t -> t.getHour() == hour && (t.getMinute() == minute || t.getMinute() == minute + 1);

      CronSchedule schedule = CronSchedule.parse(expression, zone);
      Instant start = transition.getInstant().minus(Duration.ofHours(4));
      LocalDateTime latest = LocalDateTime.ofInstant(start, zone);
      List<Instant> sinceLastFiring = new ArrayList<>(List.of(start));
      for (int i = 1; i < 8 * 60; i++) {
        Instant now = start.plusSeconds(60L * i);
        LocalDateTime shown = LocalDateTime.ofInstant(now, zone);
        boolean fires = range && matches.test(shown);
        while (latest.isBefore(shown)) {
          latest = latest.plusMinutes(1);
          fires |= matches.test(latest);
        }
        if (fires) {
          assertThat(sinceLastFiring.stream().map(t -> schedule.next(t).orElseThrow()).distinct())
              .as("seed %d", seed)
              .containsExactly(now);
          sinceLastFiring.clear();
        }
        sinceLastFiring.add(now);
      }
      assertThat(schedule.next(sinceLastFiring.get(0)).orElseThrow())
          .as("seed %d", seed)
          .isAfter(sinceLastFiring.get(sinceLastFiring.size() - 1));
    }
  }

  @Test
  void anyTextGivesAScheduleOrAClearError() {
    String[] pieces = "* ? , - / # L W 0 1 5 7 31 2030 99999999999 MON dec @ é \033".split(" ", -1);
    int accepted = 0;
    for (long seed = 0; seed < 10_000; seed++) {
      Random random = new Random(seed * 7919);
      String expression =
          Stream.generate(
                  () ->
                      random.nextInt(3) > 0
                          ? "*"
                          : random
                              .ints(random.nextInt(1, 4), 0, pieces.length)
                              .mapToObj(i -> pieces[i])
                              .collect(Collectors.joining()))
              .limit(random.nextInt(4, 9))
              .collect(Collectors.joining(" "));
      Instant after = Instant.ofEpochSecond(random.nextLong() >> random.nextInt(10, 40));
      try {
        Instant next = CronSchedule.parse(expression, UTC).next(after).orElse(Instant.MAX);
        assertThat(next).as("seed %d", seed).isAfter(after);
        accepted++;
      } catch (IllegalArgumentException e) {
        assertThat(e.getMessage()).as("seed %d", seed).matches("cron expression [ -~]+");
        assertThat(e.getCause() instanceof NumberFormatException).as("seed %d", seed).isFalse();
      }
    }
    assertThat(accepted).isGreaterThan(500);
  }
}
