package io.belfry.node.raft;

import io.belfry.node.model.Command;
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
 * of them. A flood of the others gets only what consumers leave: if it outran them, its jobs would
 * go through the disk, and fewer of both would get done.
 */
final class Inbox {
  /** Twice the largest request. An entry that the transport cannot carry would wedge the log. */
  static final int MAX_COMMAND_BYTES = 8 << 20;

  static final int ENTRY_BYTES = 1 << 20;
  static final int ENTRY_COMMANDS = 1_024;

  /** A flood's part of an entry with a lease, while consumers are busy. */
  static final int SHARED_ENTRY_BYTES = 32 << 10;

  /** A flood stays back this long for each leased job, while its consumer comes round again. */
  private static final long NANOS_PER_LEASED_JOB = 100_000;

  static final long MAX_HOLD_NANOS = 200_000_000;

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
  }

  private final int maxCommands;
  private final long maxBytes;
  private final Queue<Proposal> finishing = new ArrayDeque<>();
  private final Queue<Proposal> others = new ArrayDeque<>();
  private long bytes;
  private long holdNanos;
  private long lastNanos;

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
    return true;
  }

  /**
   * Removes the commands of one entry. It gives none if only a flood waits and consumers are busy,
   * and then must be asked again soon.
   *
   * @param bytesInFlight of the commands that were taken before and are not applied yet
   */
  List<Proposal> takeEntry(long nowNanos, long bytesInFlight) {
    List<Proposal> taken = new ArrayList<>();
    take(finishing, taken, ENTRY_COMMANDS / 2, ENTRY_BYTES / 2);
    long leased = 0;
    for (Proposal proposal : taken) {
      leased += proposal.command().getLease().getCandidatesCount();
    }
    long leftNanos = holdNanos == 0 ? 0 : Math.max(0, holdNanos - (nowNanos - lastNanos));
    holdNanos = Math.min(MAX_HOLD_NANOS, leftNanos + leased * NANOS_PER_LEASED_JOB);
    lastNanos = nowNanos;
    Proposal oldest = others.peek();
    boolean overdue = oldest != null && nowNanos - oldest.sinceNanos() >= MAX_WAIT_NANOS;
    if (bytes + bytesInFlight <= ENTRY_BYTES || holdNanos == 0 || overdue) {
      take(others, taken, ENTRY_COMMANDS, ENTRY_BYTES);
    } else if (leased > 0) {
      take(others, taken, ENTRY_COMMANDS, SHARED_ENTRY_BYTES);
    }
    return taken;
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
