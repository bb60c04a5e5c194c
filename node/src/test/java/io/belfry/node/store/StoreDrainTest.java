package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Policy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.Env;
import org.rocksdb.OptionsUtil;
import org.rocksdb.RocksDBException;

/** What a store tells its {@link DrainWatch}. Each test begins in a drain, with merges paused. */
class StoreDrainTest {
  /** Enough for a drain, even less what the write cache holds back. */
  private static final int JOBS_PER_STEP = DrainWatch.MIN_LOST_ROWS * 3 / 2;

  private static final int MAX_STEPS = 30;

  @TempDir Path directory;
  private Path state;
  private Store store;
  private StoredQueue queue;
  private int removed;

  @BeforeEach
  void beginToDrain() {
    state = directory.resolve("state");
    store = open(state, null);
    queue = store.queues().create("q", Policy.getDefaultInstance());
    for (int i = 0; i < (MAX_STEPS + 2) * JOBS_PER_STEP; i++) {
      store.makeRoom();
      store.jobs().put(queue, null, job(i), null, null);
    }
    drainUntil(() -> pausesMerges(state));
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void mergesResumeWhenTheDrainEnds() {
    await().atMost(Duration.ofSeconds(60)).until(() -> !pausesMerges(state));
  }

  @Test
  void aScanByIdResumesMergesThoughTheDrainGoesOn() {
    drainUntil(
        () -> {
          assertThat(store.scans().inIdOrder(queue, "", "", 1)).containsExactly(job(removed));
          return !pausesMerges(state);
        });
  }

  @Test
  void aSnapshotDoesNotKeepThePause() throws IOException, RocksDBException {
    Path checkpoint = directory.resolve("checkpoint");
    store.checkpoint(checkpoint, Runnable::run).join();
    long jobs = store.census().unfinishedJobs();

    Path copy = directory.resolve("copy");
    try (Store restored = open(copy, checkpoint)) {
      assertThat(pausesMerges(copy)).isFalse();
      assertThat(restored.census().unfinishedJobs()).isEqualTo(jobs);
    }
  }

  /** With this much memory no level fills up, which would resume the merges too. */
  private static Store open(Path state, Path checkpoint) {
    return Store.open(state, checkpoint, 1 << 20, 1 << 30);
  }

  private void drainUntil(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(DrainWatch.BEAT.dividedBy(2))
        .until(
            () -> {
              drainOneStep();
              return condition.call();
            });
  }

  /** It also rewrites twice as many rows, as leases do, which must not count as a gain. */
  private void drainOneStep() {
    assertThat(removed).as("jobs removed in vain").isLessThan(MAX_STEPS * JOBS_PER_STEP);
    for (int i = 0; i < JOBS_PER_STEP; i++) {
      store.makeRoom();
      store.jobs().remove(queue, job(removed++));
      for (int share = MAX_STEPS; share < MAX_STEPS + 2; share++) {
        JobRecord stays = job(share * JOBS_PER_STEP + i);
        store.jobs().put(queue, stays, stays, null, null);
      }
    }
  }

  private static JobRecord job(int number) {
    return JobRecord.newBuilder().setId("id-" + (1_000_000 + number)).setSequence(number).build();
  }

  private static boolean pausesMerges(Path state) throws IOException, RocksDBException {
    Path options =
        state.resolve(OptionsUtil.getLatestOptionsFileName(state.toString(), Env.getDefault()));
    return Files.readString(options).contains("disable_auto_compactions=true");
  }
}
