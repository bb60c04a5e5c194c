package io.belfry.node.raft;

import static io.belfry.node.raft.ReplicationTest.reason;
import static io.belfry.node.raft.TestCluster.await;
import static io.belfry.node.raft.TestCluster.command;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alipay.sofa.jraft.entity.LogEntry;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.model.Ack;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Schedule;
import io.belfry.node.model.When;
import io.belfry.node.raft.ConsensusException.Reason;
import io.belfry.node.raft.TestCluster.Node;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoneNodeTest {
  private static final Command ACK = Command.newBuilder().setAck(Ack.getDefaultInstance()).build();

  @TempDir Path directory;
  private TestCluster cluster;
  private Node node;

  private void start(RaftSettings.Tuning tuning) throws IOException {
    cluster = new TestCluster(directory, 1, tuning);
    node = cluster.nodes.get(0);
    cluster.start();
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  private String takeFatalMessage() {
    await().until(() -> node.fatal.size() == 1);
    return node.fatal.remove(0).getMessage();
  }

  @Test
  void anAckWaitsForAnExpectedLeaseAndGoesWithoutItInTheEnd() throws IOException {
    start(TestCluster.TUNING);
    AtomicLong appliedNanos = new AtomicLong();
    node.replica.beforeApply =
        entry -> {
          appliedNanos.set(System.nanoTime());
          Uninterruptibles.sleepUninterruptibly(Duration.ofNanos(Linger.MAX_WAIT_NANOS));
        };
    for (int slowCommits = 0; slowCommits < 50; slowCommits++) {
      node.raft.propose(ACK).join();
    }

    for (int i = 0; i < 50; i++) {
      long startNanos = System.nanoTime();
      node.raft.expectLease(1_500_000);
      assertThat(node.raft.propose(ACK)).succeedsWithin(Duration.ofSeconds(30));
      assertThat(appliedNanos.get() - startNanos).isGreaterThan(1_500_000);
    }
  }

  @Test
  void anAckWaitsForMoreJobsAfterTwoLargeEntriesAndGoesWithoutThemInTheEnd() throws IOException {
    start(TestCluster.TUNING);
    AtomicLong appliedNanos = new AtomicLong();

    for (int i = 0; i < 50; i++) {
      CompletableFuture<Void> gate = new CompletableFuture<>();
      node.replica.beforeApply =
          entry -> {
            gate.join();
            appliedNanos.set(System.nanoTime());
          };
      var unused = launch(jobs(200));
      long busyUntilNanos = System.nanoTime() + Convoy.BUSY_NANOS;
      CompletableFuture<Reply> second = launch(jobs(200));
      gate.complete(null);
      second.join();

      long startNanos = System.nanoTime();
      assertThat(node.raft.propose(ACK)).succeedsWithin(Duration.ofSeconds(30));
      assertThat(appliedNanos.get() - startNanos)
          .isGreaterThanOrEqualTo(Math.min(Convoy.MAX_WAIT_NANOS, busyUntilNanos - startNanos));
    }
  }

  @Test
  void aNewJobEndsTheWaitOfAnAck() throws IOException {
    start(TestCluster.TUNING);

    // A pause can spoil a try. A proposer that nothing wakes passes about one in a hundred.
    List<Boolean> tries = Stream.generate(this::ackLeavesEarlyWithAJob).limit(200).toList();

    assertThat(Collections.frequency(tries, true)).isGreaterThan(10);
  }

  private boolean ackLeavesEarlyWithAJob() {
    // No entry lands meanwhile, since that would wake the proposer too.
    CompletableFuture<Void> gate = new CompletableFuture<>();
    node.replica.beforeApply = entry -> gate.join();
    var unused = launch(jobs(200));
    long startNanos = System.nanoTime();
    unused = launch(jobs(200));
    long ackNanos = System.nanoTime();
    long waitEndNanos = Math.min(ackNanos + Convoy.MAX_WAIT_NANOS, startNanos + Convoy.BUSY_NANOS);
    unused = node.raft.propose(ACK);
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
    boolean waited = !inboxIsEmpty();
    CompletableFuture<Reply> last = node.raft.propose(jobs(1));
    Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1));
    boolean leftEarly = inboxIsEmpty() && System.nanoTime() < waitEndNanos;
    gate.complete(null);
    last.join();
    return waited && leftEarly;
  }

  private static Command jobs(int count) {
    var job =
        Schedule.Item.newBuilder()
            .setId("x".repeat(100))
            .setWhen(When.newBuilder().setDelayMs(1_000));
    var jobs = Collections.nCopies(count, job.build());
    return Command.newBuilder().setScheduleBatch(Schedule.newBuilder().addAllItems(jobs)).build();
  }

  private boolean inboxIsEmpty() {
    return node.metrics.getGauges().get("raft.inbox.commands").getValue().equals(0);
  }

  /** Returns once the command is in an entry. */
  private CompletableFuture<Reply> launch(Command command) {
    CompletableFuture<Reply> reply = node.raft.propose(command);
    await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(1)).until(this::inboxIsEmpty);
    return reply;
  }

  @Test
  void aBatchWaitsForRoomAndGoesWithoutItInTheEnd() throws IOException {
    start(TestCluster.TUNING);
    var jobs = Collections.nCopies(100, Schedule.Item.newBuilder().setId("x".repeat(100)).build());
    Command batch =
        Command.newBuilder().setScheduleBatch(Schedule.newBuilder().addAllItems(jobs)).build();

    long startNanos = System.nanoTime();
    node.raft.awaitRoom(true);

    assertThat(node.raft.propose(batch)).succeedsWithin(Duration.ofSeconds(30));
    assertThat(System.nanoTime() - startNanos).isGreaterThan(FloodGate.MAX_PATIENCE_NANOS / 2);
  }

  @Test
  void waitingCommandsShareEntriesInOrderAndWithinTheSizeLimit() throws IOException {
    start(TestCluster.TUNING);
    CompletableFuture<Void> gate = new CompletableFuture<>();
    List<Integer> entryBytes = new CopyOnWriteArrayList<>();
    node.replica.beforeApply =
        entry -> {
          gate.join();
          entryBytes.add(entry.getSerializedSize());
        };
    List<String> ids = IntStream.range(0, 2_000).mapToObj(i -> "id-" + i).toList();
    var replies = ids.stream().map(id -> node.raft.propose(command(id, 3_000))).toList();
    gate.complete(null);

    assertThat(replies).extracting(it -> it.join().getRefusal().getMessage()).isEqualTo(ids);
    assertThat(node.replica.ids()).isEqualTo(ids);
    assertThat(entryBytes).hasSizeBetween(6, 9).allMatch(it -> it < Inbox.ENTRY_BYTES * 1.01);
    assertThat(node.metrics.timer("raft.commit").getCount()).isEqualTo(entryBytes.size());
  }

  @Test
  void aCommandThatManyNeedBeforeThemIsInEachEntryOnce() throws IOException {
    start(TestCluster.TUNING);
    CompletableFuture<Void> gate = new CompletableFuture<>();
    List<Entry> entries = new CopyOnWriteArrayList<>();
    node.replica.screen = next -> Optional.of(command("first", 0));
    node.replica.beforeApply =
        entry -> {
          gate.join();
          entries.add(entry);
        };
    var replies =
        IntStream.range(0, 100).mapToObj(i -> node.raft.propose(command("id-" + i, 0))).toList();
    gate.complete(null);
    replies.forEach(CompletableFuture::join);

    assertThat(entries)
        .hasSizeBetween(1, 4)
        .allSatisfy(
            entry ->
                assertThat(entry.getCommandsList())
                    .map(Command::getRequestId)
                    .startsWith("first")
                    .doesNotHaveDuplicates());
  }

  @Test
  void aFlightRecordingStillSamplesThreads() throws IOException {
    start(TestCluster.TUNING);
    AtomicBoolean sampled = new AtomicBoolean();
    try (RecordingStream recording = new RecordingStream()) {
      recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
      recording.onEvent("jdk.ExecutionSample", event -> sampled.set(true));
      recording.startAsync();
      // Only a thread that is running Java code is sampled.
      long endNanos = System.nanoTime() + Duration.ofSeconds(30).toNanos();
      while (!sampled.get() && System.nanoTime() - endNanos < 0) {
        var unused = BigInteger.TEN.pow(2_000).toString();
      }
    }

    assertThat(sampled).isTrue();
  }

  @Test
  void aFullInboxRefusesNewWorkButTakesAcks() throws IOException {
    start(TestCluster.tuning(64L << 20, 8));
    CompletableFuture<Void> gate = new CompletableFuture<>();
    node.replica.beforeApply = entry -> gate.join();
    List<CompletableFuture<Reply>> replies = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      replies.add(node.raft.propose(command("job-" + i, 0)));
    }
    var ack = node.raft.propose(Command.newBuilder().setAck(Ack.getDefaultInstance()).build());
    gate.complete(null);

    assertThat(reason(ack)).isNull();
    for (int i = 0; i < 100; i++) {
      Reason reason = reason(replies.get(i));
      assertThat(reason).isIn(null, Reason.OVERLOADED);
      assertThat(node.replica.ids().contains("job-" + i)).isEqualTo(reason == null);
    }
    assertThat(node.replica.ids()).hasSizeBetween(9, 4 * 8 + 1);
  }

  @Test
  void aCommandThatTheTransportCouldNotCarryIsRefused() throws IOException {
    start(TestCluster.TUNING);
    assertThat(reason(node.raft.propose(command("huge", Inbox.MAX_COMMAND_BYTES))))
        .isEqualTo(Reason.OVERLOADED);
  }

  @Test
  void aRestartAfterAnOrderlyStopReplaysNothing() throws IOException {
    start(TestCluster.TUNING);
    cluster.write(5, 10);
    node.stop();

    cluster.start();
    assertThat(node.replica.ids()).isEqualTo(cluster.written);
    assertThat(node.replica.entriesApplied).isZero();
    assertThat(reason(node.raft.readBarrier())).isNull();
  }

  @Test
  void aSnapshotIsAlsoTakenByTime() throws IOException {
    Duration half = Duration.ofMillis(500);
    start(new RaftSettings.Tuning(half, half, 64L << 20, Duration.ofMillis(100), 10, 1 << 20));
    cluster.write(1, 0);

    await().until(() -> node.metrics.timer("raft.snapshot.save").getCount() == 1);
  }

  @Test
  void anExceptionFromTheReplicaStopsTheNodeAndTheEntryIsNotSkipped() throws IOException {
    start(TestCluster.TUNING);
    cluster.write(1, 0);
    node.replica.beforeApply =
        entry -> {
          throw new IllegalStateException("an index names a missing job");
        };

    assertThat(reason(node.raft.propose(command("fatal", 0)))).isEqualTo(Reason.UNKNOWN);
    assertThat(takeFatalMessage())
        .isEqualTo("cannot apply log entry 3: an index names a missing job")
        .isEqualTo(node.problem());
    assertThat(reason(node.raft.propose(command("later", 0)))).isEqualTo(Reason.NOT_LEADER);

    node.stop();
    cluster.start();
    assertThat(node.replica.ids()).containsExactly("id-1", "fatal");
  }

  @Test
  void anEntryFromANewerReleaseIsFatal() throws IOException {
    start(TestCluster.TUNING);
    node.stop();
    try (Storage storage =
        new Storage(StorageTest.settings(node.directory, 1), new Failure(node.fatal::add))) {
      LogEntry entry = StorageTest.entry(2, 1, 0);
      entry.setData(
          ByteBuffer.wrap(Entry.newBuilder().setVersion(Formats.ENTRY + 1).build().toByteArray()));
      storage.log().appendEntry(entry);
    }

    try {
      node.start();
    } catch (StartException e) {
      // The replay runs beside the end of the start, so either may be the first to tell.
      assertThat(e).hasMessageContaining("upgrade this node");
    }
    assertThat(takeFatalMessage()).contains("log entry 2", "format 2", "upgrade this node");
  }

  @Test
  void dataFromAClusterWithOtherMembersIsRefused() throws IOException {
    start(TestCluster.TUNING);
    node.stop();
    node.members = new TestCluster(directory, 3, TestCluster.TUNING).nodes.get(0).members;

    assertThatThrownBy(node::start)
        .hasMessageContaining(
            "cluster of [node-1], but the settings name [node-1, node-2, node-3]");
  }

  @Test
  void closingLeavesNoThreadBehind() throws IOException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    start(TestCluster.TUNING);
    cluster.write(1, 0);
    assertThat(reason(node.raft.readBarrier())).isNull();
    node.stop();

    await()
        .atMost(Duration.ofSeconds(10))
        .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(before));
  }
}
