package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.util.Utils;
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
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The running part of a {@link RaftNode}: all that holds a file, a port or a thread, and the order
 * in which it starts and stops.
 */
final class Participant {
  private static final Logger log = LoggerFactory.getLogger(Participant.class);
  private static final long MARK_DELAY_MS = 100;
  private static final Duration RESTING_PAUSE = Duration.ofMillis(300);

  /** The disk is tended in each round while there is work, and otherwise after this long. */
  private static final long IDLE_TIDY_NANOS = Duration.ofSeconds(1).toNanos();

  /** A leader hands over when one write or one entry takes this many election time-outs. */
  private static final int STALL_TIMEOUTS = 10;

  /**
   * The parts that exist before the start, because callers may already use them.
   *
   * @param checkReady runs in each round of the watcher, and says whether the node is ready
   */
  record Parts(
      RaftSettings settings,
      TimeSource time,
      ClockGuard clock,
      Proposer proposer,
      ReplicaDriver driver,
      Failure failure,
      MetricRegistry metrics,
      BooleanSupplier checkReady) {}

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
  private final LeaderWatch leaderWatch;
  private final RosterFile roster;
  private final PeerIdentity identity;
  private final CatchUp catchUp;
  private final MemberWatch memberWatch;
  private final MemberChanges changes;

  private final Watcher watcher =
      new Watcher(guarded("cannot tend the cluster", this::watch), RESTING_PAUSE, System::nanoTime);

  /** Does the disk's background work, which must not hold up the watcher. */
  private final ScheduledExecutorService tidier = scheduler("belfry-tidy");

  /** Syncs the log's mark, which must not wait behind that work. */
  private final ScheduledExecutorService marker = scheduler("belfry-mark");

  /** Changes the members, and waits for each step to commit. */
  private final ScheduledExecutorService changer = scheduler("belfry-members");

  private final Errand tidying;
  private final Errand changing;

  // Only the watcher uses these two.
  private long tidiedIndex;
  private long tidiedNanos = System.nanoTime();

  private List<ServerServiceDefinition> peerServices = List.of();
  private volatile @Nullable PeerServer server;

  /** What the links, the clock guard and the gauges were last brought in line with. */
  private Members followed;

