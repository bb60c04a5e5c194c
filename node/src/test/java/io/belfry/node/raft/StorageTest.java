package io.belfry.node.raft;

import static io.belfry.node.raft.PeerProto.Standing.STANDING_ASKING;
import static io.belfry.node.raft.PeerProto.Standing.STANDING_VOTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files of one node, without JRaft running on them. */
class StorageTest {
  private static final int ENTRIES = 40;
  private static final int SNAPSHOT_INDEX = 20;

  @TempDir Path directory;
  private final List<Throwable> fatal = new ArrayList<>();
  private Storage storage;

  static RaftSettings settings(Path directory, int members) {
    return new RaftSettings(
        "n1",
        "test",
        IntStream.rangeClosed(1, members).mapToObj(i -> new Member("n" + i, "", "")).toList(),
        /* join= */ false,
        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
        PeerSecurity.PLAINTEXT,
        directory,
        TestCluster.tuning(1, 1));
  }

  static LogEntry entry(long index, long term, int bytes) {
    byte[] data = new byte[bytes];
    new Random(index * 1_000 + term).nextBytes(data);
    LogEntry entry = new LogEntry(EntryType.ENTRY_TYPE_DATA);
    entry.setId(new LogId(index, term));
    entry.setData(ByteBuffer.wrap(data));
    return entry;
  }

  static SavedSnapshot publish(SnapshotShelf shelf, long index) throws IOException {
    SnapshotMeta meta =
        SnapshotMeta.newBuilder().setLastIncludedIndex(index).setLastIncludedTerm(1).build();
    return shelf.publish(SavedSnapshot.describe(shelf.savingDirectory(), meta, shelf.latest()));
  }

  private void snapshot(long index) throws IOException {
    Path files = SavedSnapshot.filesIn(storage.snapshots().savingDirectory());
    Files.writeString(Files.createDirectories(files).resolve("1.sst"), "state after " + index);
    publish(storage.snapshots(), index);
  }

  private void open(int members) throws IOException {
    close();
    storage = new Storage(settings(directory, members), new Failure(fatal::add));
  }

  @AfterEach
  void close() throws IOException {
    if (storage != null) {
      storage.close();
      storage = null;
    }
  }

  /** A voter with several segments, the first of which its snapshot covers. */
  private void fill() throws IOException {
    open(3);
    storage.vote().update(it -> it.setStanding(STANDING_VOTING).setTerm(7).setVotedFor("n2"));
    for (int first = 1; first <= ENTRIES; first += 5) {
      storage
          .log()
          .appendEntries(
              LongStream.range(first, first + 5).mapToObj(it -> entry(it, 1, 1_100)).toList());
    }
    snapshot(SNAPSHOT_INDEX);
    close();
  }

  private void assertWhole() throws IOException {
    assertThat(storage.vote().get().getStanding()).isEqualTo(STANDING_VOTING);
    assertThat(storage.vote().getTerm()).isEqualTo(7);
    assertThat(storage.vote().getVotedFor()).isEqualTo(Jraft.peerId("n2"));
    assertThat(storage.snapshots().lastId().getIndex()).isEqualTo(SNAPSHOT_INDEX);
    assertThat(Damage.find(directory.resolve("snapshots"), ".sst")).hasContent("state after 20");
    assertThat(storage.log().getFirstLogIndex()).isLessThanOrEqualTo(SNAPSHOT_INDEX + 1);
    for (long index = storage.log().getFirstLogIndex(); index <= ENTRIES; index++) {
      assertThat(storage.log().getEntry(index)).isEqualTo(entry(index, 1, 1_100));
    }
  }

