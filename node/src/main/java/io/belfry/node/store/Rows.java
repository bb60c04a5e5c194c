package io.belfry.node.store;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Rows that are only ever read by key, with their latest changes held until the next write. */
final class Rows {
  private static final int ROW_OVERHEAD_BYTES = 160;

  private record Key(Table table, ByteBuffer bytes) {}

  private record Removal(Table table, KeyRange range) {}

  private final Database database;
  private final Map<Key, byte @Nullable []> changes = new HashMap<>();
  private final List<Removal> removals = new ArrayList<>();
  private long bytes;

  Rows(Database database) {
    this.database = database;
  }

  byte @Nullable [] get(Table table, byte[] key) {
    Key held = new Key(table, ByteBuffer.wrap(key));
    return changes.containsKey(held) ? changes.get(held) : database.get(table, key);
  }

  /** Sets a row, or with null removes it. */
  void set(Table table, byte[] key, byte @Nullable [] value) {
    changes.put(new Key(table, ByteBuffer.wrap(key)), value);
    bytes += ROW_OVERHEAD_BYTES + key.length + (value == null ? 0 : value.length);
  }

  /** Removes, in a while, a range that will never be read or written again. */
  void abandon(Table table, KeyRange range) {
    removals.add(new Removal(table, range));
    bytes += ROW_OVERHEAD_BYTES;
  }

  /** Roughly the heap that the held changes take. */
  long bytes() {
    return bytes;
  }

  /** Moves the held changes into the database's next commit. */
  void stage() {
    changes.forEach((key, value) -> database.stage(key.table(), key.bytes().array(), value));
    removals.forEach(removal -> database.stageRemoval(removal.table(), removal.range()));
    changes.clear();
    removals.clear();
    bytes = 0;
  }
}
