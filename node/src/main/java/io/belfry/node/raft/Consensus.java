package io.belfry.node.raft;

import io.belfry.node.model.Command;
import io.belfry.node.model.Reply;
import java.util.concurrent.CompletableFuture;

/**
 * The way into the log. Any thread may call it and no call blocks. Futures fail with a {@link
 * ConsensusException}, and may complete on the apply thread, so what follows them must be brief.
 */
public interface Consensus {
  /**
   * Commits a command and completes with its reply, once the {@link Replica} has applied the whole
   * entry. Commands that wait together keep their order, but for what {@link Inbox} lets pass.
   */
  CompletableFuture<Reply> propose(Command command);

  /** Hints that a lease will be proposed this soon, so that other commands can share its entry. */
  default void expectLease(long inNanos) {}

  /** Hints whether new jobs had better wait, as consumers are about to make room. */
  default void awaitRoom(boolean awaited) {}

  /**
   * Completes once a majority has confirmed that this node still leads, and its replica has applied
   * all that was committed before the call.
   */
  CompletableFuture<Void> readBarrier();
}
