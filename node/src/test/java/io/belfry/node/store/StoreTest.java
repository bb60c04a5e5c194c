package io.belfry.node.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.belfry.node.model.Policy;
import io.belfry.node.model.Refusal;
import io.belfry.node.model.Remembered;
import io.belfry.node.model.Reply;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
  private final Queue<Runnable> background = new ArrayDeque<>();
  @TempDir Path directory;

  @Test
  @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aSpareCheckpointGivesWayToASnapshotWhicheverComesFirst() {
    try (Store store = open(null)) {
      CompletableFuture<Boolean> overtaken = store.spareCheckpoint(path("a"), background::add);
      store.queues().create("q", Policy.getDefaultInstance());
      CompletableFuture<Void> snapshot = store.checkpoint(path("snapshot"), background::add);
      CompletableFuture<Boolean> late = store.spareCheckpoint(path("b"), background::add);
      while (!background.isEmpty()) {
        background.remove().run();
      }

      assertThat(overtaken).isCompletedWithValue(false);
      assertThat(path("a").resolve(Overlay.FILE_NAME)).doesNotExist();
      assertThat(late).isCompletedWithValue(false);
      assertThat(snapshot).isCompleted();
      assertThat(store.spareCheckpoint(path("c"), Runnable::run)).isCompletedWithValue(true);
    }
    try (Store store = open(path("snapshot"))) {
      assertThat(store.census().queues()).isOne();
    }
  }

  @Test
  void aSpareCheckpointGivesWayWhileASnapshotHoldsItsCopyOfTheCache() {
    try (Store store = open(null)) {
      CompletableFuture<Void> snapshot = store.checkpoint(path("snapshot"), background::add);
      background.remove().run();

      assertThat(snapshot).isNotDone();
      assertThat(store.spareCheckpoint(path("a"), Runnable::run)).isCompletedWithValue(false);
    }
  }

  @Test
  void shortAndLongAnswersAreKeptForTwoGenerationsAndLeaveNoRow() {
    List<Remembered> answers =
        IntStream.of(1, 1_000, 2_000)
            .mapToObj(length -> Refusal.newBuilder().setMessage("x".repeat(length)))
            .map(refusal -> Reply.newBuilder().setRefusal(refusal))
            .map(reply -> Remembered.newBuilder().setFingerprint(7).setReply(reply).build())
            .toList();
    try (Store store = open(null)) {
      RequestTable requests = store.requests();
      for (int i = 0; i < answers.size(); i++) {
        requests.put(1, "q", "r" + i, answers.get(i));
      }
      requests.startGeneration();
      requests.put(1, "q", "later", answers.get(1));

      assertThat(List.of("r0", "r1", "r2")).map(id -> requests.find(1, "q", id)).isEqualTo(answers);
      requests.startGeneration();
      assertThat(requests.find(1, "q", "r1")).isNull();
      assertThat(requests.find(1, "q", "later")).isEqualTo(answers.get(1));
      requests.startGeneration();
      store.checkpoint(path("snapshot"), Runnable::run).join();
    }
    try (Database database = Database.open(path("rows"), path("snapshot"), 8 << 20)) {
      List<byte[]> keys = new ArrayList<>();
      database.scan(Table.ANSWERS, KeyRange.ALL, row -> keys.add(row.key()));
      assertThat(keys).isEmpty();
    }
  }

  @Test
  void answersAreWrittenInShortRuns() {
    Remembered answer = Remembered.newBuilder().setFingerprint(7).build();
    try (Store store = Store.open(path("state"), null, 64 << 20, 8 << 20)) {
      for (int i = 0; i < 5_000; i++) {
        store.makeRoom();
        store.requests().put(1, "q", "r" + i, answer);
        assertThat(store.writeCacheBytes()).isLessThan(20_000);
      }

      assertThat(store.requests().find(1, "q", "r0")).isEqualTo(answer);
    }
  }

  @Test
  void theFirstFenceAfterARestoreLeapsAndNoneGoesBack() {
    long nowMs = Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();
    try (Store store = open(null)) {
      assertThat(store.nextFence(nowMs)).isOne();
      store.markRestored();
      store.checkpoint(path("restored"), Runnable::run).join();
    }
    try (Store store = open(path("restored"))) {
      long first = store.nextFence(nowMs);
      assertThat(first).isGreaterThan(nowMs * 1000).isLessThan(1L << 53);
      assertThat(store.nextFence(nowMs + 5)).isEqualTo(first + 1);
      store.markRestored();
      assertThat(store.nextFence(0)).isEqualTo(first + 2);
    }
  }

  private Store open(Path checkpoint) {
    return Store.open(path("state"), checkpoint, 1 << 20, 8 << 20);
  }

  private Path path(String name) {
    return directory.resolve(name);
  }
}
