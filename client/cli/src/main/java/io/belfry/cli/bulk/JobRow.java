package io.belfry.cli.bulk;

import static io.belfry.cli.text.SafeText.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Times;
import io.belfry.client.Repeat;
import io.belfry.node.cron.CronSchedule;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns the cells of a row into a job. It checks all that the cluster would, because a file with a
 * bad row must be refused before any of it is stored.
 */
final class JobRow {
  static final List<Column> WHEN =
      List.of(Column.DUE_TIME, Column.DELAY, Column.DELAY_SECONDS, Column.DELAY_MS);
  static final List<Column> RULES = List.of(Column.CRON, Column.FIXED_RATE, Column.FIXED_DELAY);

  private static final List<Column> RULE_OPTIONS =
      List.of(Column.REPEAT_LIMIT, Column.REPEAT_END_TIME, Column.CATCH_UP);
  private static final int MAX_ID_BYTES = 255;
  private static final int MAX_HEADER_BYTES = 16 << 10;
  private static final Duration MAX_DELAY = Duration.ofDays(36_525);
  private static final Duration MIN_INTERVAL = Duration.ofMillis(10);

  private final Map<Column, String> cells;
  private final Instant now;
  private final @Nullable ZoneId zone;

  private JobRow(Map<Column, String> cells, @Nullable ZoneId fileZone, Instant now) {
    this.cells = cells;
    this.now = now;
    this.zone = has(Column.TIME_ZONE) ? read(Column.TIME_ZONE, Times::parseZone) : fileZone;
  }

  /** Throws an {@link IllegalArgumentException} that names the column and the cause. */
  static FileJob parse(Rows.Row row, @Nullable ZoneId fileZone, Instant now) {
    if (row.problem() != null) {
      throw new IllegalArgumentException(row.problem());
    }
    return new JobRow(row.cells(), fileZone, now).toJob();
  }

  private FileJob toJob() {
    String id = read(Column.ID, JobRow::id);
    byte[] payload = payload();
    Map<String, String> headers =
        has(Column.HEADERS) ? read(Column.HEADERS, JobRow::headers) : Map.of();
    Column when = atMostOne(WHEN);
    Column rule = atMostOne(RULES);
    if (when == null && rule == null) {
      throw new IllegalArgumentException("due_time or delay is missing");
    }
    Instant dueTime = when == Column.DUE_TIME ? read(when, this::dueTime) : null;
    Duration delay = when == null || dueTime != null ? null : read(when, text -> delay(when, text));
    Repeat repeat = null;
    if (rule != null) {
      repeat = withOptions(read(rule, text -> rule(rule, text)));
      checkSeries(repeat, delay == null ? dueTime : now.plus(delay.isNegative() ? ZERO : delay));
    } else if (RULE_OPTIONS.stream().anyMatch(this::has)) {
      throw new IllegalArgumentException(
          "repeat_limit, repeat_end_time and catch_up need cron, fixed_rate or fixed_delay");
    }
    return new FileJob(id, payload, headers, dueTime, delay, repeat);
  }

  private static String id(String id) {
    if (id.isEmpty()) {
      throw new IllegalArgumentException(
          "is missing; without ids a second import would double jobs");
    }
    if (id.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException(quote(id) + " has a control character");
    }
    checkSize(utf8(id).length, MAX_ID_BYTES);
    return id;
  }

  private byte[] payload() {
    if (!cells.containsKey(Column.PAYLOAD) && !cells.containsKey(Column.PAYLOAD_BASE64)) {
      throw new IllegalArgumentException("payload is missing; write \"\" for an empty one");
    }
    boolean encoded = has(Column.PAYLOAD_BASE64);
    if (encoded && !cells.getOrDefault(Column.PAYLOAD, "").isEmpty()) {
      throw new IllegalArgumentException("give payload or payload_base64, not both");
    }
    return read(
        encoded ? Column.PAYLOAD_BASE64 : Column.PAYLOAD,
        text -> {
          byte[] bytes = encoded ? base64(text) : utf8(text);
          checkSize(bytes.length, FileJob.MAX_PAYLOAD_BYTES);
          return bytes;
        });
  }

  private static Map<String, String> headers(String json) {
    Map<String, String> headers = JsonRows.parseHeaders(json);
    checkSize(
        headers.entrySet().stream()
            .mapToInt(header -> utf8(header.getKey()).length + utf8(header.getValue()).length)
            .sum(),
        MAX_HEADER_BYTES);
    return headers;
  }

  private Instant dueTime(String text) {
    Instant time = time(text);
    checkAhead(Duration.between(now, time), text);
    return time;
  }

