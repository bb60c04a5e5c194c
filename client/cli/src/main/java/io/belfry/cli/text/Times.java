package io.belfry.cli.text;

import static io.belfry.cli.text.SafeText.quote;
import static java.lang.Integer.parseInt;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.text.Normalizer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.zone.ZoneOffsetTransition;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Points in time and zones as people write them. What could mean two instants is refused with an
 * {@link IllegalArgumentException} whose message says how to settle it.
 */
public final class Times {
  private static final int MAX_LENGTH = 100;
  private static final Set<String> ZONE_NAMES = ZoneId.getAvailableZoneIds();
  private static final Pattern NUMBER = Pattern.compile("-?(\\d+)(\\.\\d+)?(E[+-]?\\d+)?");
  private static final Pattern DATE_TIME =
      Pattern.compile(
          "(?<a>\\d{1,4}|[A-Z]{3,9})[-/. ](?<b>\\d{1,2}|[A-Z]{3,9})(?:[-/. ]|, )(?<c>\\d{1,4})"
              + "(?:(?:T|,? +)(?<hour>\\d{1,2}):(?<minute>\\d\\d)"
              + "(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?(?: ?(?<half>[AP]M))?"
              + "(?: ?(?<offset>Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d)?)(?:\\[[\\w/+:-]+])?)?)?");
  private static final DateTimeFormatter ISO =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ssxxxxx", Locale.ROOT);

  private Times() {}

  /**
   * Reads a date with an optional time and offset, or epoch seconds or milliseconds.
   *
   * @param zone for a time without an offset, which is refused if this is null
   */
  public static Instant parse(String text, @Nullable ZoneId zone) {
    if (text.length() > MAX_LENGTH) {
      throw notATime(text);
    }
    String plain =
        Normalizer.normalize(text, Normalizer.Form.NFKC).strip().toUpperCase(Locale.ROOT);
    Matcher number = NUMBER.matcher(plain);
    if (number.matches()) {
      return epoch(number, text);
    }
    Matcher parts = DATE_TIME.matcher(plain);
    if (!parts.matches()) {
      throw notATime(text);
    }
    try {
      LocalDate date = date(parts.group("a"), parts.group("b"), parts.group("c"), text);
      boolean hasTime = parts.group("hour") != null;
      LocalDateTime local = date.atTime(hasTime ? time(parts, text) : LocalTime.MIDNIGHT);
      String offset = parts.group("offset");
      if (offset != null) {
        return local.atZone(ZoneId.of(offset)).toInstant();
      }
      if (zone == null) {
        throw new IllegalArgumentException(
            quote(text) + " has no offset; name its time zone with --zone, such as --zone UTC");
      }
      return hasTime ? inZone(local, zone, text) : date.atStartOfDay(zone).toInstant();
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(quote(text) + " is not a real time: " + e.getMessage(), e);
    }
  }

