package io.belfry.client;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Counts work in progress, so that closing can turn new work away and wait for the rest. */
final class Gate {
  private static final long CLOSED = 1L << 62;

  private final AtomicLong state = new AtomicLong();
  private final CompletableFuture<Boolean> drained = new CompletableFuture<>();

  /** Admits new work, unless the gate is closed. */
  boolean enter() {
    return state.getAndUpdate(now -> now >= CLOSED ? now : now + 1) < CLOSED;
  }

  /**
   * Admits work that follows from earlier work, unless that has all ended and the gate is closed.
   */
  boolean enterBehind() {
    return state.getAndUpdate(now -> now == CLOSED ? now : now + 1) != CLOSED;
  }

  void leave() {
    if (state.decrementAndGet() == CLOSED) {
      drained.complete(true);
    }
  }

  /** Closes the gate. The future completes when all work has left. */
  CompletableFuture<Boolean> close() {
    if (state.updateAndGet(now -> now | CLOSED) == CLOSED) {
      drained.complete(true);
    }
    return drained;
  }
}
