package io.belfry.cli.bulk;

import static io.belfry.cli.text.SafeText.quote;

import io.belfry.cli.text.Durations;
import io.belfry.cli.text.Times;
import io.belfry.node.cron.CronSchedule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneOffset;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * The header of a CSV file, which also shows how the file separates its cells.
 *
 * @param line where it is, counting from 1
 * @param width the number of cells up to its last name
 * @param positions where each known column is
 */
record CsvHeader(int line, CSVFormat format, int width, Map<Column, Integer> positions) {
  private static final int MAX_TITLE_LINES = 50;

  /** Finds the first line that names at least two columns, under any title. */
  static CsvHeader find(String head, Findings findings) throws BadLineException {
    List<String> lines = head.lines().limit(MAX_TITLE_LINES + 1).toList();
    for (int i = 0; i < lines.size(); i++) {
      String outsideQuotes = lines.get(i).strip().replaceAll("\"[^\"]*\"", "\"\"");
      for (String separator : List.of(",", ";", "\t", "|")) {
        // Spaces are part of a cell, unless the header shows that the file pads its cells.
        CSVFormat format =
            CSVFormat.RFC4180
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(outsideQuotes.contains(separator + " "))
                .get();
        List<String> names = cells(lines.get(i), format);
        if (names.stream().filter(name -> Column.named(name) != null).count() >= 2) {
          CsvHeader header = of(i + 1, format, names, findings);
          header.passOver(lines.subList(0, i), findings);
          return header;
        }
      }
    }
    throw new BadLineException(
        1,
        head.contains("\0")
            ? "this is not text, or it is UTF-16 and needs --encoding UTF-16LE or UTF-16BE"
            : "found neither JSON nor a CSV header that names id, payload, and due_time or delay");
  }

  private static CsvHeader of(int line, CSVFormat format, List<String> names, Findings findings)
      throws BadLineException {
    Map<Column, Integer> positions = new EnumMap<>(Column.class);
    int width = 0;
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      if (name.isBlank()) {
        continue;
      }
      width = i + 1;
      Column column = Column.named(name);
      if (column == null) {
        findings.unknownField(name);
      } else if (positions.put(column, i) != null) {
        throw new BadLineException(line, "the header has " + quote(name) + " twice");
      }
    }
    var header = new CsvHeader(line, format, width, positions);
    header.require("id", Stream.of(Column.ID));
    header.require("payload", Stream.of(Column.PAYLOAD, Column.PAYLOAD_BASE64));
    header.require("due_time or delay", Stream.concat(JobRow.WHEN.stream(), JobRow.RULES.stream()));
    return header;
  }

  private void require(String name, Stream<Column> any) throws BadLineException {
    if (any.noneMatch(positions::containsKey)) {
      throw new BadLineException(line, "the header has no column " + name);
    }
  }

  /** Sorting a sheet can move its header below some jobs, which must not pass for a title. */
  private void passOver(List<String> title, Findings findings) throws BadLineException {
    for (int i = 0; i < title.size(); i++) {
      if (looksLikeAJob(cells(title.get(i), format))) {
        throw new BadLineException(
            i + 1, "this looks like a job, but it is above the header on line " + line);
      }
    }
    if (title.stream().anyMatch(text -> !text.isBlank())) {
      findings.note("ignoring what is above the header on line " + line);
    }
  }

  private boolean looksLikeAJob(List<String> cells) {
    if (cells.size() < width) {
      return false;
    }
    return Stream.concat(JobRow.WHEN.stream(), JobRow.RULES.stream())
        .filter(positions::containsKey)
        .anyMatch(column -> isTime(column, cells.get(positions.getOrDefault(column, 0))));
  }

  private static boolean isTime(Column column, String cell) {
    try {
      switch (column) {
        case DUE_TIME -> Times.parse(cell, ZoneOffset.UTC);
        case DELAY, FIXED_RATE, FIXED_DELAY -> Durations.parse(cell);
        case CRON -> CronSchedule.parse(cell, ZoneOffset.UTC);
        default -> Durations.parse(cell + "s");
      }
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private static List<String> cells(String line, CSVFormat format) {
    try (CSVParser parser = CSVParser.parse(line, format)) {
      return parser.stream().findFirst().map(CSVRecord::toList).orElse(List.of());
    } catch (IOException | UncheckedIOException e) {
      // A title need not be well-formed, nor a header under the wrong separator.
      return List.of();
    }
  }
}
