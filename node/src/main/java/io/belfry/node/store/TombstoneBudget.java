package io.belfry.node.store;

import org.rocksdb.PerfContext;
import org.rocksdb.PerfLevel;
import org.rocksdb.RocksDB;

/**
 * Tells a scan when it has passed over enough tombstones to stop at its next row. RocksDB's own
 * limit starts anew at each row, so a few rows among a million tombstones would never reach it.
 *
 * <p>It counts all that its thread passes over until it is closed, and only that thread may use it.
 */
final class TombstoneBudget implements AutoCloseable {
  /** Passing over this many takes 10 to 20 ms. */
  static final long TOMBSTONES = 20_000;

  private final RocksDB rocks;
  private final PerfLevel usualLevel;
  private final PerfContext counters;
  private final long passedBefore;

  TombstoneBudget(RocksDB rocks) {
    this.rocks = rocks;
    usualLevel = rocks.getPerfLevel();
    rocks.setPerfLevel(PerfLevel.ENABLE_COUNT);
    counters = rocks.getPerfContext();
    passedBefore = counters.getInternalDeleteSkippedCount();
  }

  boolean isSpent() {
    return counters.getInternalDeleteSkippedCount() - passedBefore > TOMBSTONES;
  }

  @Override
  public void close() {
    counters.close();
    rocks.setPerfLevel(usualLevel);
  }
}
