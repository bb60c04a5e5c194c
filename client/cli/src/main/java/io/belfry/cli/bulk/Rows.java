package io.belfry.cli.bulk;

import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of a file as text, one at a time. */
interface Rows {
  /** A row that starts at a line. If its shape is wrong, {@code problem} says how. */
  record Row(long line, Map<Column, String> cells, @Nullable String problem) {}

  /** Returns the next row that is not blank, or null at the end. */
  @Nullable Row next() throws IOException;
}
