package io.belfry.cli.bulk;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Json;
import io.belfry.cli.text.SafeText;
import io.belfry.cli.text.Times;
import io.belfry.client.Repeat;
import java.util.Base64;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;

/** Writes jobs in the forms that {@link JobFile} reads. */
public enum JobFormat {
  JSONL,
  CSV;

  private static final List<Column> CSV_COLUMNS =
      Stream.of(Column.values())
          .filter(column -> column == Column.DUE_TIME || !JobRow.WHEN.contains(column))
          .toList();

  /** The file's first line. Without the byte-order mark, Excel misreads UTF-8. */
  public Optional<String> header() {
    return this == CSV ? Optional.of("\ufeff" + csv(column -> column.label)) : Optional.empty();
  }

  /** Returns a job as a row, without a line end. */
  public String row(FileJob job) {
    Map<Column, Object> fields = fields(job);
    if (this == JSONL) {
      Json json = new Json();
      fields.forEach((column, value) -> json.with(column.label, value));
      return json.toString();
    }
    Map<Column, String> cells = new EnumMap<>(Column.class);
    fields.forEach(
        (column, value) ->
            cells.put(column, column == Column.HEADERS ? Json.format(value) : value.toString()));
    SpreadsheetGuard.add(cells);
    return csv(column -> cells.getOrDefault(column, ""));
  }

  /** Adds the fields of a repeat rule to an object, under the names that they have in a file. */
  public static void addRepeat(Repeat repeat, Json json) {
    repeatFields(repeat).forEach((column, value) -> json.with(column.label, value));
  }

  private Map<Column, Object> fields(FileJob job) {
    Map<Column, Object> fields = new EnumMap<>(Column.class);
    fields.put(Column.ID, job.id());
    if (job.dueTime() != null) {
      fields.put(Column.DUE_TIME, job.dueTime());
    }
    if (job.delay() != null) {
      fields.put(Column.DELAY, Durations.format(job.delay()));
    }
    // CSV has no escapes, so a payload with control characters is written as a binary one is.
    SafeText.decode(job.payload())
        .filter(text -> this == JSONL || SafeText.block(text).equals(text))
        .ifPresentOrElse(
            text -> fields.put(Column.PAYLOAD, text),
            () ->
                fields.put(
                    Column.PAYLOAD_BASE64, Base64.getEncoder().encodeToString(job.payload())));
    if (!job.headers().isEmpty()) {
      fields.put(Column.HEADERS, new TreeMap<>(job.headers()));
    }
    if (job.repeat() != null) {
      fields.putAll(repeatFields(job.repeat()));
    }
    return fields;
  }

  private static Map<Column, Object> repeatFields(Repeat repeat) {
    Map<Column, Object> fields = new EnumMap<>(Column.class);
    if (repeat.cronExpression().isPresent()) {
      fields.put(Column.CRON, repeat.cronExpression().get());
      fields.put(Column.TIME_ZONE, Times.forCron(repeat.zone()).getId());
    }
    repeat.fixedRateInterval().ifPresent(i -> fields.put(Column.FIXED_RATE, Durations.format(i)));
    repeat.fixedDelayInterval().ifPresent(i -> fields.put(Column.FIXED_DELAY, Durations.format(i)));
    repeat.endTime().ifPresent(time -> fields.put(Column.REPEAT_END_TIME, time));
    if (repeat.limit() > 0) {
      fields.put(Column.REPEAT_LIMIT, repeat.limit());
    }
    if (repeat.catchUp()) {
      fields.put(Column.CATCH_UP, true);
    }
    return fields;
  }

  private static String csv(Function<Column, String> cell) {
    return CSVFormat.RFC4180.format(CSV_COLUMNS.stream().map(cell).toArray());
  }
}
