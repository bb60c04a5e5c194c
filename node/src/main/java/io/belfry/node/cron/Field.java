package io.belfry.node.cron;

import java.time.DayOfWeek;
import java.time.Month;
import java.util.BitSet;

/** The syntax that all fields share: lists of values, ranges and steps. Text is in upper case. */
enum Field {
  SECOND("second", 0, 59),
  MINUTE("minute", 0, 59),
  HOUR("hour", 0, 23),
  DAY("day of month", 1, 31),
  MONTH("month", 1, 12),
  /** Sunday is 0 in the result, whether it was written as 0, 7 or a name. */
  WEEKDAY("weekday", 0, 7),
  YEAR("year", 1970, 2199);

  private final String label;
  private final int min;
  private final int max;

  Field(String label, int min, int max) {
    this.label = label;
    this.min = min;
    this.max = max;
  }

  BitSet parse(String list, Dialect dialect) {
    BitSet values = new BitSet();
    for (String item : list.split(",", -1)) {
      add(item, dialect, values);
    }
    return values;
  }

  /** Adds the values of one item of a list, such as 5, 1-5, 10/5 or 10-30/5. */
  private void add(String item, Dialect dialect, BitSet values) {
    int slash = item.indexOf('/');
    String range = slash < 0 ? item : item.substring(0, slash);
    int step = slash < 0 ? 1 : number(label + " step", item.substring(slash + 1), 1, period());
    int dash = range.indexOf('-');
    int first;
    int last = this == WEEKDAY && dialect == Dialect.QUARTZ ? 6 : max;
    if (range.equals("*")) {
      if (this == WEEKDAY && step > 1 && dialect == Dialect.SPRING_OR_QUARTZ) {
        throw new IllegalArgumentException(
            "weekday "
                + item
                + " starts on Monday in Spring and on Sunday in Quartz; list the"
                + " days by name, such as MON,WED,FRI");
      }
      first = this == WEEKDAY && dialect == Dialect.SPRING ? 1 : min;
    } else if (dash < 0) {
      first = value(range, dialect);
      last = slash < 0 ? first : last;
    } else {
      first = value(range.substring(0, dash), dialect);
      last = value(range.substring(dash + 1), dialect);
      if (first > last) {
        boolean sundayAtAnEnd = this == WEEKDAY && (first == 7 || last == 0);
        if (this == YEAR || !(sundayAtAnEnd || dialect.mayBeQuartz())) {
          throw new IllegalArgumentException(
              label + " range " + range + " runs backwards; write it as a list of two ranges");
        }
        last += period();
      }
    }
    for (int value = first; value <= last; value += step) {
      values.set(min + (value - min) % period());
    }
  }

  /** Reads one number or name. */
  int value(String text, Dialect dialect) {
    if (this == MONTH || this == WEEKDAY) {
      Enum<?>[] names = this == MONTH ? Month.values() : DayOfWeek.values();
      for (Enum<?> name : names) {
        if (name.name().equals(text) || (text.length() == 3 && name.name().startsWith(text))) {
          return name instanceof Month month ? month.getValue() : ((DayOfWeek) name).getValue() % 7;
        }
      }
      if (!isNumber(text)) {
        throw new IllegalArgumentException(
            label + " \"" + text + "\" is not a name such as " + (this == MONTH ? "JAN" : "MON"));
      }
    }
    if (this == WEEKDAY && dialect.mayBeQuartz()) {
      throw new IllegalArgumentException(
          "weekday "
              + text
              + " is ambiguous, because Quartz counts from Sunday = 1 and Spring"
              + " from Monday = 1; write the name, such as MON");
    }
    return number(label, text, min, max);
  }

  static int number(String label, String text, int min, int max) {
    int value = isNumber(text) && text.length() <= 9 ? Integer.parseInt(text) : -1;
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          label + " \"" + text + "\" is not a number from " + min + " to " + max);
    }
    return value;
  }

  private static boolean isNumber(String text) {
    return !text.isEmpty() && text.chars().allMatch(c -> c >= '0' && c <= '9');
  }

  private int period() {
    return this == WEEKDAY ? 7 : max - min + 1;
  }
}
