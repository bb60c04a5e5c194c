package io.belfry.node.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import com.google.common.io.MoreFiles;
import com.google.protobuf.ByteString;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Schedule;
import io.belfry.node.raft.Consensus;
import io.belfry.node.raft.ConsensusException;
import io.belfry.v1.BackupGrpc;
import io.belfry.v1.TakeBackupRequest;
import io.belfry.v1.TakeBackupResponse;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real state behind a real port. Its jobs are many times what flow control lets through. */
class BackupServiceTest implements Consensus {
  private static final int JOBS = 3;
  private static final Duration LONG = Duration.ofMinutes(1);

  private final MetricRegistry metrics = new MetricRegistry();
  @TempDir Path directory;
  private volatile CompletableFuture<Void> barrier = CompletableFuture.completedFuture(null);
  private Dispatch dispatch;
  private BackupService service;
  private Server server;
  private ManagedChannel channel;

  @AfterEach
  void stop() throws InterruptedException {
    channel.shutdownNow();
    server.shutdownNow().awaitTermination();
    service.close();
    dispatch.close();
  }

  @Test
  void aBackupOutlivesTheStateThatItWasTakenFromAndKeepsASecondOneOut() throws IOException {
    start(LONG);
    Iterator<TakeBackupResponse> first = begin();

    assertThatThrownBy(this::begin).hasMessageContainingAll("RESOURCE_EXHAUSTED", "one at a time");
    schedule("later");
    dispatch.saveSnapshot(directory.resolve("snapshot")).join();
    dispatch.loadSnapshot(directory.resolve("snapshot"));
    dispatch.onLeaderStart();

    assertThat(finish(first).header().getUnfinishedJobs()).isEqualTo(JOBS);
    assertThat(finish(begin()).header().getUnfinishedJobs()).isEqualTo(JOBS + 1);
    await().until(() -> Files.notExists(scratch()));
  }

  @Test
  void theCallEndsBeforeItsLeftoversAreCutDownAndTheNextNeedNotWaitForThat() throws IOException {
    start(LONG);
    Iterator<TakeBackupResponse> first = begin();
    try (var leftover = new RandomAccessFile(scratch().resolve("old.sst").toFile(), "rw")) {
      // It is sparse, and takes a quarter of a million steps.
      long bytes = 1L << 40;
      leftover.setLength(bytes);

      finish(first);
      await().pollInterval(Duration.ofMillis(1)).until(() -> leftover.length() < bytes);
      assertThat(finish(begin()).header().getUnfinishedJobs()).isEqualTo(JOBS);

      await().until(() -> Files.notExists(scratch()));
      assertThat(leftover.length()).isPositive();
    }
  }

  @Test
  void whatACrashOrAVanishedCallerLeavesIsDeleted() throws IOException {
    Files.writeString(Files.createDirectories(scratch().resolve("1")).resolve("CURRENT"), "old");
    start(LONG);
    assertThat(scratch()).doesNotExist();

    begin();
    assertThat(scratch()).isNotEmptyDirectory();
    channel.shutdownNow();

    await().until(() -> Files.notExists(scratch()));
    assertThat(metrics.counter("backups.failed").getCount()).isOne();
  }

  @Test
  void aCallerThatStopsReadingIsDropped() throws IOException {
    start(Duration.ofMillis(200));
    Iterator<TakeBackupResponse> stalled = begin();

    await().until(() -> Files.notExists(scratch()));
    assertThatThrownBy(() -> finish(stalled)).hasMessageContainingAll("ABORTED", "read nothing");
  }

  @Test
  void closingEndsABackupThatIsUnderWay() throws IOException {
    start(LONG);
    Iterator<TakeBackupResponse> call = begin();
    service.close();

    assertThat(scratch()).doesNotExist();
    assertThatThrownBy(() -> finish(call)).hasMessage("UNAVAILABLE: a is stopping");
  }

  @Test
  void aNodeThatCannotShowThatItLeadsSendsNothing() throws IOException {
    start(LONG);
    barrier =
        CompletableFuture.failedFuture(
            new ConsensusException(ConsensusException.Reason.NOT_LEADER, "b leads"));

    assertThatThrownBy(this::begin).hasMessageContainingAll("UNAVAILABLE", "b leads");
  }

  @Test
  void aTableThatHasRottedFailsTheBackup() throws IOException {
    start(LONG);
    finish(begin());
    Path largest =
        MoreFiles.listFiles(directory.resolve("state")).stream()
            .max(Comparator.comparing(file -> file.toFile().length()))
            .orElseThrow();
    try (RandomAccessFile table = new RandomAccessFile(largest.toFile(), "rw")) {
      table.seek(1_000);
      table.writeLong(0);
    }

    assertThatThrownBy(() -> finish(begin())).hasMessageContainingAll("INTERNAL", "checksum");
  }

  private void start(Duration patience) throws IOException {
    Dispatch.Budget budget = new Dispatch.Budget(1 << 20, 64 << 20, 1_000);
    dispatch =
        Dispatch.open(directory.resolve("state"), budget, TimeSource.SYSTEM, metrics, error -> {});
    dispatch.start(this);
    dispatch.onLeaderStart();
    for (int i = 0; i < JOBS; i++) {
      schedule("job-" + i);
    }
    BackupService.Source source = new BackupService.Source("shop", "a", dispatch::saveCopy);
    service = new BackupService(source, scratch(), patience, metrics);
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    server = NettyServerBuilder.forAddress(loopback).directExecutor().addService(service).build();
    channel =
        NettyChannelBuilder.forAddress(server.start().getListenSockets().get(0))
            .flowControlWindow(64 << 10)
            .usePlaintext()
            .build();
  }

  private void schedule(String id) {
    byte[] payload = new byte[1 << 20];
    new Random(id.hashCode()).nextBytes(payload);
    Schedule.Builder job = Schedule.newBuilder();
    job.addItemsBuilder().setId(id).getBodyBuilder().setPayload(ByteString.copyFrom(payload));
    Command command = Command.newBuilder().setQueue("q").setSchedule(job).build();
    dispatch.apply(Entry.newBuilder().addCommands(command).build(), false);
  }

  /** Returns once the first bytes have come. */
  private Iterator<TakeBackupResponse> begin() {
    Iterator<TakeBackupResponse> call =
        BackupGrpc.newBlockingStub(channel).takeBackup(TakeBackupRequest.getDefaultInstance());
    assertThat(call.hasNext()).isTrue();
    return call;
  }

  private BackupFile finish(Iterator<TakeBackupResponse> call) throws IOException {
    Path file = directory.resolve("backup");
    try (OutputStream out = Files.newOutputStream(file)) {
      while (call.hasNext()) {
        call.next().getData().writeTo(out);
      }
    }
    return BackupFile.check(file);
  }

  private Path scratch() {
    return directory.resolve("scratch");
  }

  @Override
  public CompletableFuture<Reply> propose(Command command) {
    throw new AssertionError("a backup writes nothing to the log");
  }

  @Override
  public CompletableFuture<Void> readBarrier() {
    return barrier;
  }
}
