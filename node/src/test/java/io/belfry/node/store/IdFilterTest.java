package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdFilterTest {
  private static final byte[] ROW = {1};
  private static final int KEYS = 10_000;

  private Database database;
  private IdFilter filter;
  private int live = KEYS;

  @BeforeEach
  void open(@TempDir Path directory) {
    database = Database.open(directory, null, 8 << 20);
    filter = new IdFilter(database, 2 * KEYS, () -> live);
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void itHidesNoRowWhileItCatchesUpAndThenSparesMostLookUps() {
    write("old-", KEYS, ROW, false);
    for (int i = 0; i < 3_000; i++) {
      assertThat(filter.get(key("zz-absent-", i))).isNull();
      write(i % 2 == 0 ? "a" + i : "z" + i, 1, ROW, true);
      assertThat(filter.get(key("old-", i * 7 % KEYS))).isEqualTo(ROW);
    }
    assertThat(found("old-", KEYS)).isEqualTo(KEYS);
    assertThat(IntStream.range(0, 3_000))
        .allMatch(i -> found((i % 2 == 0 ? "a" : "z") + i, 1) == 1);
    assertThat(lookUpsOfAThousand()).isLessThan(100);
  }

  @Test
  void itStartsAgainOnceItsKeysAreStale() {
    found("absent-", 1_000);
    write("gone-", 10 * KEYS, ROW, true);
    Batch removal = new Batch();
    removal.remove(Table.IDS, KeyRange.ALL);
    database.write(removal);
    write("kept-", 100, ROW, true);
    live = 100;

    found("absent-", 2_000);

    assertThat(found("kept-", 100)).isEqualTo(100);
    assertThat(lookUpsOfAThousand()).isLessThan(100);
  }

  @Test
  void aLongRunOfTombstonesIsNotTakenForTheEndOfTheTable() {
    write("a-", 30_000, null, false);
    write("z-", 100, ROW, false);
    found("absent-", 1_000);
    assertThat(found("z-", 100)).isEqualTo(100);
  }

  @Test
  void itRestsOnceAStepHasPassedManyTombstones() {
    for (int run = 0; run < 40; run++) {
      write("a-" + run + "-", 1_000, null, false);
      write("a-" + run + "-kept", 1, ROW, false);
    }

    found("absent-", 2_000);

    assertThat(lookUpsOfAThousand()).isEqualTo(1_000);
  }

  /** Rows that the filter was not told of are found only where it asks RocksDB. */
  private long lookUpsOfAThousand() {
    write("unannounced-", 1_000, ROW, false);
    return found("unannounced-", 1_000);
  }

  private long found(String prefix, int count) {
    return IntStream.range(0, count).filter(i -> filter.get(key(prefix, i)) != null).count();
  }

  private void write(String prefix, int count, byte[] row, boolean announce) {
    Batch batch = new Batch();
    for (int i = 0; i < count; i++) {
      batch.set(Table.IDS, key(prefix, i), row);
      if (announce) {
        filter.add(key(prefix, i));
      }
    }
    database.write(batch);
  }

  private static byte[] key(String prefix, int number) {
    return Keys.id(1, prefix + number);
  }
}
