package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The test ends each beat itself, and each write makes one file. */
class DrainWatchTest {
  private static final int ROWS_PER_FILE = 50_000;
  private static final int FILES = 10;

  private Tuning tuning;
  private RocksDB rocks;
  private ColumnFamilyHandle ids;
  private DrainWatch watch;

  @BeforeEach
  void fill(@TempDir Path directory) throws RocksDBException {
    RocksDB.loadLibrary();
    tuning = new Tuning(512 << 20);
    List<ColumnFamilyHandle> families = new ArrayList<>();
    rocks =
        RocksDB.open(
            tuning.database(directory).setCreateIfMissing(true),
            directory.toString(),
            List.of(
                new ColumnFamilyDescriptor(
                    RocksDB.DEFAULT_COLUMN_FAMILY, tuning.family(Table.IDS))),
            families);
    ids = families.get(0);
    watch = new DrainWatch(rocks, ids, Duration.ofDays(1));
    for (int share = 0; share < FILES; share++) {
      write(share, new byte[] {1});
    }
    rocks.compactRange();
  }

  @AfterEach
  void close() {
    watch.close();
    ids.close();
    rocks.close();
    tuning.close();
  }

  @Test
  void tombstonesWaitWhileTheDrainLastsAndGoOnceItEnds() throws RocksDBException {
    remove(0);
    awaitTombstones(0);

    watch.look();
    remove(1);
    watch.look();
    remove(2);
    watch.look();
    assertTombstonesStay(2 * ROWS_PER_FILE);

    watch.look();
    awaitTombstones(0);
  }

  @Test
  void theMergesThatRocksDbNeedsRunDuringTheDrain() throws RocksDBException {
    remove(0);
    awaitTombstones(0);
    for (int share = 1; share <= 7; share++) {
      watch.look();
      remove(share);
    }
    watch.look();
    assertTombstonesStay(7 * ROWS_PER_FILE);

    remove(8);
    watch.look();
    awaitTombstones(0);

    countOnly(DrainWatch.MIN_SURPLUS, 0);
    watch.look();
    remove(9);
    assertTombstonesStay(ROWS_PER_FILE);
  }

  @Test
  void aTableThatGainsWhatItLosesIsNotHeld() throws RocksDBException {
    countOnly(5 * DrainWatch.MIN_SURPLUS, 4 * DrainWatch.MIN_SURPLUS + 1);
    watch.look();

    remove(0);

    awaitTombstones(0);
  }

  private void remove(int share) throws RocksDBException {
    write(share, null);
    // The write that shows a drain only starts the first beat.
    countOnly(DrainWatch.MIN_SURPLUS, 0);
  }

  /** Each share is spread over the whole table. */
  private void write(int share, byte[] value) throws RocksDBException {
    Batch batch = new Batch();
    for (int row = 0; row < ROWS_PER_FILE; row++) {
      batch.set(Table.IDS, Keys.id(1, row + "-" + share), value);
    }
    watch.count(batch.rows(Table.IDS));
    try (WriteBatch encoded = new WriteBatch(batch.drain(table -> ids.getID()));
        WriteOptions options = new WriteOptions().setDisableWAL(true);
        FlushOptions waiting = new FlushOptions()) {
      rocks.write(options, encoded);
      rocks.flush(waiting);
    }
  }

  private void countOnly(int removals, int others) {
    RowBuffer rows = new RowBuffer();
    for (int row = 0; row < removals + others; row++) {
      rows.add(Keys.id(1, "id"), row < removals ? null : new byte[0]);
    }
    watch.count(rows);
  }

  private void awaitTombstones(long count) {
    patiently().untilAsserted(() -> assertThat(tombstones()).isEqualTo(count));
  }

  private void assertTombstonesStay(long count) {
    patiently()
        .during(Duration.ofSeconds(1))
        .untilAsserted(() -> assertThat(tombstones()).isEqualTo(count));
  }

  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofSeconds(60));
  }

  private long tombstones() {
    return rocks.getLiveFilesMetaData().stream().mapToLong(file -> file.numDeletions()).sum();
  }
}
