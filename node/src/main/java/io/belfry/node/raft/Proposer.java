package io.belfry.node.raft;

import static io.belfry.node.raft.ConsensusException.Reason.CLOCK_UNTRUSTED;
import static io.belfry.node.raft.ConsensusException.Reason.NOT_LEADER;
import static io.belfry.node.raft.ConsensusException.Reason.OVERLOADED;
import static io.belfry.node.raft.ConsensusException.Reason.UNKNOWN;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.alipay.sofa.jraft.Closure;
import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.entity.Task;
import com.alipay.sofa.jraft.error.RaftError;
import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import com.google.common.util.concurrent.Uninterruptibles;
import io.belfry.node.clock.ClockGuard;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.Formats;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.Inbox.Proposal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Group commit. Its thread packs whatever waits into an entry as soon as fewer than a few entries
 * are on their way, so entries grow with the load. A lone command goes at once, unless it should
 * {@link Linger} or wait for a {@link Convoy}. Any thread may call it, and it completes no future
 * while it holds its lock.
 */
final class Proposer {
  /** One entry being applied, one being replicated, and one to hide the gap between them. */
  private static final int MAX_ENTRIES_IN_FLIGHT = 3;

  private static final long HELD_BACK_NANOS = 2_000_000;

  private final RaftSettings settings;
  private final Function<Command, Optional<Command>> screen;
  private final ClockGuard clock;
  private final Failure failure;
  private final Inbox inbox;
  private final Linger linger = new Linger(System.nanoTime());
  private final Convoy convoy = new Convoy(System.nanoTime());
  private final Set<Flight> inFlight = new HashSet<>();
  private final Timer commitTime;
  private final Counter overloads;
  private volatile @Nullable Thread thread;
  private volatile Runnable onClockUntrusted = () -> {};

  private volatile long term;
  private volatile boolean roomIsAwaited;

  private boolean draining;

  /** How long to keep back all that waits, or zero. Only its own thread uses it. */
  private long pauseNanos;

  private volatile boolean stopped;

  Proposer(
      RaftSettings settings,
      Function<Command, Optional<Command>> screen,
      ClockGuard clock,
      Failure failure,
      MetricRegistry metrics) {
    this.settings = settings;
    this.screen = screen;
    this.clock = clock;
    this.failure = failure;
    this.inbox = new Inbox(settings.tuning().inboxCommands(), settings.tuning().inboxBytes());
    this.commitTime = metrics.timer("raft.commit");
    this.overloads = metrics.counter("raft.inbox.refused");
    metrics.register("raft.inbox.commands", (Gauge<Integer>) this::waiting);
  }

  void start(Node node) {
    Thread started = Threads.named("belfry-propose").newThread(() -> run(node));
    thread = started;
    started.start();
  }

  /** The task runs whenever commands are refused over the clock, and must not block. */
  void onClockUntrusted(Runnable task) {
    onClockUntrusted = task;
  }

  CompletableFuture<Reply> propose(Command command) {
    Proposal proposal = new Proposal(command, System.nanoTime());
    ConsensusException refusal = admit(proposal);
    if (refusal != null) {
      return CompletableFuture.failedFuture(refusal);
    }
    return proposal.reply();
  }

  private synchronized @Nullable ConsensusException admit(Proposal proposal) {
    if (term == 0 || draining) {
      return notLeader();
    }
    if (proposal.bytes() > Inbox.MAX_COMMAND_BYTES) {
      return new ConsensusException(
          OVERLOADED,
          "the command is " + proposal.bytes() + " bytes; the limit is " + Inbox.MAX_COMMAND_BYTES);
    }
    inbox.awaitRoom(roomIsAwaited);
    boolean couldLinger = inbox.mayLinger();
    boolean onlyFinished = inbox.onlyFinishesWork();
    if (!inbox.offer(proposal)) {
      overloads.inc();
      return overloaded();
    }
    boolean isNews = onlyFinished || proposal.finishesWork() || (couldLinger && !inbox.mayLinger());
    if (isNews && inFlight.size() < MAX_ENTRIES_IN_FLIGHT) {
      LockSupport.unpark(thread);
    }
    return null;
  }

