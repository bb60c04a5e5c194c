package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Reply;
import io.belfry.node.model.Schedule;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The commands that wait for the log. The caller provides the locking.
 *
 * <p>Those that finish work pass the others, and a full inbox still takes a quarter as much again
 * of them. The others go in the order of their arrival, unless a flood of new jobs is held back.
 */
final class Inbox {
  /** Twice the largest request. An entry that the transport cannot carry would wedge the log. */
  static final int MAX_COMMAND_BYTES = 8 << 20;

  static final int ENTRY_BYTES = 1 << 20;
  static final int ENTRY_COMMANDS = 1_024;

  /** A flood's part of an entry with a late lease, while it is held back. */
  static final int SHARED_ENTRY_BYTES = 32 << 10;

  /** New jobs are no part of a flood while their queue has no more than this waiting. */
  static final int TRICKLE_BYTES = 4 << 10;

  /** More than this is worth an entry of its own. */
  static final int LINGER_BYTES = 16 << 10;

  /** However busy consumers are, a command that has waited this long is held back no more. */
  static final long MAX_WAIT_NANOS = 3_000_000_000L;

  record Proposal(
      Command command,
      int bytes,
      boolean mayLinger,
      long sinceNanos,
      CompletableFuture<Reply> reply) {
    Proposal(Command command, long nowNanos) {
      this(
          command,
          command.getSerializedSize(),
          mayLinger(command),
          nowNanos,
          new CompletableFuture<>());
    }

    boolean finishesWork() {
      return switch (command.getOperationCase()) {
        case ACK, NACK, EXTEND, LEASE, WITHDRAW, EXPIRE, SWEEP_FINISHED, SWEEP_REQUESTS -> true;
        default -> false;
      };
    }

    /**
     * Only acks and new jobs for later do. A cancel, a replacement or a gathered part may be in a
     * race with the very lease that it would wait for.
     */
    private static boolean mayLinger(Command command) {
      if (command.hasAck()) {
        return true;
      }
      Schedule jobs = jobsOf(command);
      return command.getSerializedSize() <= LINGER_BYTES
          && jobs.getItemsCount() > 0
          && jobs.getItemsList().stream().allMatch(Proposal::isNewAndForLater);
    }

    private static boolean isNewAndForLater(Schedule.Item job) {
      return !job.getReplace() && (job.getWhen().hasTimeMs() || job.getWhen().getDelayMs() > 0);
    }

    boolean replacesAJob() {
      return jobsOf(command).getItemsList().stream().anyMatch(Schedule.Item::getReplace);
    }

    private static Schedule jobsOf(Command command) {
      return command.hasSchedule() ? command.getSchedule() : command.getScheduleBatch();
    }

    /** How many jobs or parts of jobs it brings. */
    int newJobs() {
      return command.hasSchedule() || command.hasGather()
          ? 1
          : command.getScheduleBatch().getItemsCount();
    }
  }

  private final int maxCommands;
  private final long maxBytes;
  private final Queue<Proposal> finishing = new ArrayDeque<>();
  private final Queue<Proposal> passing = new ArrayDeque<>();
  private final Queue<Proposal> holdable = new ArrayDeque<>();
  private final Map<String, Long> newJobBytesByQueue = new HashMap<>();
  private final FloodGate gate = new FloodGate();
  private long bytes;
  private int urgent;

  Inbox(int maxCommands, long maxBytes) {
    this.maxCommands = maxCommands;
    this.maxBytes = maxBytes;
  }

  /** See {@link Consensus#awaitRoom}. */
  void awaitRoom(boolean awaited) {
    gate.awaitRoom(awaited);
  }

  /** Adds a command if there is room. An empty inbox has room for any. */
  boolean offer(Proposal proposal) {
    boolean reserved = proposal.finishesWork();
    long commandLimit = maxCommands + (reserved ? maxCommands / 4L + 1 : 0);
    long byteLimit = maxBytes + (reserved ? Math.max(maxBytes / 4, MAX_COMMAND_BYTES) : 0);
    if (!isEmpty() && (size() >= commandLimit || bytes + proposal.bytes() > byteLimit)) {
      return false;
    }
    count(proposal, 1);
    (reserved ? finishing : mayBeHeld(proposal) ? holdable : passing).add(proposal);
    return true;
  }

