package io.belfry.node.store;

import java.util.Arrays;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Bloom} filter over the keys of {@link Table#IDS}. Each new job asks whether its id is in
 * use, and RocksDB, with a filter for each file, takes twenty times as long to say no.
 *
 * <p>It is never stored. It covers the keys before a cursor, which moves on a little for each
 * look-up that it failed to save, so a node that takes no new jobs never pays for it. Keys cannot
 * be taken out, so it starts again once most of them are stale. With more jobs than it has room
 * for, look-ups go to RocksDB.
 */
final class IdFilter {
  private static final int MIN_BITS_PER_KEY = 5;
  private static final int MISSES_PER_STEP = 128;
  private static final int KEYS_PER_STEP = 1_024;

  /** After a step that ran into tombstones, compaction gets this long to clear them. */
  private static final int MISSES_AFTER_TOMBSTONES = 100_000;

  private final Database database;
  private final long budgetBytes;
  private final LongSupplier keysOnDisk;
  private @Nullable Bloom bloom;

  /** Null once it covers every key. */
  private byte @Nullable [] cursor = KeyRange.ALL.start();

  private long keys;
  private int missesToStep = MISSES_PER_STEP;

  IdFilter(Database database, long budgetBytes, LongSupplier keysOnDisk) {
    this.database = database;
    this.budgetBytes = budgetBytes;
    this.keysOnDisk = keysOnDisk;
  }

  /** The row with this key, or null. */
  byte @Nullable [] get(byte[] key) {
    if (bloom != null && covers(key) && !bloom.mayHave(key)) {
      return null;
    }
    byte[] row = database.get(Table.IDS, key);
    if (row == null && --missesToStep == 0) {
      step();
    }
    return row;
  }

  /** Notes a key that the table is given before the next {@link #get}. */
  void add(byte[] key) {
    if (bloom != null && covers(key)) {
      bloom.add(key);
      keys++;
    }
  }

  private boolean covers(byte[] key) {
    return cursor == null || Arrays.compareUnsigned(key, cursor) < 0;
  }

  private void step() {
    missesToStep = MISSES_PER_STEP;
    long capacity = Bloom.bitsWithin(budgetBytes) / MIN_BITS_PER_KEY;
    if (cursor == null && keys <= capacity / 2) {
      return;
    }
    long live = keysOnDisk.getAsLong();
    if (live > capacity) {
      missesToStep = MISSES_AFTER_TOMBSTONES;
      return;
    }
    if (bloom == null) {
      bloom = new Bloom(budgetBytes);
    } else if (keys > capacity / 2 && keys > 2 * live) {
      bloom.clear();
      keys = 0;
      cursor = KeyRange.ALL.start();
    }
    byte[] from = cursor;
    if (from != null) {
      long keysBefore = keys;
      cursor = null;
      cursor = database.skimKeys(Table.IDS, from, KEYS_PER_STEP, this::add);
      if (cursor != null && keys - keysBefore < KEYS_PER_STEP) {
        missesToStep = MISSES_AFTER_TOMBSTONES;
      }
    }
  }
}