  void expectLease(long inNanos) {
    linger.expectLeaseAt(System.nanoTime() + inNanos);
  }

  void awaitRoom(boolean awaited) {
    roomIsAwaited = awaited;
  }

  boolean leading() {
    return term != 0;
  }

  /** The term in which this node leads, or zero. */
  long term() {
    return term;
  }

  synchronized void lead(long term) {
    if (!stopped) {
      this.term = term;
    }
  }

  /** Refuses what still waits. Entries that are on their way may yet commit. */
  void stopLeading() {
    List<Proposal> refused;
    synchronized (this) {
      term = 0;
      refused = inbox.takeAll();
    }
    fail(refused, notLeader());
  }

  /** Takes no more commands, and gives those that it has some time to commit. */
  void drain(Duration limit) {
    synchronized (this) {
      draining = true;
    }
    Threads.await(limit, this::idle);
  }

  /** Answers every caller that still waits, and ends the thread. */
  void abort() {
    List<Flight> abandoned;
    synchronized (this) {
      stopped = true;
      term = 0;
      abandoned = List.copyOf(inFlight);
    }
    stopLeading();
    abandoned.forEach(flight -> flight.fail(unknown("stopped")));
    LockSupport.unpark(thread);
  }

  void close() {
    abort();
    Thread started = thread;
    if (started != null) {
      Uninterruptibles.joinUninterruptibly(started);
    }
  }

  private synchronized boolean idle() {
    return inbox.isEmpty() && inFlight.isEmpty();
  }

  private synchronized int waiting() {
    return inbox.size();
  }

  private void run(Node node) {
    try {
      while (!stopped) {
        Flight flight = nextFlight(node);
        if (flight != null) {
          flight.launch();
        } else if (pauseNanos > 0) {
          LockSupport.parkNanos(this, pauseNanos);
        } else {
          LockSupport.park(this);
        }
      }
    } catch (RuntimeException | Error e) {
      failure.raise("cannot propose an entry", e);
    }
  }

  private synchronized @Nullable Flight nextFlight(Node node) {
    pauseNanos = 0;
    if (term == 0 || inbox.isEmpty() || inFlight.size() >= MAX_ENTRIES_IN_FLIGHT) {
      return null;
    }
    long nowNanos = System.nanoTime();
    pauseNanos = waitForCompanyNanos(nowNanos);
    if (pauseNanos > 0) {
      return null;
    }
    long bytesInFlight = 0;
    for (Flight flight : inFlight) {
      bytesInFlight += flight.bytes;
    }
    // A leader that is stopping takes no more leases, so no room will come.
    inbox.awaitRoom(roomIsAwaited && !draining);
    if (inbox.onlyFinishesWork()) {
      convoy.missed(nowNanos);
    }
    List<Proposal> proposals = inbox.takeEntry(nowNanos, bytesInFlight);
    if (proposals.isEmpty()) {
      pauseNanos = HELD_BACK_NANOS;
      return null;
    }
    Flight flight = new Flight(node, term, screened(proposals, nowNanos));
    if (flight.bringsManyJobs && inFlight.stream().anyMatch(other -> other.bringsManyJobs)) {
      convoy.overlapped(nowNanos);
    }
    if (flight.reserves) {
      linger.reserved(nowNanos);
    }
    inFlight.add(flight);
    return flight;
  }

  /** See {@link Replica#screen}. */
  private List<Proposal> screened(List<Proposal> proposals, long nowNanos) {
    List<Proposal> all = new ArrayList<>(proposals.size());
    Set<Command> added = new HashSet<>();
    for (Proposal proposal : proposals) {
      screen
          .apply(proposal.command())
          .filter(added::add)
          .ifPresent(first -> all.add(new Proposal(first, nowNanos)));
      all.add(proposal);
    }
    return all;
  }