  /**
   * A cancel that was held back would lose its race with a lease. A refusal must not pass the write
   * that it repeats, or it would say that nothing changed.
   */
  private boolean mayBeHeld(Proposal proposal) {
    Command command = proposal.command();
    // A replacement would race with the very leases that make the room.
    if (gate.awaitsRoom() && proposal.replacesAJob()) {
      return false;
    }
    return command.hasRefuse()
        || (proposal.newJobs() > 0
            && newJobBytesByQueue.getOrDefault(command.getQueue(), 0L) > TRICKLE_BYTES);
  }

  private void count(Proposal proposal, int sign) {
    long addedBytes = (long) sign * proposal.bytes();
    bytes += addedBytes;
    urgent += proposal.mayLinger() ? 0 : sign;
    if (proposal.newJobs() > 0) {
      newJobBytesByQueue.merge(
          proposal.command().getQueue(),
          addedBytes,
          (before, added) -> before + added == 0 ? null : before + added);
    }
  }

  /**
   * Removes the commands of one entry. It gives none if only a flood waits and consumers are busy,
   * and then must be asked again soon.
   *
   * @param bytesInFlight of the commands that were taken before and are not applied yet
   */
  List<Proposal> takeEntry(long nowNanos, long bytesInFlight) {
    gate.advance(nowNanos, bytes + bytesInFlight > ENTRY_BYTES, !holdable.isEmpty());
    List<Proposal> taken = new ArrayList<>();
    take(() -> finishing, taken, ENTRY_COMMANDS / 2, ENTRY_BYTES / 2);
    boolean hasLateLease = false;
    for (Proposal proposal : taken) {
      Lease lease = proposal.command().getLease();
      gate.leased(lease.getCandidatesCount(), lease.getLate());
      hasLateLease |= lease.getLate();
    }
    Proposal held = holdable.peek();
    if (gate.isOpen() || (held != null && nowNanos - held.sinceNanos() >= MAX_WAIT_NANOS)) {
      take(this::withOldest, taken, ENTRY_COMMANDS, ENTRY_BYTES);
    } else if (!passing.isEmpty()) {
      take(() -> passing, taken, ENTRY_COMMANDS, ENTRY_BYTES);
    } else if (hasLateLease && gate.keepsPace() && !gate.awaitsRoom()) {
      take(() -> holdable, taken, ENTRY_COMMANDS, SHARED_ENTRY_BYTES);
    }
    for (Proposal proposal : taken) {
      gate.scheduled(proposal.newJobs());
    }
    return taken;
  }

  private Queue<Proposal> withOldest() {
    boolean holdableIsOlder =
        passing.isEmpty()
            || (!holdable.isEmpty()
                && holdable.element().sinceNanos() - passing.element().sinceNanos() < 0);
    return holdableIsOlder ? holdable : passing;
  }

  private void take(
      Supplier<Queue<Proposal>> source, List<Proposal> taken, int maxTaken, int maxWeight) {
    long weight = 0;
    while (taken.size() < maxTaken) {
      Queue<Proposal> from = source.get();
      Proposal next = from.peek();
      if (next == null || (weight > 0 && weight + weigh(next) > maxWeight)) {
        return;
      }
      weight += weigh(next);
      count(next, -1);
      taken.add(from.remove());
    }
  }

  /** A few bytes of these can touch a thousand jobs, or have a reply that lists as many. */
  private static int weigh(Proposal proposal) {
    Command command = proposal.command();
    boolean mayBeLarge = command.hasRefuse() || !command.getCancel().getIdPrefix().isEmpty();
    return mayBeLarge ? ENTRY_BYTES / 16 : proposal.bytes();
  }

  List<Proposal> takeAll() {
    List<Proposal> taken = new ArrayList<>(finishing);
    taken.addAll(passing);
    taken.addAll(holdable);
    finishing.clear();
    passing.clear();
    holdable.clear();
    newJobBytesByQueue.clear();
    bytes = 0;
    urgent = 0;
    return taken;
  }

  /** Whether all that waits could ride with a lease that is about to come. */
  boolean mayLinger() {
    return urgent == 0 && bytes <= LINGER_BYTES;
  }

  boolean finishesAnyWork() {
    return !finishing.isEmpty();
  }

  boolean onlyFinishesWork() {
    return passing.isEmpty() && holdable.isEmpty();
  }

  /** How long the oldest command has waited. */
  long waitedNanos(long nowNanos) {
    long waited = 0;
    for (Queue<Proposal> queue : List.of(finishing, passing, holdable)) {
      waited = queue.isEmpty() ? waited : Math.max(waited, nowNanos - queue.element().sinceNanos());
    }
    return waited;
  }

  boolean isEmpty() {
    return size() == 0;
  }

  int size() {
    return finishing.size() + passing.size() + holdable.size();
  }
}