  private volatile boolean fitToLead = true;
  private volatile boolean hasCaughtUp;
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
    this.roster = storage.roster();
    this.followed = roster.members();
    this.identity = new PeerIdentity(settings, roster);
    this.peers =
        new Peers(
            settings.security(),
            identity,
            storage,
            parts.time()::monotonicNanos,
            this::heard,
            watcher::stir);
    this.catchUp = new CatchUp(node);
    this.gate = new Gate(node, storage, guard, peers, catchUp, parts.failure(), this::report);
    this.reads = new ReadBarrier(settings.nodeId(), node);
    this.snapshots = new SnapshotTrigger(settings.tuning(), node, parts.driver(), parts.metrics());
    this.upload = new SnapshotUpload(storage.snapshots(), parts.failure());
    this.handover = new Handover(node, peers, parts.driver()::leaderId, settings);
    this.leaderWatch = new LeaderWatch(node, settings.tuning().electionTimeout(), peers::isDown);
    this.memberWatch = new MemberWatch(roster, peers, parts);
    RosterKeeper keeper = new RosterKeeper(jraft, roster, parts.proposer());
    this.changes =
        new MemberChanges(
            new MemberChanges.Parts(
                roster, keeper, catchUp, peers, memberWatch, handover, reads, this::prepareToAdd),
            parts.proposer(),
            settings.tuning().electionTimeout(),
            changer);
    this.tidying =
        new Errand(tidier, 0, guarded("cannot tend " + settings.directory(), this::tidy));
    this.changing =
        new Errand(changer, 0, guarded("cannot change the members", () -> changes.tick(fitToLead)));
    Runnable syncMark =
        guarded("cannot sync the log in " + settings.directory(), storage.log()::syncMark);
    storage.log().onMarkRaised(new Errand(marker, MARK_DELAY_MS, syncMark)::ask);
  }

  void start(List<ServerServiceDefinition> peerServices) throws IOException {
    this.peerServices = peerServices;
    Failure failure = parts.failure();
    if (roster.alone() && storage.vote().get().getLostData()) {
      throw new StartException(
          settings.directory() + " was recovering from other members, but the settings name none");
    }
    follow(followed);
    if (roster.alone()) {
      guard.advance();
    }
    storage.vote().standOnlyIf(guard::mayElect);
    parts.driver().onRoster(roster::learn);
    parts.proposer().start(jraft.node());
    JraftSnapshots snapshotStorage =
        new JraftSnapshots(settings.nodeId(), storage, peers::channel, failure);
    if (!jraft.start(storage, snapshotStorage, parts.driver(), gate, catchUp) || failure.raised()) {
      throw new StartException(
          failure.message().orElse("Raft cannot start from " + settings.directory()));
    }
    jraft.allowElections(guard.mayElect());
    List<String> configured = settings.members().stream().map(Member::id).sorted().toList();
    if (roster.settingsSuffice() && !jraft.memberIds().equals(configured)) {
      throw new StartException(
          settings.directory()
              + " belongs to a cluster of "
              + jraft.memberIds()
              + ", but the settings name "
              + configured
              + "; members are changed with 'belfry cluster add' and 'remove'");
    }
    // One that has had company listens even when alone, to tell removed nodes that they were.
    if (!roster.settingsSuffice() || !roster.alone()) {
      listen();
    }
    if (followed.recorded()
        && !roster.alone()
        && !settings.join()
        && settings.members().size() == 1) {
      log.warn(
          "Set join = true. These settings name no other member, so if this node lost its data, it"
              + " would found a second cluster.");
    }
    roster.onChange(() -> soon(this::watch));
    started = true;
    parts.proposer().onClockUntrusted(watcher::stir);
    watcher.start();
  }

  private void listen() throws StartException {
    if (server == null && settings.peerBind().getPort() != 0) {
      server = new PeerServer(settings, identity, gate, upload, peerServices);
    }
  }

  private void prepareToAdd(Member member) {
    JoinCheck.require(member, roster.members(), settings, identity);
    try {
      listen();
    } catch (StartException e) {
      throw new ChangeRefusedException(settings.nodeId() + " " + e.getMessage());
    }
  }

  Members members() {
    return roster.members();
  }

  MemberAdmin memberAdmin() {
    return changes;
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

  /** What is wrong with this node itself, whatever the others do. */
  Optional<String> problem() {
    return stall().or(guard::problem);
  }

  /**
   * Whether this node has been level with a leader since it started. Until then, stopping the next
   * node of a rolling restart would leave each commit waiting for this one.
   */
  boolean hasCaughtUp() {
    return hasCaughtUp || parts.proposer().leading();
  }

  private void follow(Members members) {
    followed = members;
    peers.follow(members);
    memberWatch.follow(members);
    // A joining node counts itself, since it is admitted only if it trusts its clock as a voter.
    List<String> others = members.otherVoters();
    parts.clock().reconfigure(Set.copyOf(others), Members.majorityOf(others.size() + 1));
  }

  private void noticeMembers() {
    Members members = roster.members();
    Members before = followed;
    if (members.equals(before)) {
      return;
    }
    follow(members);
    watcher.stir();
    if (members.outside() && !before.outside() && storage.lastId().getIndex() > 0) {
      log.warn("This node was removed from the cluster, and can be stopped.");
    } else if (!members.toString().equals(before.toString())) {
      log.info("The members are now {}.", members);
    }
  }

  private void watch() {
    noticeMembers();
    boolean clockTrusted = parts.clock().stamp().isPresent();
    peers.tick(paceOfReports(clockTrusted));
    advanceGuard();
    leaderWatch.tick(Utils.monotonicMs());
    hasCaughtUp = hasCaughtUp || parts.proposer().leading() || isLevelWithLeader();
    if (!stopping) {
      Optional<String> unfit =
          parts.proposer().leading() ? whyUnfit(clockTrusted) : Optional.empty();
      fitToLead = unfit.isEmpty();
      handover.tick(unfit);
    }
    askForErrands();
    if (!parts.checkReady().getAsBoolean() || !peers.allUp()) {
      watcher.stir();
    }
    jraft.paceHeartbeats(watcher.isResting());
  }

  private Peers.Pace paceOfReports(boolean clockTrusted) {
    if ((!clockTrusted || !guard.voting()) && !followed.outside()) {
      return Peers.Pace.URGENT;
    }
    return watcher.isResting() ? Peers.Pace.RESTING : Peers.Pace.USUAL;
  }

  private void askForErrands() {
    if (changes.hasWork()) {
      watcher.stir();
      changing.ask();
    }
    long appliedIndex = parts.driver().appliedIndex();
    boolean untidy = appliedIndex != tidiedIndex || storage.snapshots().isUntidy();
    if (untidy) {
      watcher.stir();
    }
    if (untidy || System.nanoTime() - tidiedNanos >= IDLE_TIDY_NANOS) {
      tidiedIndex = appliedIndex;
      tidiedNanos = System.nanoTime();
      tidying.ask();
    }
  }

  private boolean isLevelWithLeader() {
    return parts
        .driver()
        .leaderId()
        .flatMap(peers::recentReport)
        .filter(it -> it.getAppliedIndex() <= jraft.node().getLastAppliedLogIndex())
        .isPresent();
  }

  private void advanceGuard() {
    guard.advance();
    jraft.allowElections(guard.mayElect());
  }

  private void soon(Chore chore) {
    watcher.soon(guarded("cannot tend the cluster", chore));
  }

  /** Heartbeats need neither the disk nor the apply thread, so nobody else would notice these. */
  private Optional<String> stall() {
    Duration limit = settings.tuning().electionTimeout().multipliedBy(STALL_TIMEOUTS);
    if (storage.log().writing().exceeds(limit)) {
      return Optional.of("this node's disk has stalled");
    }
    return parts.driver().working().exceeds(limit)
        ? Optional.of("this node's state machine has stalled")
        : Optional.empty();
  }

  private Optional<String> whyUnfit(boolean clockTrusted) {
    Optional<String> stall = stall();
    if (stall.isPresent()) {
      return stall;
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
    roster.learn(report.getRoster());
    parts.clock().heard(memberId, askedNanos, report.getWallNanos());
    guard.heard(memberId, report);
    if (!guard.voting()) {
      // Members of a new cluster should all see it empty before the first of them is elected.
      soon(this::advanceGuard);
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
        .setRoster(roster.members().roster())
        .addAllVoters(jraft.memberIds())
        .setAppliedIndex(jraft.node().getLastAppliedLogIndex())
        .setJoin(settings.join())
        .setClockTrusted(!stopping && stall().isEmpty() && parts.clock().stamp().isPresent())
        .setWallNanos(parts.time().wallNanos())
        .build();
  }

  /**
   * Hands the leadership over for good, and goes on as a follower. Returns whether there was a
   * handover. It may be called again.
   */
  boolean retire() {
    stopping = true;
    if (!changer.isShutdown()) {
      changer.execute(changes::stop);
      Threads.stop(changer);
    }
    if (started && !parts.failure().raised()) {
      // The choice comes first, so that commands are still taken while the others answer.
      Optional<String> successor =
          parts.proposer().leading() ? handover.chooseSuccessor() : Optional.empty();
      parts.proposer().drain(settings.tuning().electionTimeout());
      return successor.isPresent() && handover.to(successor.get(), "this node is stopping");
    }
    return false;
  }

  /** Hands over, takes a last snapshot and stops. A node that has failed only stops. */
  void close() {
    var unused = retire();
    boolean orderly = started && !parts.failure().raised();
    watcher.stop();
    // Leaving at once spares the others a member that follows but cannot keep its links alive.
    PeerServer listening = server;
    if (listening != null) {
      listening.close();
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
    if (listening != null) {
      listening.releaseThreads();
    }
    try (storage) {
      if (orderly && !parts.failure().raised()) {
        storage.snapshots().spareNextStart();
      }
    } catch (IOException e) {
      log.warn("Could not close {}: {}", settings.directory(), e.toString());
    }
  }

  private Runnable guarded(String whenFailed, Chore chore) {
    return () -> {
      try {
        if (!parts.failure().raised()) {
          chore.run();
        }
      } catch (IOException | RuntimeException | Error e) {
        parts.failure().raise(whenFailed, e);
      }
    };
  }

  private static ScheduledExecutorService scheduler(String name) {
    return Executors.newSingleThreadScheduledExecutor(Threads.named(name));
  }
}
