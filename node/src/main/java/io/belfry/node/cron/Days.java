package io.belfry.node.cron;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The two day fields of an expression. Which days they match depends only on a month's length and
 * on the weekday of its first day, so all 28 cases are worked out once. Immutable.
 */
final class Days {
  private static final int SHORTEST_MONTH = 28;
  private static final int SUNDAY = 0;
  private static final int SATURDAY = 6;

  private record MonthShape(int length, int firstWeekday) {
    int weekdayOf(int day) {
      return (firstWeekday + day - 1) % 7;
    }

    /** The nearest of Monday to Friday in this month, or 0 if the month has no such day. */
    int workdayNearest(int day) {
      if (day < 1 || day > length) {
        return 0;
      }
      return switch (weekdayOf(day)) {
        case SATURDAY -> day == 1 ? 3 : day - 1;
        case SUNDAY -> day == length ? day - 2 : day + 1;
        default -> day;
      };
    }
  }

  private interface Rule {
    boolean matches(MonthShape month, int day);
  }

  private final long[][] matches = new long[4][7];

  Days(String dayField, String weekdayField, Dialect dialect) {
    List<Rule> days = new ArrayList<>();
    for (String item : items(dayField, dialect)) {
      days.add(dayRule(item, dialect));
    }
    List<Rule> weekdays = new ArrayList<>();
    for (String item : items(weekdayField, dialect)) {
      weekdays.add(weekdayRule(item, dialect));
    }
    // As in crontab, a field that starts with a star does not count as restricted, even "*/2".
    boolean either =
        dialect == Dialect.CRONTAB && !dayField.startsWith("*") && !weekdayField.startsWith("*");
    for (int length = SHORTEST_MONTH; length <= 31; length++) {
      for (int firstWeekday = 0; firstWeekday < 7; firstWeekday++) {
        var month = new MonthShape(length, firstWeekday);
        long byDay = matching(days, month);
        long byWeekday = matching(weekdays, month);
        matches[length - SHORTEST_MONTH][firstWeekday] =
            either ? byDay | byWeekday : byDay & byWeekday;
      }
    }
  }

  /** Returns the matching days of the month that begins on {@code first}: bit 1 is that day. */
  long inMonthOf(LocalDate first) {
    return matches[first.lengthOfMonth() - SHORTEST_MONTH][first.getDayOfWeek().getValue() % 7];
  }

  private static long matching(List<Rule> rules, MonthShape month) {
    long days = 0;
    for (Rule rule : rules) {
      for (int day = 1; day <= month.length(); day++) {
        days |= rule.matches(month, day) ? 1L << day : 0;
      }
    }
    return days;
  }

  private static String[] items(String field, Dialect dialect) {
    if (field.equals("?")) {
      requireSeconds(field, dialect);
      return new String[] {"*"};
    }
    return field.split(",", -1);
  }

  private static Rule dayRule(String item, Dialect dialect) {
    boolean workday = item.endsWith("W");
    String base = workday ? item.substring(0, item.length() - 1) : item;
    if (base.equals("L") || base.startsWith("L-")) {
      requireSeconds(item, dialect);
      int back = base.equals("L") ? 0 : Field.number("offset after L", base.substring(2), 0, 30);
      return workday
          ? (month, day) -> day == month.workdayNearest(month.length() - back)
          : (month, day) -> day == month.length() - back;
    }
    if (workday) {
      requireSeconds(item, dialect);
      int near = Field.DAY.value(base, dialect);
      return (month, day) -> day == month.workdayNearest(near);
    }
    BitSet values = Field.DAY.parse(item, dialect);
    return (month, day) -> values.get(day);
  }

  private static Rule weekdayRule(String item, Dialect dialect) {
    int hash = item.indexOf('#');
    if (hash >= 0) {
      requireSeconds(item, dialect);
      int weekday = Field.WEEKDAY.value(item.substring(0, hash), dialect) % 7;
      int week = Field.number("week after #", item.substring(hash + 1), 1, 5);
      return (month, day) -> month.weekdayOf(day) == weekday && (day + 6) / 7 == week;
    }
    if (item.equals("L")) {
      throw new IllegalArgumentException(
          "weekday L needs a day: write FRIL for the month's last Friday, or SAT for Saturdays");
    }
    if (item.endsWith("L")) {
      requireSeconds(item, dialect);
      int weekday = Field.WEEKDAY.value(item.substring(0, item.length() - 1), dialect) % 7;
      return (month, day) -> month.weekdayOf(day) == weekday && day + 7 > month.length();
    }
    BitSet values = Field.WEEKDAY.parse(item, dialect);
    return (month, day) -> values.get(month.weekdayOf(day));
  }

  private static void requireSeconds(String item, Dialect dialect) {
    if (dialect == Dialect.CRONTAB) {
      throw new IllegalArgumentException(
          "\"" + item + "\" is not crontab syntax; L, W, # and ? need six fields, seconds first");
    }
  }
}
