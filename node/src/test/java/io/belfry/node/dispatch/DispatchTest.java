package io.belfry.node.dispatch;

import static io.belfry.node.dispatch.Commands.job;
import static io.belfry.node.dispatch.Commands.schedule;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.codahale.metrics.MetricRegistry;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.Command;
import io.belfry.node.model.Deliveries;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Nack;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Consensus;
import io.belfry.v1.Delivery;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DispatchTest implements Consensus, TimeSource {
  private record Proposal(Command command, CompletableFuture<Reply> reply) {}

  private final BlockingQueue<Proposal> proposals = new LinkedBlockingQueue<>();
  private final CompletableFuture<Long> hint = new CompletableFuture<>();
  private volatile LongSupplier monotonic = () -> 0;
  private volatile Thread applier;
  private volatile boolean roomIsAwaited;
  private boolean toldByApplier;

  @Test
  void theLogHearsOfALeaseBeforeItIsProposed(@TempDir Path directory) {
    try (Dispatch dispatch = openLeader(directory)) {
      dispatch.apply(entry(schedule("q", job("a", 3))), false);
      var unused = dispatch.receive(new Poll("q", 1, 1_000, 0, ""));

      assertThat(hint).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(3_000_000L);
    }
  }

  @Test
  void theLogHearsWhenTheCacheAwaitsRoomAndWhenNoLonger(@TempDir Path directory) {
    applier = Thread.currentThread();
    try (Dispatch dispatch = openLeader(directory)) {
      var unused = dispatch.receive(new Poll("q", 1, 1_000, 0, ""));
      dispatch.apply(entry(schedule("q", job("first", 3))), false);
      assertThat(hint).succeedsWithin(Duration.ofSeconds(30));
      assertThat(roomIsAwaited).isFalse();

      for (int i = 0; i < 10_000 && !toldByApplier; i++) {
        dispatch.apply(entry(schedule("q", job("job-" + i, 500))), false);
      }
      assertThat(toldByApplier).as("with the very entry that fills it").isTrue();

      dispatch.onLeaderStop();
      dispatch.clockMoved();
      await().atMost(Duration.ofSeconds(30)).until(() -> !roomIsAwaited);
    }
  }

  @Test
  void leasesThatCommitAfterTheirCallerHungUpAreReleased(@TempDir Path directory) throws Exception {
    try (Dispatch dispatch = openLeader(directory)) {
      dispatch.apply(entry(schedule("q", job("a", 0))), false);
      dispatch.apply(entry(schedule("q", job("b", 0))), false);
      CompletableFuture<?> call = dispatch.receive(new Poll("q", 2, 1_000, 0, ""));
      Proposal lease = proposals.poll(30, SECONDS);

      call.cancel(false);
      Reply reply = dispatch.apply(entry(lease.command()), true).get(0);
      lease.reply().complete(reply);

      List<Delivery> leased = Deliveries.decode(reply.getLeased().getResponse());
      Nack release = proposals.poll(30, SECONDS).command().getNack();
      assertThat(release.getRelease()).isTrue();
      assertThat(release.getClaimsList())
          .containsExactly(Commands.claim(leased.get(0)), Commands.claim(leased.get(1)));
    }
  }

  @Test
  void aPollsWaitRunsWhileItIsQueuedForTheDispatcher(@TempDir Path directory) {
    Thread asker = Thread.currentThread();
    try (Dispatch dispatch = openLeader(directory)) {
      monotonic = () -> Thread.currentThread().equals(asker) ? 0 : SECONDS.toNanos(2);

      assertThat(dispatch.receive(new Poll("q", 1, 1_000, 0, "")))
          .succeedsWithin(Duration.ofSeconds(30))
          .isEqualTo(EncodedDeliveries.getDefaultInstance());
    }
  }

  @Test
  void aNewLeaderLetsTheLastOnesReservationsBegin(@TempDir Path directory) {
    try (Dispatch dispatch = openLeader(directory)) {
      dispatch.onLeaderStop();
      Lease.Builder lease = Lease.newBuilder().setReservation(1).setStartTimeMs(Rig.START_MS + 18);
      dispatch.apply(entry(Commands.on("q").setLease(lease).build()), false);

      long startNanos = System.nanoTime();
      dispatch.onLeaderStart();

      assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
          .isGreaterThanOrEqualTo(Duration.ofMillis(18));
    }
  }

  private Dispatch openLeader(Path directory) {
    var budget = new Dispatch.Budget(1 << 20, 8 << 20, 100);
    Dispatch dispatch =
        Dispatch.open(directory, budget, this, new MetricRegistry(), hint::completeExceptionally);
    dispatch.start(this);
    dispatch.onLeaderStart();
    return dispatch;
  }

  private Entry entry(Command command) {
    return Entry.newBuilder()
        .setVersion(Formats.ENTRY)
        .setTimeNanos(wallNanos())
        .addCommands(command)
        .build();
  }

  @Override
  public void awaitRoom(boolean awaited) {
    roomIsAwaited = awaited;
    if (awaited && Thread.currentThread().equals(applier)) {
      toldByApplier = true;
    }
  }

  @Override
  public void expectLease(long inNanos) {
    hint.complete(inNanos);
  }

  @Override
  public CompletableFuture<Reply> propose(Command command) {
    Proposal proposal = new Proposal(command, new CompletableFuture<>());
    proposals.add(proposal);
    return proposal.reply();
  }

  @Override
  public CompletableFuture<Void> readBarrier() {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public long wallNanos() {
    return Rig.START_MS * 1_000_000;
  }

  @Override
  public long monotonicNanos() {
    return monotonic.getAsLong();
  }
}
