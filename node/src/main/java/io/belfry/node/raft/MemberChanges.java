package io.belfry.node.raft;

import static io.belfry.node.raft.ConsensusException.Reason.NOT_LEADER;
import static io.belfry.node.raft.ConsensusException.Reason.OVERLOADED;
import static java.util.stream.Collectors.joining;

import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.model.Roster;
import io.belfry.v1.MemberStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides on changes of the members and of the leader, and sees a joining node through to its vote.
 * Any thread may ask for a change. They are made in turn on one thread, which also calls {@link
 * #tick}.
 */
final class MemberChanges implements MemberAdmin {
  private static final Logger log = LoggerFactory.getLogger(MemberChanges.class);
  private static final int MAX_WAITING_CALLS = 8;

  /**
   * What the changes work with.
   *
   * @param beforeAdding checks a new node and opens the peer port, or refuses
   */
  record Parts(
      RosterFile roster,
      RosterKeeper keeper,
      CatchUp catchUp,
      Peers peers,
      MemberWatch watch,
      Handover handover,
      ReadBarrier reads,
      Consumer<Member> beforeAdding) {}

  private final Parts parts;
  private final Proposer proposer;
  private final Executor thread;
  private final Duration electionTimeout;
  private final Semaphore room = new Semaphore(MAX_WAITING_CALLS);
  private volatile long settledTerm;
  private volatile boolean stopped;

  MemberChanges(Parts parts, Proposer proposer, Duration electionTimeout, Executor thread) {
    this.parts = parts;
    this.proposer = proposer;
    this.electionTimeout = electionTimeout;
    this.thread = thread;
  }

  @Override
  public CompletableFuture<List<MemberStatus>> list() {
    return proposer.leading()
        ? parts.reads().await().thenApply(unused -> parts.watch().list())
        : CompletableFuture.failedFuture(proposer.notLeader());
  }

  @Override
  public CompletableFuture<List<MemberStatus>> add(Member member) {
    return inTurn(() -> addNow(member));
  }

  @Override
  public CompletableFuture<List<MemberStatus>> remove(String id) {
    return inTurn(() -> removeNow(id));
  }

  @Override
  public CompletableFuture<List<MemberStatus>> transferLeader(String id) {
    return inTurn(() -> transferNow(id));
  }

  /** Whether {@link #tick} has anything to do. Any thread may ask. */
  boolean hasWork() {
    long term = proposer.term();
    return term != 0 && !stopped && (term != settledTerm || members().joining().isPresent());
  }

  /**
   * Finishes what an earlier call or leader began.
   *
   * @param fitToLead if false, nothing may stand in the way of a handover
   */
  void tick(boolean fitToLead) {
    long term = proposer.term();
    if (term == 0 || !hasWork()) {
      return;
    }
    try {
      if (!fitToLead) {
        endCatchUp();
      }
      // An unfit leader settles too: its clock may lack a majority only because of a stale roster.
      if (parts.catchUp().isRunning()) {
        admitIfReady();
      } else if (parts.keeper().settle()) {
        settledTerm = term;
        members()
            .joining()
            .filter(id -> fitToLead && parts.peers().recentReport(id).isPresent())
            .ifPresent(parts.catchUp()::start);
      }
    } catch (ConsensusException e) {
      log.debug("A change of members must wait.", e);
    }
  }

  /** Takes no more calls, and clears the way for a handover. It runs on the changes' thread. */
  void stop() {
    stopped = true;
    var unused = parts.catchUp().end(electionTimeout.multipliedBy(4));
  }

  private void admitIfReady() {
    boolean ready = members().joining().filter(id -> problem(id).isEmpty()).isPresent();
    parts.catchUp().admit(ready);
    if (ready) {
      parts.keeper().writeNothing();
    }
  }

  private void addNow(Member member) {
    Members members = settled();
    Optional<Member> known = members.find(member.id());
    if (known.isPresent()) {
      boolean asRecorded =
          members.roster().getSeatsList().stream().map(Members::memberIn).anyMatch(member::equals);
      if (!asRecorded && !known.get().equals(member)) {
        throw new ChangeRefusedException(
            "%s is a member already, at %s for peers and %s for clients"
                .formatted(member.id(), known.get().peerAddress(), known.get().clientAddress()));
      }
      return;
    }
    requireNobodyJoining(members);
    parts.beforeAdding().accept(member);
    requireMajority("with " + member.id(), members.voters(), /* newcomers= */ 1);
    // The newcomer is given the addresses that work today, whatever was recorded before.
    List<Roster.Seat> seats = new ArrayList<>();
    members.all().forEach(voter -> seats.add(Members.seatOf(voter, /* joining= */ false)));
    seats.add(Members.seatOf(member, /* joining= */ true));
    parts.keeper().write(seats);
  }

  private void removeNow(String id) {
    if (members().joining().equals(Optional.of(id))) {
      endCatchUp();
    }
    Members members = settled();
    if (members.joining().equals(Optional.of(id))) {
      parts
          .keeper()
          .write(members.roster().getSeatsList().stream().filter(it -> !it.getJoining()).toList());
    } else if (members.includes(id)) {
      removeVoter(id, members);
    }
  }

  private void removeVoter(String id, Members members) {
    requireNobodyJoining(members);
    List<String> rest = members.voters().stream().filter(other -> !other.equals(id)).toList();
    if (rest.isEmpty()) {
      throw new ChangeRefusedException(id + " is the only member");
    }
    long askedNanos = System.nanoTime();
    requireMajority("without " + id, rest, /* newcomers= */ 0);
    if (id.equals(members.self())) {
      parts.peers().successor(askedNanos).ifPresent(next -> handOver(next, "it is being removed"));
      throw new ConsensusException(NOT_LEADER, id + " must hand over before it is removed");
    }
    // Should the wait end first, the next tick finishes the change.
    settledTerm = 0;
    parts.keeper().removeVoter(id);
    var unused = settled();
  }

  private void transferNow(String id) {
    Members members = settled();
    if (id.equals(members.self())) {
      return;
    }
    if (!members.voters().contains(id)) {
      throw new ChangeRefusedException(id + " is not a voter; the members are " + members);
    }
    var unused = parts.peers().askAndWait(electionTimeout);
    Optional<String> problem = problem(id);
    if (problem.isPresent()) {
      throw new ChangeRefusedException(id + " cannot lead: " + problem.get());
    }
    endCatchUp();
    handOver(id, "an operator asked for that");
    // Only a leader can say that it leads, so the call goes on to whichever does.
    throw proposer.notLeader();
  }

  private void handOver(String id, String reason) {
    if (!parts.handover().to(id, reason) && proposer.leading()) {
      throw new ChangeRefusedException(id + " did not take over the leadership in time");
    }
  }

  private void requireNobodyJoining(Members members) {
    Optional<String> joining = members.joining();
    if (joining.isPresent()) {
      throw new ChangeRefusedException(
          joining.get() + " is still joining; wait until it votes, or remove it");
    }
  }

  private void requireMajority(String change, List<String> voters, int newcomers) {
    long askedNanos = parts.peers().askAndWait(electionTimeout.multipliedBy(2));
    String self = members().self();
    List<String> unwell =
        voters.stream()
            .filter(id -> !id.equals(self))
            .filter(id -> problem(id).isPresent() || !parts.peers().heardSince(id, askedNanos))
            .toList();
    int size = voters.size() + newcomers;
    if (size - unwell.size() < Members.majorityOf(size)) {
      throw new ChangeRefusedException(
          "%s, only %d of %d voters could be counted on, which is no majority (%s)"
              .formatted(
                  change,
                  size - unwell.size(),
                  size,
                  unwell.stream()
                      .map(id -> id + ": " + problem(id).orElse("it does not answer"))
                      .collect(joining("; "))));
    }
  }

  /** The members, once a majority has confirmed this leader and no voter is coming or going. */
  private Members settled() {
    try {
      Uninterruptibles.getUninterruptibly(parts.reads().await(), electionTimeout.multipliedBy(4));
    } catch (ExecutionException | TimeoutException e) {
      throw proposer.notLeader();
    }
    if (!parts.catchUp().isRunning()
        && !Threads.await(electionTimeout.multipliedBy(4), parts.keeper()::settle)) {
      throw busy();
    }
    return members();
  }

  private void endCatchUp() {
    if (!parts.catchUp().end(electionTimeout.multipliedBy(6))) {
      throw busy();
    }
  }

  private static ConsensusException busy() {
    return new ConsensusException(NOT_LEADER, "an earlier change of members is not finished");
  }

  private Members members() {
    return parts.roster().members();
  }

  private Optional<String> problem(String id) {
    return parts.watch().problem(id);
  }

  private CompletableFuture<List<MemberStatus>> inTurn(Runnable change) {
    if (!room.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new ConsensusException(OVERLOADED, "too many changes of members are waiting"));
    }
    CompletableFuture<List<MemberStatus>> result = new CompletableFuture<>();
    try {
      thread.execute(() -> run(change, result));
    } catch (RejectedExecutionException stopping) {
      room.release();
      result.completeExceptionally(proposer.notLeader());
    }
    return result;
  }

  private void run(Runnable change, CompletableFuture<List<MemberStatus>> result) {
    try {
      // A caller that has given up may since have asked for the opposite.
      if (stopped || result.isDone() || !proposer.leading()) {
        throw proposer.notLeader();
      }
      change.run();
      result.complete(parts.watch().list());
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    } finally {
      room.release();
    }
  }
}
