package io.belfry.node.dispatch;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * The reads that would see a reservation. They wait for its end, and none is made in their way
 * meanwhile. Each belongs to a call in progress, and the API bounds those.
 */
final class HeldReads {
  record Read(Scope scope, Runnable task, Consumer<Throwable> onFailure) {}

  private final Predicate<Scope> hasReservation;
  private final Queue<Read> held = new ArrayDeque<>();

  /** The queue of each held read, and nothing for one that looks at several. */
  private final Multiset<Optional<String>> queues = HashMultiset.create();

  HeldReads(Predicate<Scope> hasReservation) {
    this.hasReservation = hasReservation;
  }

  /** Runs a read at once if it would see no reservation, and otherwise holds it. */
  void submit(Read read) {
    if (hasReservation.test(read.scope())) {
      held.add(read);
      queues.add(read.scope().onlyQueue());
    } else {
      read.task().run();
    }
  }

  /** Whether some read waits for this queue to have no reservation. */
  boolean waitFor(String queue) {
    return queues.contains(Optional.of(queue)) || queues.contains(Optional.empty());
  }

  boolean isReady() {
    return !held.isEmpty() && !hasReservation.test(held.element().scope());
  }

  /** Runs the oldest read, if it can. One at a time leaves entries and timers their turn. */
  void advance() {
    if (isReady()) {
      remove().task().run();
    }
  }

  void fail(Throwable cause) {
    while (!held.isEmpty()) {
      remove().onFailure().accept(cause);
    }
  }

  private Read remove() {
    Read read = held.remove();
    queues.remove(read.scope().onlyQueue());
    return read;
  }
}
