package io.belfry.node.raft;

import java.time.Duration;

/** Shows other threads when one thread's piece of work is taking far too long. */
final class Stall {
  private volatile long sinceNanos;
  private volatile boolean working;

  void begin() {
    sinceNanos = System.nanoTime();
    working = true;
  }

  void end() {
    working = false;
  }

  boolean exceeds(Duration limit) {
    return working && System.nanoTime() - sinceNanos > limit.toNanos();
  }
}
