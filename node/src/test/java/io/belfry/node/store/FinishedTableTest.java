package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Policy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A finished id is found whether it is in the buffer, in a bundle or in a row of its own. */
class FinishedTableTest {
  private static final int SMALL_CACHE = 64 << 10;
  private static final int LARGE_CACHE = 1 << 20;
  private static final long HOUR_MS = 3_600_000;

  private record Finish(long generation, FinishedRecord record) {}

  @TempDir Path directory;
  private Store store;
  private int snapshots;

  @AfterEach
  void close() {
    if (store != null) {
      store.close();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void anIdHasItsLatestRecordUntilItsGenerationOrItsQueueGoes(long seed) {
    Random random = new Random(seed);
    List<Long> retentionsMs = List.of(2_000L, 9_000L, HOUR_MS);
    Map<String, Map<String, Finish>> model = new HashMap<>();
    reopen(null, SMALL_CACHE);
    for (int nowMs = 1; nowMs <= 40_000; nowMs++) {
      int which = random.nextInt(retentionsMs.size());
      StoredQueue queue = queue("q" + which, retentionsMs.get(which));
      Map<String, Finish> ids = model.computeIfAbsent(queue.name(), name -> new HashMap<>());
      String id = "é" + random.nextInt(3_000);
      FinishedRecord record = record(nowMs, random.nextInt(500) == 0 ? 70_000 : 0);
      store.prepare(nowMs);
      store.finished().put(queue, id, record, nowMs);
      ids.put(
          id, new Finish(queue.generations.get(queue.generations.size() - 1).getNumber(), record));

      if (random.nextInt(200) == 0) {
        store.finished().sweep(queue, nowMs);
        ids.values().removeIf(it -> it.generation() < queue.generations.get(0).getNumber());
      }
      String asked = "é" + random.nextInt(3_000);
      assertThat(store.finished().find(queue, asked))
          .isEqualTo(ids.containsKey(asked) ? ids.get(asked).record() : null);
      if (random.nextInt(10_000) == 0) {
        store.queues().delete(queue);
        ids.clear();
      } else if (random.nextInt(3_000) == 0) {
        reopen(snapshot(), random.nextBoolean() ? SMALL_CACHE : LARGE_CACHE);
      }
    }

    // No row outlives its generation, wherever it lay when that went.
    for (StoredQueue queue : store.queues().after("")) {
      store.finished().sweep(queue, 9 * HOUR_MS);
    }
    Path last = snapshot();
    assertThat(count(last, Table.FINISHED, KeyRange.ALL)).isZero();
    assertThat(count(last, Table.CATALOG, Keys.bundles())).isZero();
  }

  @Test
  void idsThatAreForgottenInTimeNeverGetRowsAndTheirPagesGo() {
    reopen(null, LARGE_CACHE);
    StoredQueue queue = queue("q", HOUR_MS);
    finish(queue, 0, 20_000);
    Path full = snapshot();
    assertThat(count(full, Table.FINISHED, KeyRange.ALL)).isZero();
    assertThat(count(full, Table.PAGES, KeyRange.ALL)).isBetween(50, 500);

    store.finished().sweep(queue, 2 * HOUR_MS);

    // RocksDB first has to move the newest file down, in the background.
    eventually().until(() -> count(snapshot(), Table.PAGES, KeyRange.ALL) == 0);
    reopen(full, LARGE_CACHE);
    assertFinds(queue("q", HOUR_MS), 20_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {SMALL_CACHE, LARGE_CACHE})
  void theOldestIdsGetRowsSoThatBundlesAndPagesStayFew(int cacheBytes) {
    reopen(null, cacheBytes);
    StoredQueue queue = queue("q", HOUR_MS);
    for (int from = 0; from < 100_000; from += 10_000) {
      finish(queue, from, from + 10_000);
      snapshot();
    }

    Path last = snapshot();
    // A filter takes two bytes an id, and all of them a sixteenth of the cache.
    assertThat(100_000 - count(last, Table.FINISHED, KeyRange.ALL)).isBetween(1, cacheBytes / 32);
    eventually().until(() -> count(snapshot(), Table.PAGES, KeyRange.ALL) < 400);
    assertFinds(queue, 100_000);
  }

  @Test
  void oneOldIdDoesNotKeepThePagesOfForgottenOnesOnDisk() {
    reopen(null, SMALL_CACHE);
    StoredQueue slow = queue("slow", HOUR_MS);
    finish(slow, 0, 1);
    for (int round = 0; round < 130; round++) {
      StoredQueue brief = queue("brief", HOUR_MS);
      finish(brief, 0, 100);
      store.queues().delete(brief);
    }

    assertThat(count(snapshot(), Table.FINISHED, KeyRange.ALL)).isOne();
    eventually().until(() -> count(snapshot(), Table.PAGES, KeyRange.ALL) == 0);
    assertFinds(slow, 1);
  }

  @Test
  void theDigestSeesEachRecordButNotWhereItLies() {
    List<String> digests =
        IntStream.of(SMALL_CACHE, LARGE_CACHE, LARGE_CACHE + 1)
            .mapToObj(
                cacheBytes -> {
                  reopen(null, cacheBytes);
                  StoredQueue queue = queue("q", HOUR_MS);
                  finish(queue, 0, 5_000);
                  store.finished().put(queue, "job-7", record(cacheBytes % 2, 0), 0);
                  return StateDigest.of(snapshot(), directory.resolve("scratch"));
                })
            .toList();

    assertThat(digests.get(1)).isEqualTo(digests.get(0)).isNotEqualTo(digests.get(2));
  }

  @Test
  void aMissingPageIsAnErrorAndNotAForgottenId() {
    try (Database database = Database.open(directory.resolve("rows"), null, 8 << 20)) {
      Rows rows = new Rows(database);
      FinishedRows finished = new FinishedRows(database, rows, LARGE_CACHE, LARGE_CACHE);
      finished.put(1, 2, "a", new byte[] {3});
      finished.write();
      rows.set(Table.PAGES, Keys.page(1, 0), null);
      rows.write();

      assertThatThrownBy(() -> finished.get(1, 2, "a")).hasMessageContaining("is missing");
      assertThatThrownBy(finished::unpackAll).hasMessageContaining("is missing");
    }
  }

  @Test
  void fewAbsentIdsCostAPage() {
    try (Database database = Database.open(directory.resolve("rows"), null, 8 << 20)) {
      Rows rows = new Rows(database);
      FinishedRows finished = new FinishedRows(database, rows, LARGE_CACHE, LARGE_CACHE);
      IntStream.range(0, 20_000).forEach(i -> finished.put(1, 2, "job-" + i, new byte[] {3}));
      finished.write();
      // Each read of a page now fails, and so can be counted.
      rows.abandon(Table.PAGES, KeyRange.ALL);
      rows.write();

      long reads =
          IntStream.range(20_000, 120_000)
              .filter(i -> catchThrowable(() -> finished.get(1, 2, "job-" + i)) != null)
              .count();
      System.out.println("Absent ids that cost a page, of 100,000: " + reads);
      assertThat(reads).isBetween(1L, 300L);
    }
  }

  @Test
  void aBufferThatGrewDuringACheckpointBecomesBundlesOfTheUsualSize() {
    try (Database database = Database.open(directory.resolve("rows"), null, 8 << 20)) {
      FinishedRows finished = new FinishedRows(database, new Rows(database), 10_000, LARGE_CACHE);
      // With its key and overhead, each row counts for 100 bytes.
      IntStream.range(0, 850).forEach(i -> finished.put(1, 2, "" + (100 + i % 800), row(i)));
      finished.write();

      assertThat(Keys.pageBundle(database.lastKey(Table.PAGES))).isEqualTo(8);
      for (int i = 50; i < 850; i++) {
        assertThat(finished.get(1, 2, "" + (100 + i % 800))).isEqualTo(row(i));
      }
    }
  }

  private static byte[] row(int number) {
    return "%57d".formatted(number).getBytes(UTF_8);
  }

  /** The committed snapshot has too few finished ids to hold such a row. */
  @Test
  void theRowOfAnUnpackedIdIsPartOfTheFormat() {
    try (Database database = Database.open(directory.resolve("rows"), null, 8 << 20)) {
      Rows rows = new Rows(database);
      byte[] key = HexFormat.of().parseHex("0000000000000001" + "0000000000000002" + "61");
      rows.set(Table.FINISHED, key, row(3));
      rows.write();

      assertThat(new FinishedRows(database, rows, 1, 1).get(1, 2, "a")).isEqualTo(row(3));
    }
  }

  /** Stored bundles could not be read if it changed. */
  @Test
  void theHashOfAKeyIsPartOfTheFormat() {
    byte[] key = "an id of over two words: 订单".getBytes(UTF_8);

    assertThat(IdHash.of(42, key, 0, key.length)).isEqualTo(0xff307923f6228137L);
  }

  private void finish(StoredQueue queue, int from, int to) {
    for (int i = from; i < to; i++) {
      store.prepare(0);
      store.finished().put(queue, "job-" + i, record(i, 0), 0);
    }
  }

  private void assertFinds(StoredQueue queue, int count) {
    assertThat(
            IntStream.range(0, count)
                .filter(i -> !record(i, 0).equals(store.finished().find(queue, "job-" + i)))
                .limit(10))
        .isEmpty();
    assertThat(store.finished().find(queue, "job-" + count)).isNull();
  }

  private static ConditionFactory eventually() {
    return await().pollInSameThread().atMost(Duration.ofMinutes(1));
  }

  private static FinishedRecord record(long fence, int errorLength) {
    return FinishedRecord.newBuilder()
        .setJob(JobRecord.newBuilder().setFence(fence))
        .setNotes(Notes.newBuilder().setLastError("x".repeat(errorLength)))
        .build();
  }

  private StoredQueue queue(String name, long retentionMs) {
    StoredQueue queue = store.queues().find(name);
    return queue != null
        ? queue
        : store.queues().create(name, Policy.newBuilder().setRetentionMs(retentionMs).build());
  }

  private Path snapshot() {
    Path snapshot = directory.resolve("snapshot-" + ++snapshots);
    store.checkpoint(snapshot, Runnable::run).join();
    return snapshot;
  }

  private void reopen(Path snapshot, int cacheBytes) {
    close();
    store = Store.open(directory.resolve("state"), snapshot, cacheBytes, 8 << 20);
  }

  private int count(Path snapshot, Table table, KeyRange range) {
    int[] rows = {0};
    try (Database database = Database.open(directory.resolve("rows"), snapshot, 8 << 20)) {
      database.scan(table, range, row -> ++rows[0] > 0);
    }
    return rows[0];
  }
}
