package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.cli.text.Table;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Prints a list of any length as it arrives: as a table, or as a JSON array with a line an item.
 */
final class Listing {
  private final Session session;
  private final Table table;
  private @Nullable Json heldItem;
  private long count;

  Listing(Session session, String... headings) {
    this.session = session;
    this.table = Table.headed(session.shell::say, headings);
  }

  void add(Supplier<Json> item, List<?> row) {
    count++;
    if (session.json) {
      // Whether a comma follows an item is known only when the next one comes.
      session.shell.say(heldItem == null ? "[" : heldItem + ",");
      heldItem = item.get();
    } else {
      table.add(row);
    }
  }

  long count() {
    return count;
  }

  void finish(String whenEmpty) {
    if (session.json) {
      if (heldItem != null) {
        session.shell.say(heldItem.toString());
      }
      session.shell.say(heldItem == null ? "[]" : "]");
    } else if (count == 0) {
      session.shell.say(whenEmpty);
    } else {
      table.flush();
    }
  }
}
