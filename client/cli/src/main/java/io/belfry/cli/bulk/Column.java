package io.belfry.cli.bulk;

import java.text.Normalizer;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The columns of a CSV file of jobs, which are also the keys in JSON Lines. */
enum Column {
  ID,
  DUE_TIME,
  DELAY,
  DELAY_SECONDS,
  DELAY_MS,
  PAYLOAD,
  PAYLOAD_BASE64,
  HEADERS,
  CRON,
  TIME_ZONE,
  FIXED_RATE,
  FIXED_DELAY,
  REPEAT_LIMIT,
  REPEAT_END_TIME,
  CATCH_UP,
  /** Names the cells of its row that {@link SpreadsheetGuard} has put an apostrophe in front of. */
  GUARDED;

  private static final Map<String, Column> BY_LETTERS = new HashMap<>();

  static {
    for (Column column : values()) {
      BY_LETTERS.put(letters(column.name()), column);
    }
  }

  final String label = name().toLowerCase(Locale.ROOT);

  /** Finds a column however its name is spelled: due_time, Due Time, dueTime. */
  static @Nullable Column named(String name) {
    return BY_LETTERS.get(letters(name));
  }

  private static String letters(String name) {
    StringBuilder letters = new StringBuilder();
    Normalizer.normalize(name, Normalizer.Form.NFKC)
        .toLowerCase(Locale.ROOT)
        .codePoints()
        .filter(Character::isLetterOrDigit)
        .forEach(letters::appendCodePoint);
    return letters.toString();
  }
}
