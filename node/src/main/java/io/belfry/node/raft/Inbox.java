package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Reply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * The commands that wait for the log. The caller provides the locking.
 *
 * <p>Those that finish work pass the others, and a full inbox still takes a quarter as much again
 * of them. A flood of the others gets only what consumers leave.
 */
final class Inbox {
  /** Twice the largest request. An entry that the transport cannot carry would wedge the log. */
  static final int MAX_COMMAND_BYTES = 8 << 20;

  static final int ENTRY_BYTES = 1 << 20;
  static final int ENTRY_COMMANDS = 1_024;

  /** A flood's part of an entry with a late lease, while it is held back. */
  static final int SHARED_ENTRY_BYTES = 32 << 10;

  /** However busy consumers are, a command that has waited this long is held back no more. */
  static final long MAX_WAIT_NANOS = 3_000_000_000L;

  record Proposal(Command command, int bytes, long sinceNanos, CompletableFuture<Reply> reply) {
    Proposal(Command command, long nowNanos) {
      this(command, command.getSerializedSize(), nowNanos, new CompletableFuture<>());
    }

    boolean finishesWork() {
      return switch (command.getOperationCase()) {
        case ACK, NACK, EXTEND, LEASE, EXPIRE, SWEEP_FINISHED, SWEEP_REQUESTS -> true;
        default -> false;
      };
    }

    boolean isChange() {
      return !finishesWork() && newJobs() == 0;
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
  private final Queue<Proposal> others = new ArrayDeque<>();
  private final FloodGate gate = new FloodGate();
  private long bytes;
  private boolean changesMayWait;

  Inbox(int maxCommands, long maxBytes) {
    this.maxCommands = maxCommands;
    this.maxBytes = maxBytes;
  }

  /** Adds a command if there is room. An empty inbox has room for any. */
  boolean offer(Proposal proposal) {
    boolean reserved = proposal.finishesWork();
    long commandLimit = maxCommands + (reserved ? maxCommands / 4L + 1 : 0);
    long byteLimit = maxBytes + (reserved ? Math.max(maxBytes / 4, MAX_COMMAND_BYTES) : 0);
    if (!isEmpty() && (size() >= commandLimit || bytes + proposal.bytes() > byteLimit)) {
      return false;
    }
    (reserved ? finishing : others).add(proposal);
    bytes += proposal.bytes();
    changesMayWait |= proposal.isChange();
    return true;
  }

  /**
   * Removes the commands of one entry. It gives none if only a flood waits and consumers are busy,
   * and then must be asked again soon.
   *
   * @param bytesInFlight of the commands that were taken before and are not applied yet
   */
  List<Proposal> takeEntry(long nowNanos, long bytesInFlight) {
    gate.advance(nowNanos, bytes + bytesInFlight > ENTRY_BYTES);
    if (!gate.isOpen()) {
      promoteChanges();
    }
    List<Proposal> taken = new ArrayList<>();
    take(finishing, taken, ENTRY_COMMANDS / 2, ENTRY_BYTES / 2);
    boolean hasLateLease = false;
    for (Proposal proposal : taken) {
      Lease lease = proposal.command().getLease();
      gate.leased(lease.getCandidatesCount(), lease.getLate());
      hasLateLease |= lease.getLate();
    }
    Proposal oldest = others.peek();
    if (gate.isOpen() || (oldest != null && nowNanos - oldest.sinceNanos() >= MAX_WAIT_NANOS)) {
      take(others, taken, ENTRY_COMMANDS, ENTRY_BYTES);
    } else if (hasLateLease) {
      take(others, taken, ENTRY_COMMANDS, SHARED_ENTRY_BYTES);
    }
    for (Proposal proposal : taken) {
      gate.scheduled(proposal.newJobs());
    }
    return taken;
  }

  /**
   * Only new jobs are held back. A cancel that waited with them would lose its race with a lease.
   */
  private void promoteChanges() {
    if (changesMayWait) {
      changesMayWait = false;
      others.stream().filter(Proposal::isChange).forEach(finishing::add);
      others.removeIf(Proposal::isChange);
    }
  }

  private void take(Queue<Proposal> from, List<Proposal> taken, int maxTaken, int maxWeight) {
    long weight = 0;
    while (!from.isEmpty()
        && taken.size() < maxTaken
        && (weight == 0 || weight + weigh(from.element()) <= maxWeight)) {
      weight += weigh(from.element());
      bytes -= from.element().bytes();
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
    taken.addAll(others);
    finishing.clear();
    others.clear();
    bytes = 0;
    return taken;
  }

  boolean isEmpty() {
    return size() == 0;
  }

  int size() {
    return finishing.size() + others.size();
  }
}