  /** Reads an IANA zone name in any case, or an offset. */
  public static ZoneId parseZone(String text) {
    String name = text.strip();
    try {
      return ZoneId.of(name);
    } catch (DateTimeException e) {
      return ZONE_NAMES.stream()
          .filter(name::equalsIgnoreCase)
          .findFirst()
          .map(ZoneId::of)
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      quote(text) + " is not a time zone such as Asia/Shanghai or UTC", e));
    }
  }

  /** Returns the zone for a cron expression: UTC if none is given. A cluster takes no offset. */
  public static ZoneId forCron(@Nullable ZoneId zone) {
    if (zone == null || zone.equals(ZoneOffset.UTC)) {
      return ZoneId.of("UTC");
    }
    if (!ZONE_NAMES.contains(zone.getId())) {
      throw new IllegalArgumentException(
          "time zone " + zone + " is an offset; cron needs a name, such as Asia/Shanghai");
    }
    return zone;
  }

  /** Writes an ISO time with its offset, to the second. */
  public static String format(Instant time, ZoneId zone) {
    return ISO.format(time.atZone(zone));
  }

  /**
   * Other lengths than these are more likely a date without separators, a spreadsheet's day number
   * or a delay, and would silently be due at once.
   */
  private static Instant epoch(Matcher number, String text) {
    if (number.group(3) != null) {
      throw new IllegalArgumentException(
          quote(text) + " may have lost digits in a spreadsheet; write the whole number");
    }
    BigDecimal value = new BigDecimal(number.group());
    int digits = number.group(1).length();
    if (value.signum() < 0 || (value.signum() > 0 && digits != 9 && digits != 10 && digits != 13)) {
      throw new IllegalArgumentException(
          quote(text)
              + " is neither epoch seconds (9 or 10 digits) nor milliseconds (13); write a date as"
              + " 2027-03-01 09:00");
    }
    BigDecimal ms = digits == 13 ? value : value.movePointRight(3);
    return Instant.ofEpochMilli(ms.setScale(0, RoundingMode.CEILING).longValueExact());
  }

  private static LocalDate date(String a, String b, String c, String text) {
    if (isNumber(a) && a.length() == 4) {
      return LocalDate.of(parseInt(a), month(b, text), parseInt(c));
    }
    if (c.length() != 4) {
      throw new IllegalArgumentException(
          quote(text) + " is ambiguous without a four-digit year; write it as 2027-03-01");
    }
    int first = month(a, text);
    int second = month(b, text);
    if (!isNumber(a) && !isNumber(b)) {
      throw notATime(text);
    }
    if (isNumber(a) && isNumber(b) && first != second && first <= 12 && second <= 12) {
      throw new IllegalArgumentException(
          quote(text)
              + " is ambiguous: either the day or the month could be first; write the year"
              + " first, as in 2027-03-01");
    }
    boolean monthFirst = !isNumber(a) || (isNumber(b) && second > 12);
    return monthFirst
        ? LocalDate.of(parseInt(c), first, second)
        : LocalDate.of(parseInt(c), second, first);
  }

  private static int month(String numberOrName, String text) {
    return isNumber(numberOrName)
        ? parseInt(numberOrName)
        : Stream.of(Month.values())
            .filter(month -> month.name().startsWith(numberOrName))
            .findFirst()
            .orElseThrow(() -> notATime(text))
            .getValue();
  }

  private static LocalTime time(Matcher parts, String text) {
    int hour = parseInt(parts.group("hour"));
    String half = parts.group("half");
    if (half != null) {
      if (hour < 1 || hour > 12) {
        throw notATime(text);
      }
      hour = hour % 12 + (half.equals("PM") ? 12 : 0);
    }
    String second = parts.group("second");
    String fraction = parts.group("fraction");
    return LocalTime.of(
        hour,
        parseInt(parts.group("minute")),
        second == null ? 0 : parseInt(second),
        fraction == null ? 0 : parseInt(fraction + "0".repeat(9 - fraction.length())));
  }

  private static Instant inZone(LocalDateTime local, ZoneId zone, String text) {
    ZoneOffsetTransition change = zone.getRules().getTransition(local);
    if (change == null) {
      return local.atZone(zone).toInstant();
    }
    if (change.isGap()) {
      throw new IllegalArgumentException(
          String.format(
              "%s does not exist in %s, where the clocks jump from %s to %s that day",
              quote(text),
              zone,
              change.getDateTimeBefore().toLocalTime(),
              change.getDateTimeAfter().toLocalTime()));
    }
    ZoneOffset first = change.getOffsetBefore();
    ZoneOffset second = change.getOffsetAfter();
    throw new IllegalArgumentException(
        String.format(
            "%s happens twice in %s; write %s for the first or %s for the second",
            quote(text), zone, local.atOffset(first), local.atOffset(second)));
  }

  private static boolean isNumber(String part) {
    return Character.isDigit(part.charAt(0));
  }

  private static IllegalArgumentException notATime(String text) {
    return new IllegalArgumentException(
        quote(text)
            + " is not a time such as \"2027-03-01 09:00\", 2027-03-01T09:00:00+08:00, or epoch"
            + " seconds or milliseconds");
  }
}
