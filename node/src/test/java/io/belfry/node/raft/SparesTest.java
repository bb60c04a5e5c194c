package io.belfry.node.raft;

import static io.belfry.node.raft.StorageTest.entry;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.codec.v2.V2Encoder;
import com.google.common.io.MoreFiles;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A log whose new segments overwrite the files of old ones. */
class SparesTest {
  private static final int SEGMENT_BYTES = 8 << 10;

  @TempDir Path directory;
  @TempDir Path crashes;
  private final List<Throwable> fatal = new ArrayList<>();
  private SegmentLog log;
  private long nowNanos;
  private long covered;

  @BeforeEach
  void create() throws IOException {
    SegmentLog.create(directory);
    log = open(directory);
    nowNanos = System.nanoTime();
  }

  @AfterEach
  void close() throws IOException {
    log.close();
    assertThat(fatal).isEmpty();
  }

  private SegmentLog open(Path from) throws IOException {
    return new SegmentLog(from, covered, SEGMENT_BYTES, new Failure(fatal::add));
  }

  private void append(int bytes) {
    assertThat(log.appendEntry(entry(log.getLastLogIndex() + 1, 1, bytes))).isTrue();
  }

  /** Adds segments of one entry each, and has a snapshot replace all but the last. */
  private void fillAndCover(int segments) throws IOException {
    for (int i = 0; i < segments; i++) {
      append(SEGMENT_BYTES);
    }
    covered = log.getLastLogIndex() - 1;
    log.truncatePrefix(covered + 1);
    pass(SECONDS.toNanos(5));
    pass(SECONDS.toNanos(5));
  }

  private void pass(long nanos) throws IOException {
    nowNanos += nanos;
    log.tidy(nowNanos);
  }

  /** A copy of the files as they are while the log is open. */
  private Path crash() throws IOException {
    Path copy = Files.createTempDirectory(crashes, "log");
    for (Path file : MoreFiles.listFiles(directory)) {
      Files.copy(file, copy.resolve(file.getFileName()));
    }
    return copy;
  }

  private static List<Path> spares(Path in) throws IOException {
    return MoreFiles.listFiles(in).stream().filter(it -> it.toString().endsWith(".spare")).toList();
  }

  @Test
  void aNewSegmentOverwritesASpareAndSurvivesACrashAtEveryEntry() throws IOException {
    fillAndCover(4);
    assertThat(spares(directory)).hasSize(3);

    for (int i = 0; i < 12; i++) {
      append(1_500);
      Path copy = crash();
      try (SegmentLog reopened = open(copy)) {
        assertThat(reopened.wasTorn()).isFalse();
        assertThat(reopened.getLastLogIndex()).isEqualTo(5 + i);
        for (long index = 5; index <= 5 + i; index++) {
          assertThat(reopened.getEntry(index)).isEqualTo(entry(index, 1, 1_500));
        }
        assertThat(spares(copy)).isEmpty();
      }
    }
    assertThat(spares(directory)).hasSize(1);
  }

  @Test
  void aCrashBeforeTheFirstWriteToASpareLosesNothing() throws IOException {
    fillAndCover(2);
    Path copy = crash();
    Files.move(spares(copy).get(0), copy.resolve("00000000000000000003.log"));

    try (SegmentLog reopened = open(copy)) {
      assertThat(reopened.getLastLogIndex()).isEqualTo(2);
      assertThat(reopened.wasTorn()).as("the old bytes look like a torn write").isTrue();
      assertThat(reopened.appendEntry(entry(3, 1, 10))).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {3, 4, 5})
  void entriesCutFromASpareStayGoneAfterACrash(long kept) throws IOException {
    fillAndCover(3);
    for (int i = 0; i < 4; i++) {
      append(100);
    }
    log.truncateSuffix(kept);
    // It is as long as the one that it replaces, so the old next one would line up behind it.
    log.appendEntry(entry(kept + 1, 2, 100));

    try (SegmentLog reopened = open(crash())) {
      assertThat(reopened.lastId()).isEqualTo(new LogId(kept + 1, 2));
      assertThat(reopened.wasTorn()).isFalse();
    }
  }

  @Test
  void aLogThatWasResetGoesOnInASpare() throws IOException {
    fillAndCover(2);
    covered = 20;
    log.reset(21);
    log.appendEntry(entry(21, 2, 100));
    assertThat(spares(directory)).isEmpty();

    try (SegmentLog reopened = open(crash())) {
      assertThat(reopened.getFirstLogIndex()).isEqualTo(21);
      assertThat(reopened.lastId()).isEqualTo(new LogId(21, 2));
      assertThat(reopened.wasTorn()).isFalse();
    }
  }

  @Test
  void aSyncedEntryWhoseWriteTheDiskLostIsDamage() throws IOException {
    fillAndCover(2);
    append(100);
    byte[] before = Files.readAllBytes(Damage.find(directory, ".log"));
    append(100);
    Path copy = crash();
    Files.write(Damage.find(copy, ".log"), before);

    assertThatThrownBy(() -> open(copy)).hasMessageContaining("synced up to entry 4");
  }

  @Test
  void anOldPayloadInTheShapeOfTheNextRecordIsNotTakenForIt() throws IOException {
    byte[] forged = record(entry(4, 1, 50));
    int forgedAt = record(entry(3, 1, 200)).length;
    LogEntry carrier = entry(1, 1, SEGMENT_BYTES);
    int payloadAt = Bytes.indexOf(record(carrier), carrier.getData().array());
    carrier.getData().put(forgedAt - payloadAt, forged);
    log.appendEntry(carrier);
    fillAndCover(1);
    append(200);

    // The process dies between the entry and its end mark.
    Path copy = crash();
    Path last = Damage.find(copy, ".log");
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(last)).put(forgedAt, forged, 0, 8);
    assertThat(Bytes.indexOf(bytes.array(), forged)).isEqualTo(forgedAt);
    Files.write(last, bytes.array());

    try (SegmentLog reopened = open(copy)) {
      assertThat(reopened.getLastLogIndex()).isEqualTo(3);
      assertThat(reopened.wasTorn()).isTrue();
    }
  }

  private static byte[] record(LogEntry entry) {
    byte[] body = V2Encoder.INSTANCE.encode(entry);
    return ByteBuffer.allocate(8 + body.length)
        .putInt(body.length)
        .putInt(Disk.crc32c(ByteBuffer.wrap(body)))
        .put(body)
        .array();
  }

  @Test
  void sparesAreBoundedInNumberAndInTime() throws IOException {
    fillAndCover(Spares.MAX_FILES + 5);
    assertSparesSettleAt(Spares.MAX_FILES);
    assertThat(log.getFirstLogIndex()).isEqualTo(covered + 1);

    pass(Spares.KEEP_NANOS);
    assertSparesSettleAt(0);
  }

  /** How many go in one turn depends on the disk. */
  private void assertSparesSettleAt(int count) {
    TestCluster.await()
        .untilAsserted(
            () -> {
              pass(0);
              assertThat(spares(directory)).hasSize(count);
            });
  }

  @Test
  void aClosedLogLeavesNoSpareAndNothingThatOneHeld() throws IOException {
    fillAndCover(3);
    append(100);
    log.close();

    assertThat(spares(directory)).isEmpty();
    assertThat(Damage.find(directory, ".log")).hasBinaryContent(record(entry(4, 1, 100)));
  }
}
