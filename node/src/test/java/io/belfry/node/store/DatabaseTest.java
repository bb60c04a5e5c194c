package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
  private static final long BUDGET_BYTES = 8 << 20;
  private static final byte[] KEY = {1};

  @TempDir Path directory;

  @Test
  void aWorkingCopyStartsFromTheCheckpointAndLeavesItAsItIs() {
    Path state = directory.resolve("state");
    Path checkpoint = directory.resolve("checkpoint");
    try (Database database = Database.open(state, null, BUDGET_BYTES)) {
      write(database, 1);
      database.checkpoint(checkpoint);
      Overlay.write(checkpoint, new Slots(new Arena()).snapshot());
    }
    for (int run = 0; run < 2; run++) {
      try (Database database = Database.open(state, checkpoint, BUDGET_BYTES)) {
        assertThat(database.get(Table.IDS, KEY)).containsExactly(1);
        write(database, 2);
        database.checkpoint(directory.resolve("later-" + run));
      }
    }
  }

  @Test
  void aFileThatWasDamagedBeforeItsFirstSnapshotIsCaught() throws IOException {
    Path checkpoint = directory.resolve("checkpoint");
    try (Database database = Database.open(directory.resolve("state"), null, BUDGET_BYTES)) {
      write(database, 1);
      database.checkpoint(checkpoint);
      flipABit(checkpoint);

      assertThatThrownBy(() -> database.verify(checkpoint))
          .hasMessageContainingAll("checksum", "start the node again");
    }
  }

  @Test
  void aDamagedRowAmongManyIsNotTakenForAnAbsentOne() throws IOException {
    Path checkpoint = directory.resolve("checkpoint");
    try (Database database = Database.open(directory.resolve("state"), null, BUDGET_BYTES)) {
      write(database, 1);
      database.checkpoint(checkpoint);
      // The checkpoint's table is a link to the database's own.
      flipABit(checkpoint);

      assertThatThrownBy(() -> database.getAll(Table.IDS, List.of(new byte[] {0}, KEY)))
          .hasMessageContainingAll("checksum", "start the node again");
    }
  }

  private static void flipABit(Path checkpoint) throws IOException {
    Path table =
        MoreFiles.listFiles(checkpoint).stream().filter(TableFiles::isTableFile).findAny().get();
    byte[] bytes = Files.readAllBytes(table);
    bytes[3] ^= 1;
    Files.write(table, bytes);
  }

  private static void write(Database database, int value) {
    Batch batch = new Batch();
    batch.set(Table.IDS, KEY, new byte[] {(byte) value});
    database.write(batch);
  }
}
