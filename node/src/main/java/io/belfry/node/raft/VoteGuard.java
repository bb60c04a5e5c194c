package io.belfry.node.raft;

import static io.belfry.node.raft.PeerProto.Standing.STANDING_ASKING;
import static io.belfry.node.raft.PeerProto.Standing.STANDING_CATCHING_UP;
import static io.belfry.node.raft.PeerProto.Standing.STANDING_VOTING;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteRequest;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.Standing;
import io.belfry.node.raft.PeerProto.VoteRecord;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a node that may have forgotten its votes or its log from breaking Raft's promises.
 *
 * <p>Such a node first asks the others. If all answer and none has a log, the cluster is new.
 * Otherwise it waits for enough answers to meet every majority that it could have been part of, and
 * takes their highest term as a floor: it follows no leader below it, and casts no vote at or below
 * it. It votes again once its log has reached the end of a leader's.
 *
 * <p>One thread calls {@link #advance}, and any may call the rest.
 */
final class VoteGuard {
  private static final Logger log = LoggerFactory.getLogger(VoteGuard.class);

  /**
   * A torn last write is normal after a power cut, but damage to the last synced entries can look
   * the same. For this long, the node backs only a log that is as long as every member's. It cannot
   * wait for ever, since the cluster must also come back when one machine does not.
   */
  private static final long DOUBT_NANOS = SECONDS.toNanos(5);

  private final Storage storage;
  private final List<String> peers;
  private final int answersNeeded;
  private final Map<String, Report> reports = new ConcurrentHashMap<>();
  private volatile long doubtSinceNanos = System.nanoTime();
  private volatile boolean doubting;
  private @Nullable LogId target;

  VoteGuard(RaftSettings settings, Storage storage) {
    this.storage = storage;
    this.peers = settings.peers().stream().map(Member::id).toList();
    this.answersNeeded = settings.members().size() - settings.majority() + 1;
    this.doubting = storage.log().wasTorn();
  }

  void heard(String member, Report report) {
    if (reports.isEmpty()) {
      // Loading the snapshot and waiting for the others to boot must not use up the time.
      doubtSinceNanos = System.nanoTime();
    }
    reports.put(member, report);
  }

  Standing standing() {
    return storage.vote().get().getStanding();
  }

  boolean voting() {
    return standing() == STANDING_VOTING;
  }

  boolean mayFollow(long term) {
    VoteRecord record = storage.vote().get();
    return record.getStanding() != STANDING_ASKING && term >= record.getFloorTerm();
  }

  /** Whether this node may answer a request for its vote, or send one of its own. */
  boolean mayBack(RequestVoteRequest request) {
    VoteRecord record = storage.vote().get();
    if (record.getStanding() != STANDING_VOTING
        || (!request.getPreVote() && request.getTerm() <= record.getFloorTerm())) {
      return false;
    }
    LogId candidate = new LogId(request.getLastLogIndex(), request.getLastLogTerm());
    if (candidate.compareTo(storage.lastId()) < 0) {
      // JRaft votes by its old log until it has loaded a snapshot that is already on disk.
      return false;
    }
    if (!doubting || (!reports.isEmpty() && System.nanoTime() - doubtSinceNanos > DOUBT_NANOS)) {
      return true;
    }
    return reports.size() == peers.size()
        && reports.values().stream().allMatch(it -> candidate.compareTo(lastId(it)) >= 0);
  }

  /** Acts on what has been heard and what has reached the disk. */
  void advance() {
    if (standing() == STANDING_ASKING) {
      ask(List.copyOf(reports.values()));
    }
    if ((standing() == STANDING_CATCHING_UP || (voting() && doubting)) && caughtUp()) {
      doubting = false;
      if (!voting()
          && storage.vote().update(it -> it.setStanding(STANDING_VOTING).setLostData(false))) {
        log.info("This node has caught up with the leader, and now votes.");
      }
    }
  }

  private void ask(Collection<Report> answers) {
    long floor = answers.stream().mapToLong(Report::getTerm).max().orElse(0);
    boolean newCluster =
        answers.size() == peers.size()
            && !storage.vote().get().getLostData()
            && answers.stream().allMatch(it -> it.getLastIndex() == 0 && !it.getLostData());
    long reliable = answers.stream().filter(it -> it.getStanding() != STANDING_ASKING).count();
    // While no answer shows a log, the missing ones may yet show that the cluster is new.
    boolean oldCluster =
        storage.vote().get().getLostData()
            || answers.stream().anyMatch(it -> it.getLastIndex() > 0 || it.getLostData());
    if (newCluster) {
      storage.vote().update(it -> it.setStanding(STANDING_VOTING).setFloorTerm(floor));
    } else if (oldCluster && reliable >= answersNeeded) {
      log.info("This node will vote once it has caught up with the leader.");
      storage
          .vote()
          .update(
              it ->
                  it.setStanding(STANDING_CATCHING_UP)
                      .setFloorTerm(Math.max(floor, it.getFloorTerm())));
    }
  }

  /**
   * The target is the end of the leader's log rather than its commit index, because the leader may
   * still count what this node acknowledged before it lost its data.
   */
  private boolean caughtUp() {
    if (target == null) {
      target =
          reports.values().stream()
              .filter(it -> it.getLeading() && mayFollow(it.getLastTerm()))
              .map(VoteGuard::lastId)
              .max(LogId::compareTo)
              .orElse(null);
    }
    return target != null && storage.lastId().compareTo(target) >= 0;
  }

  private static LogId lastId(Report report) {
    return new LogId(report.getLastIndex(), report.getLastTerm());
  }

  Optional<String> problem() {
    if (voting()) {
      return Optional.empty();
    }
    if (standing() == STANDING_CATCHING_UP) {
      return Optional.of(
          "this node is catching up with the leader, and does not vote until it has");
    }
    List<String> silent = peers.stream().filter(it -> !reports.containsKey(it)).toList();
    String start =
        storage.vote().get().getLostData() ? "this node found damage" : "this node has no data";
    return Optional.of(
        silent.isEmpty()
            ? start + ", and too few of the other members have theirs to bring it back safely"
            : start + ", and takes no part until it hears from " + String.join(", ", silent));
  }
}
