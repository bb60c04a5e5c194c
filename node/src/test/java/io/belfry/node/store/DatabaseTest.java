package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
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

  @Test
  void aSkimStopsEarlyWhereTombstonesLieBetweenItsKeys() {
    try (Database database = Database.open(directory.resolve("state"), null, 256 << 20)) {
      Batch batch = new Batch();
      for (int i = 0; i < 300_000; i++) {
        batch.set(Table.IDS, Keys.id(1, "id-" + (1_000_000 + i)), i % 1_000 == 0 ? KEY : null);
      }
      database.write(batch);

      List<byte[]> seen = new ArrayList<>();
      byte[] next = database.skimKeys(Table.IDS, KeyRange.ALL.start(), 1_000, seen::add);
      assertThat(seen).hasSizeBetween(20, 22);

      while (next != null) {
        next = database.skimKeys(Table.IDS, next, 1_000, seen::add);
      }
      assertThat(seen).hasSize(300);
    }
  }

  @Test
  void theOverlaysJobsGetFilesOfTheirOwn() {
    Path checkpoint = directory.resolve("checkpoint");
    try (Store store = Store.open(directory.resolve("first"), null, 64 << 20, BUDGET_BYTES)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      JobRecord job = JobRecord.newBuilder().setId("a").setSerial(1).setPayloadBytes(1).build();
      store.jobs().put(queue, null, job, ByteString.copyFromUtf8("x"), null);
      store.checkpoint(checkpoint, Runnable::run).join();
    }
    Path state = directory.resolve("state");
    try (Database database = Database.open(state, checkpoint, BUDGET_BYTES)) {
      // One for the times, and one for the bodies.
      await()
          .atMost(Duration.ofSeconds(60))
          .untilAsserted(() -> assertThat(tables(state)).hasSize(tables(checkpoint).size() + 2));
      assertThat(database.lastKey(Table.BODIES)).isNotNull();
    }
  }

  private static List<Path> tables(Path parent) throws IOException {
    return MoreFiles.listFiles(parent).stream().filter(TableFiles::isTableFile).toList();
  }

  private static void flipABit(Path checkpoint) throws IOException {
    Path table = tables(checkpoint).get(0);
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
