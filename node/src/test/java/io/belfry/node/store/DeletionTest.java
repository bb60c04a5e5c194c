package io.belfry.node.store;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How RocksDB gets rid of a large table that it has compacted away. */
class DeletionTest {
  private final Random random = new Random(1);
  @TempDir Path directory;

  @ParameterizedTest(name = "shared: {0}")
  @ValueSource(booleans = {true, false})
  void itIsCutInStepsUnlessASnapshotSharesIt(boolean shared) throws IOException {
    Path state = directory.resolve("state");
    try (Database database = Database.open(state, null, 12 << 20)) {
      write(database, Table.BODIES, 6);
      database.checkpoint(directory.resolve("snapshot"));
      Path saved = filesOf(directory.resolve("snapshot"), ".sst").get(0);
      long size = Files.size(saved);
      try (RandomAccessFile table = new RandomAccessFile(saved.toFile(), "r")) {
        if (!shared) {
          Files.delete(saved);
        }
        // Only a quarter of the database may wait to be deleted in steps.
        write(database, Table.ANSWERS, 100);
        // Each of these fills a write buffer, and their tables are merged with the first.
        for (int round = 0; round < 8; round++) {
          write(database, Table.BODIES, 3);
        }
        await()
            .atMost(60, SECONDS)
            .until(
                () ->
                    Files.notExists(state.resolve(saved.getFileName()))
                        && filesOf(state, ".trash").isEmpty());

        if (shared) {
          assertThat(table.length()).isEqualTo(size);
          TableFiles.check(saved);
        } else {
          assertThat(table.length()).isLessThan(size);
        }
      }
    }
  }

  private void write(Database database, Table table, int mebibytes) {
    Batch batch = new Batch();
    for (int key = 0; key < mebibytes; key++) {
      byte[] value = new byte[1 << 20];
      random.nextBytes(value);
      batch.set(table, Ints.toByteArray(key), value);
    }
    database.write(batch);
  }

  private static List<Path> filesOf(Path parent, String suffix) throws IOException {
    return MoreFiles.listFiles(parent).stream()
        .filter(file -> file.toString().endsWith(suffix))
        .toList();
  }
}
