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
    // The first of these starts a beat, and the second is just enough for a drain.
    watch.grew(-DrainWatch.MIN_LOST_ROWS);
    watch.grew(-DrainWatch.MIN_LOST_ROWS);
  }

  @AfterEach
  void close() {
    watch.close();
    ids.close();
    rocks.close();
    tuning.close();
  }

  @Test
  void tombstonesWaitThroughALullAndGoOnceTheDrainEnds() throws RocksDBException {
    watch.look();
    remove(0);
    watch.look();
    remove(1);
    watch.look();
    for (int beat = 1; beat < DrainWatch.QUIET_BEATS; beat++) {
      watch.look();
    }
    assertTombstonesStay(2 * ROWS_PER_FILE);

    watch.look();
    awaitNoTombstones();
  }

  @Test
  void theMergesThatRocksDbNeedsRunDuringTheDrain() throws RocksDBException {
    for (int share = 0; share < 7; share++) {
      watch.look();
      remove(share);
    }
    watch.look();
    assertTombstonesStay(7 * ROWS_PER_FILE);

    remove(7);
    watch.look();
    awaitNoTombstones();

    watch.look();
    remove(8);
    assertTombstonesStay(ROWS_PER_FILE);
  }

  @Test
  void aScanEndsThePause() throws RocksDBException {
    watch.look();
    remove(0);
    assertTombstonesStay(ROWS_PER_FILE);

    watch.scanned();
    watch.look();

    awaitNoTombstones();
  }

  @Test
  void aTableThatRegainsWhatItLostIsNotHeld() throws RocksDBException {
    watch.grew(1);
    watch.look();

    remove(0);

    awaitNoTombstones();
  }

  private void remove(int share) throws RocksDBException {
    write(share, null);
    watch.grew(-ROWS_PER_FILE);
  }

  /** Each share is spread over the whole table. */
  private void write(int share, byte[] value) throws RocksDBException {
    Batch batch = new Batch();
    for (int row = 0; row < ROWS_PER_FILE; row++) {
      batch.set(Table.IDS, Keys.id(1, row + "-" + share), value);
    }
    try (WriteBatch encoded = new WriteBatch(batch.drain(table -> ids.getID()));
        WriteOptions options = new WriteOptions().setDisableWAL(true);
        FlushOptions waiting = new FlushOptions()) {
      rocks.write(options, encoded);
      rocks.flush(waiting);
    }
  }

  private void awaitNoTombstones() {
    patiently().untilAsserted(() -> assertThat(tombstones()).isZero());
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
