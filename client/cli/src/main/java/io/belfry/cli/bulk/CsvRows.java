package io.belfry.cli.bulk;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** The rows under the header of a CSV file. */
final class CsvRows implements Rows {
  private final FileText text;
  private final CsvHeader header;
  private final CSVParser parser;
  private final Iterator<CSVRecord> records;

  CsvRows(FileText text, BufferedReader reader, CsvHeader header) throws IOException {
    this.text = text;
    this.header = header;
    for (int line = 0; line < header.line(); line++) {
      reader.readLine();
    }
    parser = CSVParser.parse(reader, header.format());
    records = parser.iterator();
  }

  @Override
  public @Nullable Row next() throws IOException {
    while (true) {
      long line = header.line() + parser.getCurrentLineNumber() + 1;
      text.startRow(line);
      try {
        if (!records.hasNext()) {
          return null;
        }
      } catch (UncheckedIOException e) {
        throw e.getCause() instanceof CSVException
            ? new BadLineException(
                line, "a quoted cell does not end with its quote; inside it, write \" as \"\"")
            : e.getCause();
      }
      List<String> cells = records.next().toList();
      if (!cells.stream().allMatch(String::isBlank)) {
        return row(line, cells);
      }
    }
  }

  private Row row(long line, List<String> cells) {
    int width = cells.size();
    while (width > header.width() && cells.get(width - 1).isBlank()) {
      width--;
    }
    if (width != header.width()) {
      String advice = width > header.width() ? "; quote a cell that holds the separator" : "";
      return new Row(
          line,
          Map.of(),
          "the header has " + header.width() + " cells and this row " + width + advice);
    }
    Map<Column, String> values = new EnumMap<>(Column.class);
    header.positions().forEach((column, position) -> values.put(column, cells.get(position)));
    values.computeIfPresent(Column.ID, (column, id) -> SpreadsheetGuard.trimId(id, values));
    SpreadsheetGuard.remove(values);
    return new Row(line, values, null);
  }
}