  static LongStream seeds() {
    return LongStream.range(0, 4);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void theLogMatchesAMapThroughTruncationsAndRestarts(long seed) throws IOException {
    Random random = new Random(seed);
    TreeMap<Long, LogEntry> model = new TreeMap<>();
    long covered = 0;
    long term = 1;
    long nowNanos = System.nanoTime();
    open(3);
    for (int step = 0; step < 80; step++) {
      long last = model.isEmpty() ? covered : model.lastKey();
      nowNanos += 2_000_000_000L;
      storage.log().tidy(nowNanos);
      switch (random.nextInt(10)) {
        case 0 -> open(3);
        case 1 -> {
          long kept = random.nextLong(covered, last + 1);
          if (kept < last) {
            assertThat(storage.log().truncateSuffix(kept)).isTrue();
            model.tailMap(kept, false).clear();
            term++;
          }
        }
        case 2 -> {
          covered = random.nextLong(covered + 1, last + 5);
          snapshot(covered);
          if (random.nextInt(4) == 0) {
            assertThat(storage.log().reset(covered + 1)).isTrue();
            model.clear();
          } else {
            assertThat(storage.log().truncatePrefix(covered + 1)).isTrue();
            model.headMap(covered, true).clear();
          }
        }
        default -> {
          List<LogEntry> batch = new ArrayList<>();
          for (int i = random.nextInt(1, 4); i > 0; i--) {
            batch.add(entry(++last, term, random.nextInt(1, 9_000)));
            model.put(last, batch.get(batch.size() - 1));
          }
          assertThat(storage.log().appendEntries(batch)).isEqualTo(batch.size());
        }
      }
      model.forEach((index, entry) -> assertThat(storage.log().getEntry(index)).isEqualTo(entry));
      long end = model.isEmpty() ? covered : model.lastKey();
      assertThat(Math.max(covered, storage.log().getLastLogIndex())).isEqualTo(end);
      assertThat(storage.log().getEntry(end + 1)).isNull();
    }
    assertThat(storage.vote().get().getLostData()).isFalse();
    assertThat(fatal).isEmpty();
  }

  /** Every file in turn gets a flipped bit, a cut tail, or is deleted. */
  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void afterAnyDamageANodeHasEverythingOrDoesNotVote(long seed) throws IOException {
    Random random = new Random(seed);
    int recoveries = 0;
    for (int victim = 0; victim < 7; victim++) {
      close();
      Disk.deleteTree(directory);
      fill();
      Path file;
      try (Stream<Path> paths = Files.walk(directory)) {
        List<Path> files = paths.filter(Files::isRegularFile).sorted().toList();
        assertThat(files).hasSize(7);
        file = files.get(victim);
      }
      switch ((int) (seed % 4)) {
        case 0 -> Files.delete(file);
        case 1 -> Damage.cutTail(file, random.nextLong(1, Files.size(file) + 1));
        case 2 -> Damage.flipBit(file, Files.size(file) - 1);
        default -> Damage.flipBit(file, random.nextLong(Files.size(file)));
      }

      // The second start must come to the same view, though the evidence is gone.
      open(3);
      open(3);
      if (storage.vote().get().getLostData()) {
        assertThat(storage.vote().get().getStanding()).isEqualTo(STANDING_ASKING);
        recoveries++;
      } else {
        assertWhole();
      }
    }
    assertThat(recoveries)
        .as("all but the covered segment, and a flip in the mark")
        .isBetween(5, 6);
  }

  @Test
  void aTornWriteIsDroppedButTheSameCutInASyncedEntryIsDamage() throws IOException {
    fill();
    Path mark = directory.resolve("log/synced");
    byte[] markBeforeWrite = Files.readAllBytes(mark);
    open(3);
    storage.log().appendEntry(entry(ENTRIES + 1, 1, 100));
    close();
    Damage.cutTail(Damage.find(directory, ".log"), 10);

    assertThatThrownBy(() -> open(1))
        .isInstanceOf(StartException.class)
        .hasMessageContainingAll("is damaged", "synced up to entry 41", "restore");

    Files.write(mark, markBeforeWrite);
    open(3);
    assertWhole();
    assertThat(storage.log().wasTorn()).isTrue();
    assertThat(storage.log().getLastLogIndex()).isEqualTo(ENTRIES);
    assertThat(storage.log().appendEntry(entry(ENTRIES + 1, 2, 100))).isTrue();
    open(3);
    assertThat(storage.log().wasTorn()).isFalse();
    assertThat(storage.lastId()).isEqualTo(new LogId(ENTRIES + 1, 2));
  }

  /** Leaves the newest segment as a crash would, after some small writes. Returns their end. */
  private int crashAfterSmallWrites(int writes) throws IOException {
    fill();
    open(3);
    for (int i = 1; i <= writes; i++) {
      storage.log().appendEntry(entry(ENTRIES + i, 1, 10));
    }
    Path last = Damage.find(directory, ".log");
    byte[] whileRunning = Files.readAllBytes(last);
    close();
    int end = Math.toIntExact(Files.size(last));
    assertThat(whileRunning.length).isGreaterThan(end + 100);
    Files.write(last, whileRunning);
    return end;
  }

  @Test
  void smallWritesLeaveTheSizeOfTheFileAlone() throws IOException {
    open(3);
    storage.log().appendEntry(entry(1, 1, 100));
    long size = Files.size(Damage.find(directory, ".log"));
    for (int index = 2; index < 50; index++) {
      storage.log().appendEntry(entry(index, 1, 100));
    }

    assertThat(Damage.find(directory, ".log")).hasSize(size);
  }

  @Test
  void theFillerThatACrashLeavesIsNoTornWrite() throws IOException {
    crashAfterSmallWrites(3);

    open(3);
    assertWhole();
    assertThat(storage.log().wasTorn()).isFalse();
    assertThat(storage.log().appendEntry(entry(ENTRIES + 4, 1, 10))).isTrue();
    open(3);
    for (int index = ENTRIES + 1; index <= ENTRIES + 4; index++) {
      assertThat(storage.log().getEntry(index)).isEqualTo(entry(index, 1, 10));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, 4, 7})
  void anythingButTheEndMarkAfterTheLastEntryIsATornWrite(int offset) throws IOException {
    int end = crashAfterSmallWrites(3);
    Damage.flipBit(Damage.find(directory, ".log"), end + offset);

    open(3);
    assertWhole();
    assertThat(storage.log().wasTorn()).isTrue();
    assertThat(storage.log().getLastLogIndex()).isEqualTo(ENTRIES + 3);
  }

  @Test
  void aSyncedEntryThatTurnsBackIntoFillerIsDamage() throws IOException {
    int end = crashAfterSmallWrites(3);
    Path last = Damage.find(directory, ".log");
    byte[] bytes = Files.readAllBytes(last);
    Arrays.fill(bytes, end - 5, end, bytes[end + 100]);
    Files.write(last, bytes);

    assertThatThrownBy(() -> open(1)).hasMessageContainingAll("is damaged", "up to entry 43");
  }

  @Test
  void damageFoundWhileRunningIsFatalAndIsNotServed() throws IOException {
    fill();
    open(3);
    Path last = Damage.find(directory, ".log");
    Damage.flipBit(last, Files.size(last) - 50);

    assertThat(storage.log().getEntry(ENTRIES)).isNull();
    assertThat(fatal).hasSize(1);
    assertThat(fatal.get(0)).hasMessageContainingAll("entry 40", "start the node again");
  }

  @Test
  void aLogThatCannotBeWrittenIsFatal() throws IOException {
    open(3);
    Disk.deleteTree(directory.resolve("log"));

    assertThat(storage.log().appendEntry(entry(1, 1, 10))).isFalse();
    assertThat(fatal).hasSize(1);
    assertThat(fatal.get(0)).hasMessageContainingAll("cannot write the log", "free space");

    Files.createDirectory(directory.resolve("log"));
    assertThat(storage.log().appendEntry(entry(1, 1, 10))).as("a later write").isFalse();
  }

  @Test
  void aHalfSavedSnapshotIsIgnored() throws IOException {
    fill();
    Path files = Files.createDirectories(directory.resolve("snapshots/saving/files"));
    Files.writeString(files.resolve("2.sst"), "half");

    open(3);
    assertWhole();
  }
}
