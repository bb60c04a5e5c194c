package io.belfry.cli.text;

import static io.belfry.cli.text.SafeText.quote;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.text.Normalizer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write them: {@code 90s}, {@code 1h30m}, {@code 2 days}, {@code PT15M}. */
public final class Durations {
  private static final int MAX_LENGTH = 100;
  private static final long DAY_MS = 86_400_000;
  private static final long YEAR_MS = 365 * DAY_MS;

  private static final Pattern TERM =
      Pattern.compile("(\\d+(?:\\.\\d+)?|\\.\\d+) *([a-z]*)(?:,? +and +|, *| *)");
  private static final Pattern ISO = Pattern.compile("p([\\d.,ymwd]*)(?:t([\\d.,hms]+))?");

  /** An m where months would stand: after years, or before weeks or days. */
  private static final Pattern MONTH_POSITION =
      Pattern.compile("[\\d ]y[a-z, ]*[\\d.]+ *m(?![a-z])|[\\d ]m(?![a-z]).*[\\d ][wd]");

  private record Unit(long ms, List<String> names) {
    Unit(long ms, String... names) {
      this(ms, List.of(names));
    }
  }

  private static final List<Unit> WRITTEN_UNITS =
      List.of(
          new Unit(DAY_MS, "d", "day", "days"),
          new Unit(3_600_000, "h", "hr", "hrs", "hour", "hours"),
          new Unit(60_000, "m", "min", "mins", "minute", "minutes"),
          new Unit(1_000, "s", "sec", "secs", "second", "seconds"),
          new Unit(1, "ms", "msec", "milli", "millis", "millisecond", "milliseconds"));

  private Durations() {}

  /**
   * Reads a duration, rounded up to the millisecond. A day is 24 hours and a year 365 days.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static Duration parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw notADuration(text);
    }
    String plain = Normalizer.normalize(text, Normalizer.Form.NFKC).replace('−', '-').strip();
    boolean negative = plain.startsWith("-");
    String terms = negative || plain.startsWith("+") ? plain.substring(1) : plain;
    if (terms.matches("[\\d. ]+M")) {
      throw minutesOrMonths(text);
    }
    terms = terms.toLowerCase(Locale.ROOT);
    Matcher iso = ISO.matcher(terms);
    if (iso.matches()) {
      String time = iso.group(2) == null ? "" : iso.group(2);
      terms = (iso.group(1).replace("m", "months") + time).replace(',', '.');
    } else if (MONTH_POSITION.matcher(terms).find()) {
      throw minutesOrMonths(text);
    }
    BigDecimal ms = terms.equals("0") ? BigDecimal.ZERO : sumMs(terms, text);
    if (ms.compareTo(BigDecimal.valueOf(1_000 * YEAR_MS)) > 0) {
      throw new IllegalArgumentException(quote(text) + " is more than 1,000 years");
    }
    return Duration.ofMillis(
        (negative ? ms.negate() : ms).setScale(0, RoundingMode.CEILING).longValueExact());
  }

  /** Writes a duration, to the millisecond, in a form that {@link #parse} reads. */
  public static String format(Duration duration) {
    StringBuilder text = new StringBuilder(duration.isNegative() ? "-" : "");
    long leftMs = duration.abs().toMillis();
    if (leftMs == 0) {
      return "0s";
    }
    for (Unit unit : WRITTEN_UNITS) {
      if (leftMs >= unit.ms()) {
        text.append(leftMs / unit.ms()).append(unit.names().get(0));
        leftMs %= unit.ms();
      }
    }
    return text.toString();
  }

  private static BigDecimal sumMs(String terms, String text) {
    BigDecimal sum = BigDecimal.ZERO;
    Matcher term = TERM.matcher(terms);
    int position = 0;
    do {
      if (!term.region(position, terms.length()).lookingAt()) {
        throw notADuration(text);
      }
      BigDecimal unitMs = BigDecimal.valueOf(unitMs(term.group(2), text));
      sum = sum.add(new BigDecimal(term.group(1)).multiply(unitMs));
      position = term.end();
    } while (position < terms.length());
    return sum;
  }

  private static long unitMs(String name, String text) {
    return switch (name) {
      case "" ->
          throw new IllegalArgumentException(
              quote(text) + " has a number without a unit; add ms, s, m, h or d");
      case "mo", "month", "months" ->
          throw new IllegalArgumentException(
              quote(text) + " counts months, which differ in length; write a number of days");
      case "y", "yr", "yrs", "year", "years" -> YEAR_MS;
      case "w", "wk", "wks", "week", "weeks" -> 7 * DAY_MS;
      default ->
          WRITTEN_UNITS.stream()
              .filter(unit -> unit.names().contains(name))
              .findFirst()
              .orElseThrow(() -> notADuration(text))
              .ms();
    };
  }

  private static IllegalArgumentException minutesOrMonths(String text) {
    return new IllegalArgumentException(
        quote(text) + " could be minutes or months; write min for minutes, or a number of days");
  }

  private static IllegalArgumentException notADuration(String text) {
    return new IllegalArgumentException(
        quote(text) + " is not a duration such as 90s, 1h30m, \"2 days\" or PT15M");
  }
}
