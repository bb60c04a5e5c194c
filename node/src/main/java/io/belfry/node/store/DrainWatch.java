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
 * merge rewrites the whole table, and a drain would cost the square of its size. Merges still run
 * whenever a level has too many files or bytes, which bounds the tombstones that wait.
 *
 * <p>RocksDB syncs a file when an option changes, so that is done on a thread of its own.
 */
final class DrainWatch implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DrainWatch.class);

  static final Duration BEAT = Duration.ofSeconds(2);

  /** A drain begins with a beat in which the table falls this far below its peak. */
  static final int MIN_LOST_ROWS = 10_000;

  /** It ends after this many others, so that it outlasts a snapshot or an election. */
  static final int QUIET_BEATS = 3;

  private final RocksDB rocks;
  private final ColumnFamilyHandle family;
  private final Duration beat;
  private final ScheduledThreadPoolExecutor beats =
      new ScheduledThreadPoolExecutor(
          1,
          new ThreadFactoryBuilder().setNameFormat("belfry-drain").setDaemon(true).build(),
          new ThreadPoolExecutor.DiscardPolicy());

  private long lost;
  private boolean scanned;
  private int beatsLeft;
  private boolean watching;

  /** Only {@link #look} uses it. A change that fails may yet have taken effect. */
  private boolean mayBeHeld;

  DrainWatch(RocksDB rocks, ColumnFamilyHandle family, Duration beat) {
    this.rocks = rocks;
    this.family = family;
    this.beat = beat;
    beats.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Notes by how many rows a write made the table grow, or shrink. */
  synchronized void grew(int rows) {
    lost = Math.max(0, lost - rows);
    if (!watching && lost >= MIN_LOST_ROWS) {
      lost = 0;
      scanned = false;
      lookAgain(true);
    }
  }

  /** Notes a scan that cannot give up at tombstones, and so needs the early merges. */
  synchronized void scanned() {
    scanned = true;
  }

  /** Ends a beat. */
  void look() {
    boolean draining = endBeat();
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
    } finally {
      lookAgain(draining || mayBeHeld);
    }
  }

  private synchronized boolean endBeat() {
    if (scanned) {
      beatsLeft = 0;
    } else {
      beatsLeft = lost >= MIN_LOST_ROWS ? QUIET_BEATS : Math.max(0, beatsLeft - 1);
    }
    lost = 0;
    scanned = false;
    return beatsLeft > 0;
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