  private Instant time(String text) {
    Instant time = Times.parse(text, zone);
    int year = time.atOffset(ZoneOffset.UTC).getYear();
    if (year < 1 || year > 9999) {
      throw new IllegalArgumentException(quote(text) + " is outside the years 1 to 9999");
    }
    return time;
  }

  private static Duration delay(Column column, String text) {
    String number = text.strip();
    boolean bare = number.matches("-?\\d+(\\.\\d+)?");
    if (column == Column.DELAY && bare && !number.equals("0")) {
      throw new IllegalArgumentException(
          quote(text) + " has no unit; add one, or rename the column delay_seconds or delay_ms");
    }
    String unit = !bare ? "" : column == Column.DELAY_MS ? "ms" : "s";
    Duration delay = Durations.parse(number + unit);
    checkAhead(delay, text);
    return delay;
  }

  private Repeat rule(Column column, String text) {
    if (column == Column.CRON) {
      return Repeat.cron(text, Times.forCron(zone));
    }
    Duration interval = Durations.parse(text);
    if (interval.compareTo(MIN_INTERVAL) < 0) {
      throw new IllegalArgumentException(quote(text) + " is less than 10 ms");
    }
    checkAhead(interval, text);
    return column == Column.FIXED_RATE ? Repeat.fixedRate(interval) : Repeat.fixedDelay(interval);
  }

  private Repeat withOptions(Repeat rule) {
    Repeat repeat = rule;
    if (has(Column.REPEAT_LIMIT)) {
      repeat = repeat.withLimit(read(Column.REPEAT_LIMIT, JobRow::count));
    }
    if (has(Column.REPEAT_END_TIME)) {
      repeat = repeat.withEndTime(read(Column.REPEAT_END_TIME, this::time));
    }
    return repeat.withCatchUp(has(Column.CATCH_UP) && read(Column.CATCH_UP, JobRow::truth));
  }

  private void checkSeries(Repeat repeat, @Nullable Instant start) {
    Instant first = Objects.requireNonNullElse(start, now);
    if (repeat.cronExpression().isPresent()) {
      String cron = repeat.cronExpression().get();
      CronSchedule schedule = CronSchedule.parse(cron, repeat.zone());
      if (start == null) {
        first = schedule.next(now).orElse(Instant.MAX);
        if (first.isAfter(now.plus(MAX_DELAY))) {
          throw new IllegalArgumentException(
              "cron " + quote(cron) + " never fires in the next 100 years");
        }
      }
    }
    if (repeat.endTime().orElse(Instant.MAX).isBefore(first)) {
      throw new IllegalArgumentException(
          "repeat_end_time is before the first occurrence, at " + first);
    }
  }

  private static int count(String text) {
    String digits = text.strip().replaceFirst("\\.0+$", "");
    if (!digits.matches("\\d{1,10}") || Long.parseLong(digits) > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(quote(text) + " is not a count from 0 to 2147483647");
    }
    return Integer.parseInt(digits);
  }

  private static boolean truth(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "1" -> true;
      case "false", "no", "0" -> false;
      default -> throw new IllegalArgumentException(quote(text) + " is neither true nor false");
    };
  }

  private static byte[] base64(String text) {
    try {
      return Base64.getDecoder().decode(text.replaceAll("\\s", ""));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(quote(text) + " is not Base64", e);
    }
  }

  private static byte[] utf8(String text) {
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new IllegalArgumentException("has half of a surrogate pair, which UTF-8 cannot hold");
    }
    return text.getBytes(UTF_8);
  }

  private static void checkSize(int bytes, int limit) {
    if (bytes > limit) {
      throw new IllegalArgumentException("is " + bytes + " bytes; the limit is " + limit);
    }
  }

  private static void checkAhead(Duration ahead, String text) {
    if (ahead.compareTo(MAX_DELAY) > 0) {
      throw new IllegalArgumentException(quote(text) + " is more than 100 years ahead");
    }
  }

  private @Nullable Column atMostOne(List<Column> columns) {
    List<Column> given = columns.stream().filter(this::has).toList();
    if (given.size() > 1) {
      throw new IllegalArgumentException(
          "give " + given.get(0).label + " or " + given.get(1).label + ", not both");
    }
    return given.isEmpty() ? null : given.get(0);
  }

  private boolean has(Column column) {
    return !cells.getOrDefault(column, "").isBlank();
  }

  private <T> T read(Column column, Function<String, T> parser) {
    try {
      return parser.apply(cells.getOrDefault(column, ""));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(column.label + " " + e.getMessage(), e);
    }
  }
}
