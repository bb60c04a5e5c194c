package io.belfry.node.raft;

import com.alipay.sofa.jraft.Node;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.closure.ReadIndexClosure;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Confirms the leadership for reads, by Raft's ReadIndex. One round of heartbeats is under way at a
 * time, and all who arrive meanwhile share the next. Any thread may call it.
 */
final class ReadBarrier {
  private final String nodeId;
  private final Node node;
  private @Nullable CompletableFuture<Void> current;
  private @Nullable CompletableFuture<Void> next;

  ReadBarrier(String nodeId, Node node) {
    this.nodeId = nodeId;
    this.node = node;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback only passes the outcome on.
  CompletableFuture<Void> await() {
    CompletableFuture<Void> round;
    synchronized (this) {
      if (next == null) {
        next = new CompletableFuture<>();
      }
      round = next;
    }
    // Each caller gets a future of its own, so that one who cancels does not fail the others.
    CompletableFuture<Void> passed = new CompletableFuture<>();
    round.whenComplete(
        (unused, error) -> {
          if (error == null) {
            passed.complete(null);
          } else {
            passed.completeExceptionally(error);
          }
        });
    startRound();
    return passed;
  }

  private void startRound() {
    CompletableFuture<Void> round;
    synchronized (this) {
      if (current != null || next == null) {
        return;
      }
      round = next;
      current = round;
      next = null;
    }
    try {
      // A time-out here would start a timer thread that JRaft never stops. Heartbeats have one.
      node.readIndex(
          new byte[0],
          new ReadIndexClosure(/* timeoutMs= */ -1) {
            @Override
            public void run(Status status, long index, byte[] context) {
              finish(round, status.isOk());
            }
          });
    } catch (IllegalStateException shuttingDown) {
      finish(round, false);
    }
  }

  /** Fails the round that is under way, which JRaft may never finish once the node has stopped. */
  void abort() {
    CompletableFuture<Void> round;
    synchronized (this) {
      round = current;
    }
    if (round != null) {
      finish(round, false);
    }
  }

  @SuppressWarnings("ReferenceEquality") // A round is known by its identity.
  private void finish(CompletableFuture<Void> round, boolean confirmed) {
    synchronized (this) {
      if (current == round) {
        current = null;
      }
    }
    startRound();
    if (confirmed) {
      round.complete(null);
    } else {
      round.completeExceptionally(
          new ConsensusException(
              ConsensusException.Reason.NOT_LEADER,
              "no majority has confirmed that " + nodeId + " is still the leader"));
    }
  }
}
