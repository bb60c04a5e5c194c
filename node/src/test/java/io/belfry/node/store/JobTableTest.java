package io.belfry.node.store;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.belfry.node.model.Gathering;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Series;
import io.belfry.node.model.TimeKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The table against a map, wherever its jobs lie: in the cache, in rows or in an overlay. */
class JobTableTest {
  private record Job(JobRecord record, ByteString payload, Notes notes) {}

  private final Random random = new Random(1);
  private final Map<String, Job> jobs = new HashMap<>();
  private long nowMs;
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(ints = {20_000, 1 << 20, 64 << 20})
  void itHoldsWhatWasPut(int cacheBytes) {
    Path snapshot = null;
    for (int run = 0; run < 3; run++) {
      try (Store store = open(snapshot, cacheBytes)) {
        if (run == 0) {
          store.queues().create("q", Policy.getDefaultInstance());
        }
        for (int i = 0; i < 6; i++) {
          change(store, 2_000);
          assertHolds(store, jobs);
        }
        snapshot = directory.resolve("snapshot-" + run);
        store.checkpoint(snapshot, Runnable::run).join();
      }
    }
  }

  @Test
  void aSnapshotIsUntouchedByWhatHappensWhileItIsWritten() {
    Path snapshot = directory.resolve("snapshot");
    Queue<Runnable> background = new ArrayDeque<>();
    Map<String, Job> atSnapshot;
    try (Store store = open(null, 64 << 20)) {
      store.queues().create("q", Policy.getDefaultInstance());
      change(store, 2_500);
      atSnapshot = Map.copyOf(jobs);
      var saved = store.checkpoint(snapshot, background::add);
      change(store, 1_000);
      background.remove().run();
      // Long enough for each of the snapshot's slots to be written, and its memory used again.
      change(store, 10_000);
      while (!background.isEmpty()) {
        background.remove().run();
      }
      assertThat(saved).isCompleted();
      assertHolds(store, jobs);
    }
    try (Store store = open(snapshot, 64 << 20)) {
      assertHolds(store, atSnapshot);
    }
  }

  @ParameterizedTest
  @CsvSource({"1000, 800000, 930000", "60000, 180000, 290000"})
  void jobsThatWillNotComeDueInTheCacheFillLessOfIt(long dueTimeMs, long least, long most) {
    try (Store store = open(null, 1 << 20)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      for (int i = 0; i < 10_000; i++) {
        store.prepare(0);
        var job = JobRecord.newBuilder().setId("j" + i).setDueTimeMs(dueTimeMs).setSequence(i);
        store.jobs().put(queue, null, job.build(), null, null);
      }

      assertThat(store.writeCacheBytes()).isBetween(least, most);
    }
  }

  @Test
  void aLightLoadIsWrittenInShortRuns() {
    try (Store store = open(null, 64 << 20)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      long longestRun = 0;
      // A job a millisecond comes for 5 s, and then goes just as slowly.
      for (int ms = 0; ms < 15_000; ms++) {
        long before = queue.jobsOnDisk;
        store.prepare(ms);
        longestRun = Math.max(longestRun, Math.abs(queue.jobsOnDisk - before));
        if (ms < 5_000) {
          store.jobs().put(queue, null, numbered(ms), null, null);
        } else if (ms >= 10_000) {
          store.jobs().remove(queue, numbered(ms - 10_000));
        }
      }

      assertThat(longestRun).isBetween(10L, 50L);
      assertThat(queue.jobsOnDisk).isLessThan(50);
    }
  }

  @Test
  void aDrainIsWrittenInLongRuns() {
    try (Store store = open(null, 64 << 20)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      for (int i = 0; i < 4_000; i++) {
        store.jobs().put(queue, null, numbered(i), null, null);
      }
      store.prepare(10_000);
      for (int i = 0; i < 4_000; i++) {
        store.prepare(10_000 + i / 20);
        store.jobs().remove(queue, numbered(i));
      }

      assertThat(queue.jobsOnDisk).isEqualTo(4_000);
    }
  }

