package io.belfry.node.api;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Has calls whose replies may be large take turns, in the order they came. A reply's size is not
 * known until it is built, and refusing would punish a burst of reads that turn out to be small.
 * Any thread may call it.
 */
final class ReplySlots {
  /** A page of jobs is the largest of these replies, at about 2 MiB. */
  static final int SLOTS = 24;

  private final BooleanSupplier clientsKeepUp;
  private final Set<Runnable> waiting = new LinkedHashSet<>();
  private final Set<Runnable> running = new HashSet<>();

  ReplySlots(BooleanSupplier clientsKeepUp) {
    this.clientsKeepUp = clientsKeepUp;
  }

  /** Runs {@code start} when its turn comes. It must only hand the call to its lane. */
  synchronized void enter(Runnable start) {
    waiting.add(start);
    fill();
  }

  /** The call has ended, whether or not it had its turn. */
  synchronized void leave(Runnable start) {
    waiting.remove(start);
    running.remove(start);
    fill();
  }

  /** Starts as many waiting calls as there is room for. */
  synchronized void fill() {
    while (!waiting.isEmpty() && running.size() < SLOTS && clientsKeepUp.getAsBoolean()) {
      Iterator<Runnable> first = waiting.iterator();
      Runnable start = first.next();
      first.remove();
      running.add(start);
      start.run();
    }
  }
}
