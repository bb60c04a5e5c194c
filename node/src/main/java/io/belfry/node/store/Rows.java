package io.belfry.node.store;

import org.jspecify.annotations.Nullable;

/** Rows that are only ever read by key, with their latest changes held until the next write. */
final class Rows {
  private final Database database;
  private final Batch held = new Batch();

  Rows(Database database) {
    this.database = database;
  }

  byte @Nullable [] get(Table table, byte[] key) {
    Integer row = held.rows(table).find(key);
    return row == null ? database.get(table, key) : held.rows(table).value(row);
  }

  /** Sets a row, or with null removes it. */
  void set(Table table, byte[] key, byte @Nullable [] value) {
    held.set(table, key, value);
  }

  /** Removes, in a while, a range that will never be read or written again. */
  void abandon(Table table, KeyRange range) {
    held.remove(table, range);
  }

  /** Roughly the size of the held changes. */
  long bytes() {
    return held.bytes();
  }

  void write() {
    database.write(held);
  }
}
