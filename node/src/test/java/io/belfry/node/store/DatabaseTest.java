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
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.Env;
import org.rocksdb.OptionsUtil;
import org.rocksdb.RocksDBException;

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
  void aDrainPausesMergesOfIdsAndItsEndResumesThem() {
    Path state = directory.resolve("state");
    try (Store store = Store.open(state, null, 1 << 20, BUDGET_BYTES)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      drainUntilPaused(store, queue, state);

      await().atMost(Duration.ofSeconds(60)).until(() -> !pausesMerges(state));
    }
  }

  @Test
  void aScanByIdResumesMergesThoughTheDrainGoesOn() {
    Path state = directory.resolve("state");
    // With this much memory no level fills up, which would resume them too.
    try (Store store = Store.open(state, null, 1 << 20, 1 << 30)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      store.jobs().put(queue, null, JobRecord.newBuilder().setId("stays").build(), null, null);
      drainUntilPaused(store, queue, state);

      await()
          .atMost(Duration.ofSeconds(60))
          .pollDelay(Duration.ZERO)
          .pollInterval(DrainWatch.BEAT.dividedBy(2))
          .until(
              () -> {
                fillAndDrain(store, queue);
                assertThat(store.jobs().inIdOrder(queue, "", "", 2)).hasSize(1);
                return !pausesMerges(state);
              });
    }
  }

  /** A pause of the machine can make one drain too slow to count. */
  private static void drainUntilPaused(Store store, StoredQueue queue, Path state) {
    await()
        .atMost(Duration.ofSeconds(60))
        .pollDelay(Duration.ZERO)
        .pollInterval(DrainWatch.BEAT)
        .until(
            () -> {
              if (pausesMerges(state)) {
                return true;
              }
              fillAndDrain(store, queue);
              return false;
            });
  }

  private static void fillAndDrain(Store store, StoredQueue queue) {
    List<JobRecord> jobs =
        IntStream.range(0, 5 * DrainWatch.MIN_LOST_ROWS)
            .mapToObj(i -> JobRecord.newBuilder().setId("id-" + i).setSerial(i).build())
            .toList();
    for (JobRecord job : jobs) {
      store.makeRoom();
      store.jobs().put(queue, null, job, null, null);
    }
    for (JobRecord job : jobs) {
      store.makeRoom();
      store.jobs().remove(queue, job);
    }
  }

  private static boolean pausesMerges(Path state) throws IOException, RocksDBException {
    Path options =
        state.resolve(OptionsUtil.getLatestOptionsFileName(state.toString(), Env.getDefault()));
    return Files.readString(options).contains("disable_auto_compactions=true");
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
