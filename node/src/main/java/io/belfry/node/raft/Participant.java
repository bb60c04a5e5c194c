package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.LogId;
import com.codahale.metrics.MetricRegistry;
import io.belfry.node.clock.ClockGuard;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.VoteRecord;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The running part of a {@link RaftNode}: all that holds a file, a port or a thread, and the order
 * in which it starts and stops.
 */
final class Participant {
  private static final Logger log = LoggerFactory.getLogger(Participant.class);
  private static final long TICK_MS = 100;

  /** A leader hands over when one write or one entry takes this many election time-outs. */
  private static final int STALL_TIMEOUTS = 10;

  /** The parts that exist before the start, because callers may already use them. */
  record Parts(
      RaftSettings settings,
      TimeSource time,
      ClockGuard clock,
      Proposer proposer,
      ReplicaDriver driver,
      Failure failure,
      MetricRegistry metrics,
      Runnable onTick) {}

  private interface Chore {
    void run() throws IOException;
  }

  private final Parts parts;
  private final RaftSettings settings;
  private final Jraft jraft;
  private final Storage storage;
  private final VoteGuard guard;
  private final Peers peers;
  private final Gate gate;
  private final ReadBarrier reads;
  private final SnapshotTrigger snapshots;
  private final SnapshotUpload upload;
  private final Handover handover;

  /** Tends the links and the guards. */
  private final ScheduledExecutorService watcher = scheduler("belfry-watch");

  /** Does the disk's background work, which must not hold up the watcher. */
  private final ScheduledExecutorService tidier = scheduler("belfry-tidy");

  /** Syncs the log's mark, which must not wait behind that work. */
  private final ScheduledExecutorService marker = scheduler("belfry-mark");

  private @Nullable PeerServer server;
  private boolean started;
  private volatile boolean stopping;

  /** Opens and checks the storage. */
  Participant(Parts parts) throws IOException {
    this.parts = parts;
    this.settings = parts.settings();
    this.jraft = new Jraft(settings);
    try {
      this.storage = new Storage(settings, parts.failure());
    } catch (IOException | RuntimeException e) {
      jraft.stop();
      jraft.releaseThreads();
      throw e;
    }
    NodeImpl node = jraft.node();
    this.guard = new VoteGuard(settings, storage);
    this.peers = new Peers(settings, parts.time()::monotonicNanos, this::heard);
    this.gate =
        new Gate(node, new Appends(node, storage), guard, peers, parts.failure(), this::report);
    this.reads = new ReadBarrier(settings.nodeId(), node);
    this.snapshots =
        new SnapshotTrigger(
            settings.tuning(), node, parts.driver()::bytesSinceSnapshot, parts.metrics());
    this.upload = new SnapshotUpload(storage.snapshots(), parts.failure());
    this.handover = new Handover(node, peers, settings.tuning().electionTimeout());
  }

  void start(List<ServerServiceDefinition> peerServices) throws IOException {
    Failure failure = parts.failure();
    if (settings.peers().isEmpty() && storage.vote().get().getLostData()) {
      throw new StartException(
          settings.directory() + " was recovering from other members, but the settings name none");
    }
    parts.proposer().start(jraft.node());
    JraftSnapshots snapshotStorage =
        new JraftSnapshots(
            settings.nodeId(), storage.snapshots(), id -> peers.link(id).channel(), failure);
    if (!jraft.start(storage, snapshotStorage, parts.driver(), gate) || failure.raised()) {
      throw new StartException(
          failure.message().orElse("Raft cannot start from " + settings.directory()));
    }
    List<String> configured = settings.members().stream().map(Member::id).sorted().toList();
    if (!jraft.memberIds().equals(configured)) {
      throw new StartException(
          settings.directory()
              + " belongs to a cluster of "
              + jraft.memberIds()
              + ", but the settings name "
              + configured);
    }
    if (settings.peers().isEmpty()) {
      guard.advance();
    } else {
      server = new PeerServer(settings, gate, upload, peerServices);
    }
    started = true;
    repeat(watcher, "cannot tend the cluster", this::watch);
    repeat(tidier, "cannot tend " + settings.directory(), this::tidy);
    repeat(marker, "cannot sync the log in " + settings.directory(), storage.log()::syncMark);
  }