  @Test
  void aDamagedOverlayIsRefused() throws IOException {
    Path snapshot = directory.resolve("snapshot");
    try (Store store = open(null, 64 << 20)) {
      store.queues().create("q", Policy.getDefaultInstance());
      change(store, 100);
      store.checkpoint(snapshot, Runnable::run).join();
    }
    Path overlay = snapshot.resolve(Overlay.FILE_NAME);
    byte[] whole = Files.readAllBytes(overlay);
    byte[] flipped = whole.clone();
    flipped[whole.length / 2] ^= 1;
    for (byte[] damaged :
        List.of(
            flipped,
            Arrays.copyOf(whole, whole.length - 8),
            Arrays.copyOf(whole, whole.length + 1),
            new byte[whole.length])) {
      Files.write(overlay, damaged);
      assertThatThrownBy(() -> open(snapshot, 1 << 20)).hasMessageContaining("overlay");
      assertThatThrownBy(() -> TableFiles.check(overlay)).hasMessageContaining("overlay");
    }
    Files.delete(overlay);
    assertThatThrownBy(() -> open(snapshot, 1 << 20)).hasMessageContaining("overlay is missing");
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 20, 60})
  void pageAfterPageGivesEveryWaitingJobInOrder(int limit) {
    try (Store store = open(null, 64 << 20)) {
      StoredQueue queue = store.queues().create("q", Policy.getDefaultInstance());
      change(store, 2_500);
      List<JobRecord> left =
          jobs.values().stream()
              .map(Job::record)
              .filter(job -> job.getLane() == Lane.LANE_WAITING)
              .sorted(comparing(TimeKey::of))
              .toList();
      assertThat(left).hasSizeGreaterThan(5 * limit);

      for (; !left.isEmpty(); left = left.subList(Math.min(limit, left.size()), left.size())) {
        TimeKey from = TimeKey.of(left.get(0));
        assertThat(
                store
                    .scans()
                    .pageInTimeOrder(queue, Lane.LANE_WAITING, from, TimeKey.LAST, limit)
                    .jobs())
            .isEqualTo(left.subList(0, Math.min(limit, left.size())));
      }
    }
  }

  @Test
  void aPackedRecordKeepsEveryField() {
    JobRecord.Builder job =
        JobRecord.newBuilder()
            .setId("a")
            .setLane(Lane.LANE_DEAD)
            .setDelivered(true)
            .setSeries(Series.newBuilder().setCount(3))
            .setGathering(Gathering.getDefaultInstance());
    for (FieldDescriptor field : JobRecord.getDescriptor().getFields()) {
      if (field.getJavaType() == FieldDescriptor.JavaType.LONG) {
        job.setField(field, random.nextLong());
      } else if (field.getJavaType() == FieldDescriptor.JavaType.INT) {
        job.setField(field, random.nextInt());
      }
    }
    assertThat(job.getAllFields()).hasSameSizeAs(JobRecord.getDescriptor().getFields());
    Arena arena = new Arena();
    long address = arena.allocate(PackedRecord.BYTES);

    PackedRecord.write(arena, address, job.build());

    assertThat(PackedRecord.read(arena, address, "a")).isEqualTo(job.build());
  }

  private void change(Store store, int steps) {
    StoredQueue queue = store.queues().find("q");
    for (int step = 0; step < steps; step++) {
      store.prepare(nowMs++);
      String id = "jöb-" + random.nextInt(3_000);
      Job old = jobs.get(id);
      JobRecord before = store.jobs().find(queue, id);
      assertThat(before).isEqualTo(old == null ? null : old.record());
      if (old != null && random.nextInt(3) == 0) {
        store.jobs().remove(queue, before);
        jobs.remove(id);
        continue;
      }
      boolean newBody = old == null || random.nextBoolean();
      ByteString payload = newBody ? payload() : old.payload();
      Notes notes =
          newBody ? Notes.newBuilder().setLastError("e".repeat(step % 3)).build() : old.notes();
      JobRecord after =
          JobRecord.newBuilder()
              .setId(id)
              .setLaneValue(random.nextInt(3))
              .setDueTimeMs(random.nextInt(200) - 100)
              .setLeaseEndTimeMs(random.nextInt(200))
              .setSequence(store.nextNumber())
              .setSerial(newBody ? store.nextNumber() : before.getSerial())
              .setPayloadBytes(payload.size())
              .setNotesBytes(notes.getSerializedSize())
              .build();
      store.jobs().put(queue, before, after, newBody ? payload : null, newBody ? notes : null);
      jobs.put(id, new Job(after, payload, notes));
    }
  }

  /** Some are empty, and a few larger than a chunk of the cache or a block of the overlay. */
  private ByteString payload() {
    byte[] bytes = new byte[random.nextInt(400) == 0 ? 300_000 : 100 * random.nextInt(4)];
    random.nextBytes(bytes);
    return ByteString.copyFrom(bytes);
  }

  private void assertHolds(Store store, Map<String, Job> expected) {
    StoredQueue queue = store.queues().find("q");
    JobTable table = store.jobs();
    Map<String, Job> found = new HashMap<>();
    List<JobRecord> records = store.scans().inIdOrder(queue, "j", "", 10_000);
    Iterator<ByteString> payloads = table.payloads(queue, records).iterator();
    for (JobRecord job : records) {
      found.put(job.getId(), new Job(job, payloads.next(), table.notes(queue, job)));
    }
    assertThat(found.equals(expected)).isTrue();
    for (int limit : List.of(1, 7, 100, 10_000)) {
      Lane lane = Lane.forNumber(random.nextInt(3));
      TimeKey from = TimeKey.at(random.nextInt(150) - 100);
      TimeKey until = TimeKey.at(50 + random.nextInt(150));
      assertThat(store.scans().pageInTimeOrder(queue, lane, from, until, limit).jobs())
          .isEqualTo(
              expected.values().stream()
                  .map(Job::record)
                  .filter(job -> job.getLane() == lane)
                  .filter(job -> !TimeKey.of(job).isBefore(from) && TimeKey.of(job).isBefore(until))
                  .sorted(comparing(TimeKey::of))
                  .limit(limit)
                  .toList());
    }
  }

  private static JobRecord numbered(int number) {
    return JobRecord.newBuilder().setId("j" + number).setSequence(number).build();
  }

  private Store open(Path snapshot, int cacheBytes) {
    return Store.open(directory.resolve("state"), snapshot, cacheBytes, 8 << 20);
  }
}
