package io.belfry.client;

import static java.util.Objects.requireNonNull;

import io.belfry.client.RefusedException.Reason;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes calls from any thread and sees each to its end: puts it in order, sends it alone or in a
 * batch, and times it out. All but {@link #submit} runs on the loop.
 */
final class Outbox {
  /** So that a flood of calls cannot keep the loop from its sockets. */
  private static final int MAX_CALLS_PER_TURN = 4_096;

  private final Loop loop;
  private final Router router;
  private final Transport transport;
  private final Gate gate;
  private final long timeoutNanos;

  private final ConcurrentLinkedQueue<Op<?>> incoming = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean turnIsDue = new AtomicBoolean();
  private final Runnable turn = this::turn;
  private final Consumer<Op<?>> onUnblocked = this::unblocked;

  // A queue has entries in these maps only while it has calls.
  private final Map<String, CallOrder> orders = new HashMap<>();
  private final Map<Batcher.Key, Batcher<?, ?>> batchers = new HashMap<>();

  private final Set<Batcher<?, ?>> batchersToRun = new LinkedHashSet<>();
  private final ArrayDeque<Op.Single<?>> singlesToRun = new ArrayDeque<>();

  private final Deadlines byDeadline = new Deadlines();

  /** The batcher that was last given a call, while it waits to run. The next is mostly for it. */
  private @Nullable Batcher<?, ?> filling;

  private boolean expiryIsSet;

  Outbox(Loop loop, Router router, Transport transport, Gate gate, long timeoutNanos) {
    this.loop = loop;
    this.router = router;
    this.transport = transport;
    this.gate = gate;
    this.timeoutNanos = timeoutNanos;
  }

  /** Takes a call that has entered the gate, and has its room if it needs any. */
  void submit(Op<?> op) {
    incoming.add(op);
    requestTurn();
  }

  void sendSoon(Batcher<?, ?> batcher) {
    batchersToRun.add(batcher);
    requestTurn();
  }

  /** Forgets a call that has its result and will not be sent again. */
  void retire(Op<?> op) {
    byDeadline.remove(op);
    CallOrder order = requireNonNull(orders.get(op.queue));
    order.remove(op, onUnblocked);
    if (order.isEmpty()) {
      orders.remove(op.queue);
    }
    if (op.room != null) {
      op.room.free(op.bytes);
    }
    gate.leave();
  }

  private void requestTurn() {
    if (!turnIsDue.get() && turnIsDue.compareAndSet(false, true)) {
      loop.execute(turn);
    }
  }

  private void turn() {
    long deadlineNanos = System.nanoTime() + timeoutNanos;
    Op<?> op;
    for (int i = 0; i < MAX_CALLS_PER_TURN && (op = incoming.poll()) != null; i++) {
      op.deadlineNanos = deadlineNanos;
      byDeadline.add(op);
      orders.computeIfAbsent(op.queue, queue -> new CallOrder()).add(op);
      if (op.blockers == 0) {
        unblocked(op);
      }
    }
    if (!expiryIsSet) {
      expire();
    }
    while (!singlesToRun.isEmpty() || !batchersToRun.isEmpty()) {
      while (!singlesToRun.isEmpty()) {
        start(singlesToRun.remove());
      }
      runBatchers();
    }
    turnIsDue.set(false);
    if (!incoming.isEmpty()) {
      requestTurn();
    }
  }

  private void runBatchers() {
    List<Batcher<?, ?>> due = new ArrayList<>(batchersToRun);
    batchersToRun.clear();
    filling = null;
    for (Batcher<?, ?> batcher : due) {
      batcher.send();
      if (batcher.isIdle()) {
        filling = null;
        batchers.remove(batcher.key(), batcher);
      }
    }
  }

  private void unblocked(Op<?> op) {
    if (op instanceof Op.Item<?, ?> item) {
      addToBatcher(item);
    } else {
      singlesToRun.add((Op.Single<?>) op);
      requestTurn();
    }
  }

  @SuppressWarnings("unchecked") // The kind in the key fixes the batcher's types.
  private <I, R> void addToBatcher(Op.Item<I, R> op) {
    Batcher<?, ?> batcher = filling;
    if (batcher == null || !batcher.takes(op)) {
      batcher =
          batchers.computeIfAbsent(
              new Batcher.Key(op.queue, op.kind),
              key -> new Batcher<>(this, transport, router, op.queue, op.kind));
      filling = batcher;
      sendSoon(batcher);
    }
    ((Batcher<I, R>) batcher).add(op);
  }

  private <R> void start(Op.Single<R> op) {
    if (op.result.isDone()) {
      retire(op);
      return;
    }
    // From here the call keeps its own time, and knows better what a time-out means.
    byDeadline.remove(op);
    Failures.onEnd(
        op.start.apply(op.deadlineNanos),
        (value, failure) -> {
          if (failure == null) {
            op.result.complete(value);
          } else {
            op.result.completeExceptionally(failure);
          }
          retire(op);
        });
  }

  /** Fails the calls whose time is up. They keep their places, so those behind stay in order. */
  private void expire() {
    expiryIsSet = false;
    long now = System.nanoTime();
    String why = null;
    for (Op<?> op; (op = byDeadline.earliest()) != null; ) {
      if (op.deadlineNanos - now > 0) {
        expiryIsSet = true;
        loop.after(op.deadlineNanos - now, this::expire);
        break;
      }
      byDeadline.remove(op);
      if (why == null) {
        String trouble = router.trouble();
        why = "timed out: " + (trouble.isEmpty() ? "no answer" : trouble);
      }
      op.result.completeExceptionally(
          op.sent ? Failures.unknown(why) : new RefusedException(Reason.UNAVAILABLE, why));
    }
    if (why != null) {
      batchers.values().forEach(this::sendSoon);
    }
  }
}