  Peers peers() {
    return peers;
  }

  ReadBarrier reads() {
    return reads;
  }

  long term() {
    return storage.vote().getTerm();
  }

  Optional<String> votingProblem() {
    return guard.problem();
  }

  private void watch() {
    boolean clockTrusted = parts.clock().stamp().isPresent();
    peers.tick(/* urgent= */ !clockTrusted || !guard.voting());
    guard.advance();
    if (!stopping) {
      handover.tick(parts.proposer().leading() ? whyUnfit(clockTrusted) : Optional.empty());
    }
    parts.onTick().run();
  }

  private Optional<String> whyUnfit(boolean clockTrusted) {
    // Heartbeats need neither the disk nor the apply thread, so nobody else would notice these.
    Duration limit = settings.tuning().electionTimeout().multipliedBy(STALL_TIMEOUTS);
    if (storage.log().writing().exceeds(limit) || parts.driver().working().exceeds(limit)) {
      return Optional.of("this node's disk has stalled");
    }
    return clockTrusted
        ? Optional.empty()
        : Optional.of("no majority agrees with this node's clock");
  }

  private void tidy() throws IOException {
    if (!stopping) {
      snapshots.tick(upload.hasCustomer());
    }
    storage.tidy();
  }

  private void heard(String memberId, long askedNanos, Report report) {
    parts.clock().heard(memberId, askedNanos, report.getWallNanos());
    guard.heard(memberId, report);
    if (!guard.voting()) {
      try {
        // Members of a new cluster should all see it empty before the first of them is elected.
        watcher.execute(guard::advance);
      } catch (RejectedExecutionException e) {
        log.debug("A report came after the stop.", e);
      }
    }
  }

  private Report report() {
    VoteRecord vote = storage.vote().get();
    boolean leading = jraft.node().isLeader();
    LogId last = storage.lastId();
    if (leading) {
      // A leader's log always ends in its own term, unless the term changed while this was read.
      LogId unsynced = new LogId(jraft.node().getLastLogIndex(), vote.getTerm());
      leading = term() == vote.getTerm();
      last = leading ? unsynced : last;
    }
    return Report.newBuilder()
        .setTerm(Math.max(term(), vote.getFloorTerm()))
        .setLeading(leading)
        .setLastTerm(last.getTerm())
        .setLastIndex(last.getIndex())
        .setStanding(vote.getStanding())
        .setLostData(vote.getLostData())
        .setClockTrusted(!stopping && parts.clock().stamp().isPresent())
        .setWallNanos(parts.time().wallNanos())
        .build();
  }

  /** Hands over, takes a last snapshot and stops. A node that has failed only stops. */
  void close() {
    stopping = true;
    boolean orderly = started && !parts.failure().raised();
    if (orderly) {
      parts.proposer().drain(settings.tuning().electionTimeout());
      if (parts.proposer().leading()) {
        handover.beforeStop(
            () ->
                parts.driver().leaderId().filter(id -> !id.equals(settings.nodeId())).isPresent());
      }
    }
    Threads.stop(watcher);
    // Leaving at once spares the others a member that follows but cannot keep its links alive.
    if (server != null) {
      server.close();
    }
    peers.close();
    if (orderly) {
      snapshots.saveBeforeStop();
    }
    parts.proposer().close();
    jraft.stop();
    reads.abort();
    gate.close();
    Threads.stop(tidier);
    Threads.stop(marker);
    jraft.releaseThreads();
    try {
      storage.close();
    } catch (IOException e) {
      log.warn("Could not close {}: {}", settings.directory(), e.toString());
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failure.
  private void repeat(ScheduledExecutorService executor, String whenFailed, Chore chore) {
    Runnable task =
        () -> {
          try {
            if (!parts.failure().raised()) {
              chore.run();
            }
          } catch (IOException | RuntimeException | Error e) {
            parts.failure().raise(whenFailed, e);
          }
        };
    executor.scheduleWithFixedDelay(task, 0, TICK_MS, MILLISECONDS);
  }

  private static ScheduledExecutorService scheduler(String name) {
    return Executors.newSingleThreadScheduledExecutor(Threads.named(name));
  }
}
