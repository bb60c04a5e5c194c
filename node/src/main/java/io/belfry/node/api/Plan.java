package io.belfry.node.api;

import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * A request that has passed every check that needs neither the clock nor the state, and how to
 * carry it out.
 *
 * @param queue the one queue that it touches, or empty if it names none
 * @param repeatable whether it may be tried again after an attempt whose outcome is unknown
 * @param waitMs how long it may wait for jobs
 * @param attempt makes one attempt on this node, given what is left of the wait
 */
record Plan<R>(
    Kind kind,
    String queue,
    boolean repeatable,
    long waitMs,
    LongFunction<CompletableFuture<R>> attempt) {

  /** What sort of work a call is, which decides where it runs and what it counts against. */
  enum Kind {
    /** Any node answers it by itself. */
    LOCAL,
    READ,
    WRITE,
    /** A write that reports on jobs that its request does not name. */
    SCAN,
    /** A write that ends or keeps leases. It is the last to be turned away under load. */
    SETTLE,
    POLL
  }

  static <R> Plan<R> local(R answer) {
    return new Plan<>(Kind.LOCAL, "", true, 0, w -> CompletableFuture.completedFuture(answer));
  }

  static <R> Plan<R> read(String queue, Supplier<CompletableFuture<R>> read) {
    return new Plan<>(Kind.READ, queue, true, 0, w -> read.get());
  }

  Plan<R> as(Kind other) {
    return new Plan<>(other, queue, repeatable, waitMs, attempt);
  }

  /** Whether a small request may bring a large reply, and has no wait of its own. */
  boolean needsReplySlot() {
    return kind == Kind.READ || kind == Kind.SCAN;
  }

  boolean writes() {
    return kind != Kind.LOCAL && kind != Kind.READ;
  }
}
