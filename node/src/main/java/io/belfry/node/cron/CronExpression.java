package io.belfry.node.cron;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.BitSet;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The local times that a cron expression matches, with no regard to zones. Immutable. */
final class CronExpression {
  private static final int MAX_LENGTH = 1024;
  private static final int LAST_YEAR = 9999;

  /** Every kind of year, by its length and its first weekday, comes round within 40 years. */
  private static final int CALENDAR_CYCLE_YEARS = 40;

  private final BitSet seconds;
  private final BitSet minutes;
  private final BitSet hours;
  private final Days days;
  private final BitSet months;
  private final @Nullable BitSet years;
  private final boolean fixedTimes;

  private CronExpression(String[] fields) {
    Dialect dialect = Dialect.of(fields);
    int minute = dialect == Dialect.CRONTAB ? 0 : 1;
    String second = minute == 0 ? "0" : fields[0];
    seconds = Field.SECOND.parse(second, dialect);
    minutes = Field.MINUTE.parse(fields[minute], dialect);
    hours = Field.HOUR.parse(fields[minute + 1], dialect);
    days = new Days(fields[minute + 2], fields[minute + 4], dialect);
    months = Field.MONTH.parse(fields[minute + 3], dialect);
    years =
        dialect == Dialect.QUARTZ && !fields[6].equals("*")
            ? Field.YEAR.parse(fields[6], dialect)
            : null;
    fixedTimes =
        (second + fields[minute] + fields[minute + 1]).chars().allMatch(c -> "*-/".indexOf(c) < 0);
  }

  static CronExpression parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException(
          "cron expression is " + text.length() + " characters; the limit is " + MAX_LENGTH);
    }
    String trimmed = text.strip();
    for (int c : trimmed.codePoints().toArray()) {
      if (c != '\t' && (c < ' ' || c > '~')) {
        throw new IllegalArgumentException(
            String.format("cron expression has the character U+%04X, which no field takes", c));
      }
    }
    try {
      String expanded = expandMacro(trimmed.toUpperCase(Locale.ROOT));
      var expression = new CronExpression(expanded.split("[ \t]+", -1));
      if (expression.firstFrom(LocalDate.EPOCH.atStartOfDay()).isEmpty()) {
        throw new IllegalArgumentException("it never fires, because no date matches it");
      }
      return expression;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "cron expression \"" + trimmed.replace('\t', ' ') + "\": " + e.getMessage(), e);
    }
  }

  private static String expandMacro(String text) {
    if (!text.startsWith("@")) {
      return text;
    }
    return switch (text) {
      case "@YEARLY", "@ANNUALLY" -> "0 0 1 1 *";
      case "@MONTHLY" -> "0 0 1 * *";
      case "@WEEKLY" -> "0 0 * * SUN";
      case "@DAILY", "@MIDNIGHT" -> "0 0 * * *";
      case "@HOURLY" -> "0 * * * *";
      default ->
          throw new IllegalArgumentException(
              "the names are @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly");
    };
  }

  /** Whether the second, minute and hour are all plain values or lists of them. */
  boolean hasFixedTimes() {
    return fixedTimes;
  }

  /** Returns the first matching time at or after {@code from}, which is a whole second. */
  Optional<LocalDateTime> firstFrom(LocalDateTime from) {
    LocalDate today = from.toLocalDate();
    LocalDate date = firstDateFrom(today);
    if (today.equals(date)) {
      LocalTime time = firstTimeFrom(from.toLocalTime());
      if (time != null) {
        return Optional.of(today.atTime(time));
      }
      date = firstDateFrom(today.plusDays(1));
    }
    return Optional.ofNullable(date)
        .map(day -> day.atTime(hours.nextSetBit(0), minutes.nextSetBit(0), seconds.nextSetBit(0)));
  }

  private @Nullable LocalTime firstTimeFrom(LocalTime from) {
    for (int h = hours.nextSetBit(from.getHour()); h >= 0; h = hours.nextSetBit(h + 1)) {
      boolean sameHour = h == from.getHour();
      int firstMinute = minutes.nextSetBit(sameHour ? from.getMinute() : 0);
      for (int m = firstMinute; m >= 0; m = minutes.nextSetBit(m + 1)) {
        int s = seconds.nextSetBit(sameHour && m == from.getMinute() ? from.getSecond() : 0);
        if (s >= 0) {
          return LocalTime.of(h, m, s);
        }
      }
    }
    return null;
  }

  private @Nullable LocalDate firstDateFrom(LocalDate from) {
    int lastYear =
        years != null
            ? years.length() - 1
            : Math.min(LAST_YEAR, from.getYear() + CALENDAR_CYCLE_YEARS);
    for (int year = from.getYear(); year <= lastYear; year++) {
      if (years != null && !years.get(year)) {
        continue;
      }
      boolean sameYear = year == from.getYear();
      int firstMonth = months.nextSetBit(sameYear ? from.getMonthValue() : 1);
      for (int month = firstMonth; month >= 0; month = months.nextSetBit(month + 1)) {
        LocalDate first = LocalDate.of(year, month, 1);
        int firstDay = sameYear && month == from.getMonthValue() ? from.getDayOfMonth() : 1;
        long matches = days.inMonthOf(first) & (-1L << firstDay);
        if (matches != 0) {
          return first.withDayOfMonth(Long.numberOfTrailingZeros(matches));
        }
      }
    }
    return null;
  }
}
