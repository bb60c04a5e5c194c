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
import java.util.Comparator;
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
  private final boolean join;

  /** Where each member's log ends until the first election. */
  private final long foundingIndex;

  private final Map<String, Report> reports = new ConcurrentHashMap<>();
  private volatile long doubtSinceNanos = System.nanoTime();
  private volatile boolean doubting;
  private @Nullable LogId target;

  VoteGuard(RaftSettings settings, Storage storage) {
    this.storage = storage;
    this.join = settings.join();
    this.foundingIndex = Origin.foundingIndex(settings.clusterId());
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

  /** Whether this node may vote and stand: it has forgotten nothing, and has not been removed. */
  boolean mayElect() {
    return voting() && !members().outside();
  }

  boolean mayFollow(long term) {
    VoteRecord record = storage.vote().get();
    return record.getStanding() != STANDING_ASKING && term >= record.getFloorTerm();
  }

  /** Whether this node may answer a request for its vote, or send one of its own. */
  boolean mayBack(RequestVoteRequest request) {
    VoteRecord record = storage.vote().get();
    if (!mayElect() || (!request.getPreVote() && request.getTerm() <= record.getFloorTerm())) {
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
    return members().otherVoters().stream()
        .map(reports::get)
        .allMatch(it -> it != null && candidate.compareTo(lastId(it)) >= 0);
  }

  /** Acts on what has been heard and what has reached the disk. */
  void advance() {
    Members members = members();
    reports.keySet().removeIf(id -> !members.includes(id));
    if (standing() == STANDING_ASKING && !members.outside()) {
      // Each report's roster was learned before the report was kept, so it is read after them.
      Map<String, Report> answers = Map.copyOf(reports);
      ask(answers, members());
    }
    if ((standing() == STANDING_CATCHING_UP || (voting() && doubting)) && caughtUp()) {
      doubting = false;
      if (!voting()
          && storage.vote().update(it -> it.setStanding(STANDING_VOTING).setLostData(false))) {
        log.info("This node has caught up with the leader, and now votes.");
      }
    }
  }

  private void ask(Map<String, Report> answersById, Members members) {
    Collection<Report> answers = answersById.values();
    long floor = answers.stream().mapToLong(Report::getTerm).max().orElse(0);
    // A node without a log may have its roster from one that was removed long ago.
    boolean soleVoter = storage.roster().alone() && storage.lastId().getIndex() > 0;
    boolean newCluster =
        (storage.roster().settingsSuffice() || soleVoter)
            && answersById.keySet().containsAll(members.otherVoters())
            && !storage.vote().get().getLostData()
            && storage.lastId().getIndex() >= foundingIndex
            && answers.stream()
                .allMatch(it -> it.getLastIndex() == foundingIndex && !it.getLostData());
    // While no answer shows a log, the missing ones may yet show that the cluster is new.
    boolean oldCluster =
        storage.vote().get().getLostData()
            || members.recorded()
            || answers.stream()
                .anyMatch(it -> it.getLastIndex() > foundingIndex || it.getLostData());
    if (newCluster) {
      storage.vote().update(it -> it.setStanding(STANDING_VOTING).setFloorTerm(floor));
    } else if (oldCluster && meetEveryMajority(answersById, members)) {
      log.info("This node will vote once it has caught up with the leader.");
      storage
          .vote()
          .update(
              it ->
                  it.setStanding(STANDING_CATCHING_UP)
                      .setFloorTerm(Math.max(floor, it.getFloorTerm())));
    }
  }

  /** The roster may be a change behind, so the voters of the longest log count as well. */
  private static boolean meetEveryMajority(Map<String, Report> answers, Members members) {
    List<String> latest =
        answers.values().stream()
            .max(Comparator.comparing(VoteGuard::lastId))
            .<List<String>>map(Report::getVotersList)
            .orElse(List.of());
    return meetEveryMajority(answers, members.voters())
        && (latest.isEmpty() || meetEveryMajority(answers, latest));
  }

  private static boolean meetEveryMajority(Map<String, Report> answers, List<String> voters) {
    long reliable =
        voters.stream()
            .map(answers::get)
            .filter(it -> it != null && it.getStanding() != STANDING_ASKING)
            .count();
    return reliable > voters.size() - Members.majorityOf(voters.size());
  }

  private Members members() {
    return storage.roster().members();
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
    Members members = members();
    if (members.outside() && storage.lastId().getIndex() > 0) {
      return Optional.of("this node was removed from the cluster, whose members are " + members);
    }
    if (members.outside() || (join && !members.recorded() && standing() == STANDING_ASKING)) {
      return Optional.of("this node waits to be added to a cluster, by 'belfry cluster add'");
    }
    if (voting()) {
      return members.voters().contains(members.self())
          ? Optional.empty()
          : Optional.of("this node is joining the cluster, and does not vote yet");
    }
    if (standing() == STANDING_CATCHING_UP) {
      return Optional.of(
          "this node is catching up with the leader, and does not vote until it has");
    }
    List<String> silent =
        members.otherVoters().stream().filter(it -> !reports.containsKey(it)).toList();
    if (foundingIndex > 0
        && !storage.vote().get().getLostData()
        && reports.values().stream().noneMatch(it -> it.getLastIndex() > foundingIndex)) {
      return Optional.of(
          "this cluster is restored from a backup, and starts once every member has been restored; "
              + unrestored(silent));
    }
    String start =
        storage.vote().get().getLostData() ? "this node found damage" : "this node has no data";
    return Optional.of(
        silent.isEmpty()
            ? start + ", and too few of the other members have theirs to bring it back safely"
            : start + ", and takes no part until it hears from " + String.join(", ", silent));
  }

  private String unrestored(List<String> silent) {
    if (storage.lastId().getIndex() < foundingIndex) {
      return "this node has not been";
    }
    List<String> empty =
        reports.entrySet().stream()
            .filter(it -> it.getValue().getLastIndex() < foundingIndex)
            .map(Map.Entry::getKey)
            .sorted()
            .toList();
    if (empty.isEmpty() && silent.isEmpty() && members().recorded()) {
      return "but this node has met one from an earlier restore, so stop every member, empty its"
          + " data directory, and restore it again";
    }
    if (empty.isEmpty() && silent.isEmpty()) {
      return "all have been, and it is about to start";
    }
    return empty.isEmpty()
        ? "it has not heard from " + String.join(", ", silent)
        : String.join(", ", empty) + " has not been";
  }
}
