package io.belfry.node.store;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts off a table's early merges while it is being drained.
 *
 * <p>{@link Tuning} has each file of tombstones merged at once. Ids leave in no order, so each such
 * merge rewrites the whole table, and a drain would cost the square of its size. The merges that
 * RocksDB needs for its levels still run, which bounds the tombstones that a scan may meet.
 *
 * <p>RocksDB syncs a file when an option changes, so that is done on a thread of its own.
 */
final class DrainWatch implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DrainWatch.class);

  static final Duration BEAT = Duration.ofSeconds(2);

  /** It is a drain if removals outnumber the other changes by this many in a beat. */
  static final int MIN_SURPLUS = 10_000;

  private final RocksDB rocks;
  private final ColumnFamilyHandle family;
  private final Duration beat;
  private final ScheduledThreadPoolExecutor beats =
      new ScheduledThreadPoolExecutor(
          1,
          new ThreadFactoryBuilder().setNameFormat("belfry-drain").setDaemon(true).build(),
          new ThreadPoolExecutor.DiscardPolicy());

  private long surplus;
  private boolean watching;

  /** Only {@link #look} uses it. A change that fails may yet have taken effect. */
  private boolean mayBeHeld;

  DrainWatch(RocksDB rocks, ColumnFamilyHandle family, Duration beat) {
    this.rocks = rocks;
    this.family = family;
    this.beat = beat;
    beats.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Notes the table's rows in one write. */
  synchronized void count(RowBuffer rows) {
    int removals = rows.removals();
    surplus = Math.max(0, surplus + removals - (rows.size() - removals));
    if (!watching && surplus >= MIN_SURPLUS) {
      surplus = 0;
      lookAgain(true);
    }
  }

  /** Ends a beat. */
  void look() {
    boolean draining = takeSurplus() >= MIN_SURPLUS;
    try {
      boolean hold =
          draining
              && rocks.getLongProperty(family, "rocksdb.estimate-pending-compaction-bytes") == 0;
      if (hold != mayBeHeld) {
        mayBeHeld = true;
        rocks.setOptions(
            family, MutableColumnFamilyOptions.builder().setDisableAutoCompactions(hold).build());
        mayBeHeld = hold;
      }
    } catch (RocksDBException e) {
      log.warn("RocksDB's merges could not be paused or resumed: {}", e.getMessage());
    }
    lookAgain(draining || mayBeHeld);
  }

  private synchronized long takeSurplus() {
    long taken = surplus;
    surplus = 0;
    return taken;
  }

  private synchronized void lookAgain(boolean wanted) {
    watching = wanted;
    if (wanted) {
      var unused = beats.schedule(this::look, beat.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** Returns once it no longer uses the database. */
  @Override
  public void close() {
    beats.shutdown();
    Uninterruptibles.awaitTerminationUninterruptibly(beats);
  }
}