  private long waitForCompanyNanos(long nowNanos) {
    long waitedNanos = inbox.waitedNanos(nowNanos);
    long nanos = inbox.onlyFinishesWork() ? convoy.remainingNanos(waitedNanos, nowNanos) : 0;
    if (inbox.mayLinger()) {
      nanos = Math.max(nanos, linger.remainingNanos(waitedNanos, !inFlight.isEmpty(), nowNanos));
    }
    if (inbox.mayLinger() && !inbox.finishesAnyWork()) {
      nanos = Math.max(nanos, linger.remainingForNewJobsNanos(waitedNanos, nowNanos));
    }
    return nanos;
  }

  ConsensusException notLeader() {
    return new ConsensusException(NOT_LEADER, settings.nodeId() + " is not the leader");
  }

  private ConsensusException overloaded() {
    return new ConsensusException(
        OVERLOADED, "the leader has too many writes waiting; try again shortly");
  }

  private ConsensusException unknown(String event) {
    return new ConsensusException(
        UNKNOWN,
        settings.nodeId()
            + " "
            + event
            + " before the write was confirmed; it may still take effect");
  }

  private static void fail(List<Proposal> proposals, ConsensusException error) {
    proposals.forEach(proposal -> proposal.reply().completeExceptionally(error));
  }

  /** An entry on its way. JRaft hands it to the apply thread, or runs it with an error. */
  final class Flight implements Closure {
    private final Node node;
    private final long expectedTerm;
    private final List<Proposal> proposals;
    private final long bytes;
    private final boolean bringsManyJobs;
    private final boolean reserves;
    private final long startNanos = System.nanoTime();
    private volatile Entry entry = Entry.getDefaultInstance();

    private Flight(Node node, long expectedTerm, List<Proposal> proposals) {
      this.node = node;
      this.expectedTerm = expectedTerm;
      this.proposals = proposals;
      long allBytes = 0;
      long newJobBytes = 0;
      boolean anyReservation = false;
      for (Proposal proposal : proposals) {
        allBytes += proposal.bytes();
        newJobBytes += proposal.newJobs() > 0 ? proposal.bytes() : 0;
        anyReservation |= proposal.command().getLease().getReservation() != 0;
      }
      this.bytes = allBytes;
      this.reserves = anyReservation;
      this.bringsManyJobs = newJobBytes > Inbox.LINGER_BYTES;
    }

    private void launch() {
      OptionalLong stamp = clock.stamp();
      if (stamp.isEmpty()) {
        onClockUntrusted.run();
        String why = clock.problem().orElse("its clock has just stepped");
        fail(
            new ConsensusException(
                CLOCK_UNTRUSTED, "the leader " + settings.nodeId() + " cannot go on: " + why));
        return;
      }
      Entry.Builder builder =
          Entry.newBuilder().setVersion(Formats.ENTRY).setTimeNanos(stamp.getAsLong());
      proposals.forEach(proposal -> builder.addCommands(proposal.command()));
      entry = builder.build();
      node.apply(new Task(ByteBuffer.wrap(entry.toByteArray()), this, expectedTerm));
    }

    /** The entry as it was proposed, which saves the leader from parsing it. */
    Entry entry() {
      return entry;
    }

    void answer(List<Reply> replies) {
      commitTime.update(System.nanoTime() - startNanos, NANOSECONDS);
      land();
      for (int i = 0; i < proposals.size(); i++) {
        proposals.get(i).reply().complete(replies.get(i));
      }
    }

    /**
     * JRaft says EBUSY only of an entry that it did not append. It gives one code, EPERM, both to
     * an entry that it refused and to one that it appended before stepping down.
     */
    @Override
    public void run(Status status) {
      if (status.getRaftError() == RaftError.EBUSY) {
        fail(node.isLeader(/* blocking= */ false) ? overloaded() : notLeader());
      } else {
        fail(unknown("lost the leadership"));
      }
    }

    private void fail(ConsensusException error) {
      land();
      Proposer.fail(proposals, error);
    }

    private void land() {
      synchronized (Proposer.this) {
        inFlight.remove(this);
        linger.committed(System.nanoTime() - startNanos);
        if (!inbox.isEmpty()) {
          LockSupport.unpark(thread);
        }
      }
    }
  }
}
