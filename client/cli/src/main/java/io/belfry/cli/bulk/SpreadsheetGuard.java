package io.belfry.cli.bulk;

import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * Keeps a spreadsheet from running a cell as a formula or rewriting it as a number or a date, by an
 * apostrophe in front. The row names the cells that were given one, so an apostrophe in any other
 * cell, or in a file from elsewhere, stays the user's own.
 */
final class SpreadsheetGuard {
  private static final List<Column> TEXT =
      List.of(Column.ID, Column.PAYLOAD, Column.PAYLOAD_BASE64, Column.CRON, Column.TIME_ZONE);

  private static final String MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
  private static final Pattern AT_RISK =
      Pattern.compile(
          "(?is)[-=+@'#＝＋－＠\\s\\p{Z}].*|.*[\\s\\p{Z}]|true|false"
              + "|[$€£¥(.]?\\d[-+\\d.,:/%e) ]*+([ap]m)?"
              + ("|(\\d{1,4}[-/ ]?)?" + MONTH + "[-/ .,\\d]*+"));
  private static final Pattern SHOWN_AS_IS = Pattern.compile("0|[1-9]\\d{0,10}");

  private SpreadsheetGuard() {}

  static void add(Map<Column, String> row) {
    StringJoiner guarded = new StringJoiner(" ");
    for (Column column : TEXT) {
      String cell = row.getOrDefault(column, "");
      if (AT_RISK.matcher(cell).matches() && !SHOWN_AS_IS.matcher(cell).matches()) {
        row.put(column, "'" + cell);
        guarded.add(column.label);
      }
    }
    row.put(Column.GUARDED, guarded.toString());
  }

  static void remove(Map<Column, String> row) {
    for (Column column : TEXT) {
      String cell = row.getOrDefault(column, "");
      if (cell.startsWith("'") && isGuarded(column, row)) {
        row.put(column, cell.substring(1));
      }
    }
  }

  /** Spaces around an id are a slip of the hand, unless an export wrote them. */
  static String trimId(String id, Map<Column, String> row) {
    return isGuarded(Column.ID, row) ? id : id.strip();
  }

  private static boolean isGuarded(Column column, Map<Column, String> row) {
    return (" " + row.getOrDefault(Column.GUARDED, "") + " ").contains(" " + column.label + " ");
  }
}
