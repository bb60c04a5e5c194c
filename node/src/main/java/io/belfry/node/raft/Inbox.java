package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Reply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * The commands that wait for the log, in order. When it is full of new work it still takes a
 * quarter as much again of the commands that finish work. The caller provides the locking.
 */
final class Inbox {
  /** Twice the largest request. An entry that the transport cannot carry would wedge the log. */
  static final int MAX_COMMAND_BYTES = 8 << 20;

  static final int ENTRY_BYTES = 1 << 20;
  static final int ENTRY_COMMANDS = 1_024;

  record Proposal(Command command, int bytes, CompletableFuture<Reply> reply) {
    Proposal(Command command) {
      this(command, command.getSerializedSize(), new CompletableFuture<>());
    }
  }

  private final int maxCommands;
  private final long maxBytes;
  private final Queue<Proposal> waiting = new ArrayDeque<>();
  private long bytes;

  Inbox(int maxCommands, long maxBytes) {
    this.maxCommands = maxCommands;
    this.maxBytes = maxBytes;
  }

  /** Adds a command if there is room. An empty inbox has room for any. */
  boolean offer(Proposal proposal) {
    boolean reserved = mayUseReserve(proposal.command());
    long commandLimit = maxCommands + (reserved ? maxCommands / 4L + 1 : 0);
    long byteLimit = maxBytes + (reserved ? Math.max(maxBytes / 4, MAX_COMMAND_BYTES) : 0);
    if (!isEmpty() && (size() >= commandLimit || bytes + proposal.bytes() > byteLimit)) {
      return false;
    }
    waiting.add(proposal);
    bytes += proposal.bytes();
    return true;
  }

  private static boolean mayUseReserve(Command command) {
    return switch (command.getOperationCase()) {
      case ACK, NACK, EXTEND, LEASE, EXPIRE, SWEEP_FINISHED, SWEEP_REQUESTS -> true;
      default -> false;
    };
  }

  /** Removes the commands of one entry. A command that is larger than an entry goes alone. */
  List<Proposal> takeEntry() {
    List<Proposal> taken = new ArrayList<>();
    long takenWeight = 0;
    while (!isEmpty()
        && taken.size() < ENTRY_COMMANDS
        && (taken.isEmpty() || takenWeight + weigh(waiting.element()) <= ENTRY_BYTES)) {
      takenWeight += weigh(waiting.element());
      bytes -= waiting.element().bytes();
      taken.add(waiting.remove());
    }

    return taken;
  }

  /** A few bytes of these can touch a thousand jobs, or have a reply that lists as many. */
  private static int weigh(Proposal proposal) {
    Command command = proposal.command();
    boolean mayBeLarge = command.hasRefuse() || !command.getCancel().getIdPrefix().isEmpty();
    return mayBeLarge ? ENTRY_BYTES / 16 : proposal.bytes();
  }

  List<Proposal> takeAll() {
    List<Proposal> taken = List.copyOf(waiting);
    waiting.clear();
    bytes = 0;
    return taken;
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  int size() {
    return waiting.size();
  }
}
