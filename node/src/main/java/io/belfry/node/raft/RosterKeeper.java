package io.belfry.node.raft;

import static io.belfry.node.raft.ConsensusException.Reason.UNKNOWN;
import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.entity.Task;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Roster;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * The leader's writes to the roster and to JRaft's configuration, one at a time. Each blocks, and
 * throws a {@link ConsensusException} if it is not confirmed. One thread calls it.
 *
 * <p>A node enters the roster, as joining, before it enters the configuration, and leaves the
 * configuration before it leaves the roster. So every voter has an address, and whoever leads next
 * can finish a change by making the roster agree with the configuration.
 */
final class RosterKeeper {
  private static final Duration LIMIT = Duration.ofSeconds(5);

  private final Jraft jraft;
  private final RosterFile file;
  private final Proposer proposer;
  private CompletableFuture<Status> lastStep = CompletableFuture.completedFuture(Status.OK());
  private long term;

  RosterKeeper(Jraft jraft, RosterFile file, Proposer proposer) {
    this.jraft = jraft;
    this.file = file;
    this.proposer = proposer;
  }

  /**
   * Makes the roster agree with the configuration. What follows is written only in the same term.
   * Returns false while an earlier change is under way.
   */
  boolean settle() {
    term = proposer.term();
    if (term == 0) {
      throw proposer.notLeader();
    }
    // This changes nothing, and succeeds only if the configuration is committed and not joint.
    List<PeerId> self = List.of(Jraft.peerId(file.members().self()));
    if (!lastStep.isDone() || !run(done -> jraft.node().removeLearners(self, done)).isOk()) {
      return false;
    }
    List<String> voters = jraft.memberIds();
    Members members = file.members();
    List<Roster.Seat> known =
        members.recorded()
            ? members.roster().getSeatsList()
            : members.all().stream().map(member -> Members.seatOf(member, false)).toList();
    List<Roster.Seat> seats =
        known.stream()
            .filter(seat -> seat.getJoining() || voters.contains(seat.getId()))
            .map(seat -> seat.toBuilder().setJoining(!voters.contains(seat.getId())).build())
            .toList();
    // A node that has always been alone records nothing, and so needs no peer port. Nor does one
    // whose settings lack a voter, which would take the roster to mean that it was removed.
    boolean canRecord = voters.size() > 1 && seats.size() == voters.size();
    if (members.recorded() ? !seats.equals(known) : canRecord) {
      write(seats);
    }
    return true;
  }

  void write(List<Roster.Seat> seats) {
    long origin = file.members().roster().getOrigin();
    Roster.Builder roster =
        Roster.newBuilder()
            .setOrigin(origin != 0 ? origin : ThreadLocalRandom.current().nextLong() | 1)
            .addAllSeats(seats);
    commit(Entry.newBuilder().setRoster(roster));
  }

  /** JRaft looks at how far a node has come only when the node confirms an entry. */
  void writeNothing() {
    commit(Entry.newBuilder());
  }

  void removeVoter(String id) {
    require(run(done -> jraft.node().removePeer(Jraft.peerId(id), done)));
  }

  private void commit(Entry.Builder entry) {
    ByteBuffer bytes = ByteBuffer.wrap(entry.setVersion(Formats.ENTRY).build().toByteArray());
    require(run(done -> jraft.node().apply(new Task(bytes, done, term))));
  }

  private static void require(Status status) {
    if (!status.isOk()) {
      throw unconfirmed();
    }
  }

  private Status run(Consumer<Closure> step) {
    if (!lastStep.isDone()) {
      throw unconfirmed();
    }
    CompletableFuture<Status> outcome = new CompletableFuture<>();
    try {
      step.accept(outcome::complete);
      lastStep = outcome;
      return requireNonNull(Uninterruptibles.getUninterruptibly(outcome, LIMIT));
    } catch (ExecutionException | TimeoutException | IllegalArgumentException e) {
      // JRaft throws if another leader has changed the configuration meanwhile.
      throw unconfirmed();
    }
  }

  private static ConsensusException unconfirmed() {
    return new ConsensusException(
        UNKNOWN, "no majority confirmed the change of members; it may still take effect");
  }
}
