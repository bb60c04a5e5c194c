package io.belfry.cli.text;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Prints rows in aligned columns. A long table goes out in pieces, and its columns only widen. */
public final class Table {
  private static final int ROWS_HELD = 1_000;

  /** First and last code point of each block that terminals draw two cells wide. */
  private static final int[] WIDE = {
    0x1100, 0x115f, 0x231a, 0x231b, 0x23e9, 0x23ec, 0x23f0, 0x23f0, 0x23f3, 0x23f3, 0x2614, 0x2615,
    0x26a1, 0x26a1, 0x2705, 0x2705, 0x2728, 0x2728, 0x274c, 0x274c, 0x2753, 0x2755, 0x2757, 0x2757,
    0x2b50, 0x2b50, 0x2e80, 0x303e, 0x3041, 0xa4cf, 0xac00, 0xd7a3, 0xf900, 0xfaff, 0xfe30, 0xfe6f,
    0xff01, 0xff60, 0xffe0, 0xffe6, 0x1f300, 0x1f64f, 0x1f680, 0x1f6ff, 0x1f7e0, 0x1f7f0, 0x1f900,
    0x1faff, 0x20000, 0x3fffd
  };

  private final Consumer<String> out;
  private final int[] widths;
  private final List<List<String>> held = new ArrayList<>();

  /** Starts a table with its first row, which sets the number of columns. */
  public Table(Consumer<String> out, List<?> firstRow) {
    this.out = out;
    this.widths = new int[firstRow.size()];
    add(firstRow);
  }

  /** Starts a table with these headings. */
  public static Table headed(Consumer<String> out, String... headings) {
    return new Table(out, Stream.of(headings).toList());
  }

  /** Adds a row. Control characters in its cells are escaped. */
  public void add(List<?> row) {
    List<String> cells = row.stream().map(cell -> SafeText.line(cell.toString())).toList();
    for (int i = 0; i < widths.length; i++) {
      widths[i] = Math.max(widths[i], width(cells.get(i)));
    }
    held.add(cells);
    if (held.size() == ROWS_HELD) {
      flush();
    }
  }

  /** Prints the rows that are still held. */
  public void flush() {
    for (List<String> row : held) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] - width(row.get(i)) + 2));
      }
      out.accept(line.toString().stripTrailing());
    }
    held.clear();
  }

  private static int width(String text) {
    return text.codePoints().map(Table::width).sum();
  }

  private static int width(int codePoint) {
    int type = Character.getType(codePoint);
    if (type == Character.NON_SPACING_MARK
        || type == Character.ENCLOSING_MARK
        || type == Character.FORMAT) {
      return 0;
    }
    for (int i = 0; i < WIDE.length && WIDE[i] <= codePoint; i += 2) {
      if (codePoint <= WIDE[i + 1]) {
        return 2;
      }
    }
    return 1;
  }
}
