package io.belfry.client;

import io.belfry.client.RefusedException.Reason;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Packs the calls of one kind on one queue into requests. Loop only.
 *
 * <p>There is no linger timer. A lone call goes at once; under load, calls collect while the
 * requests before them are out.
 */
final class Batcher<I, R> {
  /** Leaves room under the limit of a message for the fields that the items share. */
  private static final int MAX_BATCH_BYTES = Checks.MAX_MESSAGE_BYTES - (64 << 10);

  /** A further small request would cost the cluster more than its calls gain by not waiting. */
  private static final int MAX_REQUESTS = 2;

  /** This many calls repay a request of their own. */
  private static final int LARGE_REQUEST_CALLS = 200;

  private static final int MAX_LARGE_REQUESTS = 4;

  private final Outbox outbox;
  private final Transport transport;
  private final Router router;
  private final String queue;
  private final BatchKind<I, R> kind;
  private final ArrayDeque<Op.Item<I, R>> ready = new ArrayDeque<>();
  private final Runnable wake;
  private int requests;

  Batcher(Outbox outbox, Transport transport, Router router, String queue, BatchKind<I, R> kind) {
    this.outbox = outbox;
    this.transport = transport;
    this.router = router;
    this.queue = queue;
    this.kind = kind;
    this.wake = () -> outbox.sendSoon(this);
  }

  Key key() {
    return new Key(queue, kind);
  }

  boolean takes(Op.Item<?, ?> op) {
    return queue.equals(op.queue) && kind.equals(op.kind);
  }

  void add(Op.Item<I, R> op) {
    ready.add(op);
  }

  boolean isIdle() {
    return requests == 0 && ready.isEmpty();
  }

  /** Sends what may go now. */
  void send() {
    while (true) {
      while (!ready.isEmpty() && ready.element().result.isDone()) {
        outbox.retire(ready.remove());
      }
      if (ready.isEmpty()) {
        router.stopWaiting(wake);
        return;
      }
      if (requests >= (ready.size() >= LARGE_REQUEST_CALLS ? MAX_LARGE_REQUESTS : MAX_REQUESTS)) {
        return;
      }
      // Calls stay here during an outage, where one that times out is refused and not unknown.
      if (router.pick() == null) {
        router.whenReachable(wake);
        return;
      }
      List<Op.Item<I, R>> batch = nextBatch();
      requests++;
      send(
          batch,
          () -> {
            requests--;
            batch.forEach(outbox::retire);
            outbox.sendSoon(this);
          });
    }
  }

  private List<Op.Item<I, R>> nextBatch() {
    List<Op.Item<I, R>> batch = new ArrayList<>(Math.min(ready.size(), Checks.MAX_BATCH));
    int bytes = 0;
    while (!ready.isEmpty() && fits(batch, bytes, ready.element())) {
      Op.Item<I, R> op = ready.remove();
      if (op.result.isDone()) {
        outbox.retire(op);
        continue;
      }
      while (true) {
        op.sent = true;
        batch.add(op);
        bytes += op.bytes;
        Op.Item<I, R> next = nextOnSameId(op);
        if (next == null || !fits(batch, bytes, next)) {
          break;
        }
        op.followers = null;
        op = next;
      }
    }
    return batch;
  }

  private static boolean fits(List<?> batch, int bytes, Op<?> op) {
    return batch.size() < Checks.MAX_BATCH && bytes + op.bytes <= MAX_BATCH_BYTES;
  }

  /** A schedule that waits for nothing but this one can ride behind it, as heartbeats often do. */
  @SuppressWarnings("unchecked") // Equal kinds have the same types.
  private Op.@Nullable Item<I, R> nextOnSameId(Op.Item<I, R> op) {
    if (kind instanceof BatchKind.Schedules
        && op.followers != null
        && op.followers.size() == 1
        && op.followers.get(0) instanceof Op.Item<?, ?> next
        && next.kind.equals(kind)
        && next.blockers == 1
        && !next.result.isDone()) {
      return (Op.Item<I, R>) next;
    }
    return null;
  }

  private void send(List<Op.Item<I, R>> batch, Runnable then) {
    List<I> items = new ArrayList<>(batch.size());
    // The request lives as long as its youngest call. The older ones time out by themselves.
    long deadlineNanos = batch.get(0).deadlineNanos;
    for (Op.Item<I, R> op : batch) {
      items.add(op.item);
      if (op.deadlineNanos - deadlineNanos > 0) {
        deadlineNanos = op.deadlineNanos;
      }
    }
    Failures.onEnd(
        kind.send(transport, queue, items, deadlineNanos),
        (results, failure) -> {
          if (batch.size() > 1 && Failures.isRefusal(failure, Reason.INVALID)) {
            // Only the cluster can judge some things, such as a cron expression. Halving finds
            // the bad item, and sending one half after the other keeps the order.
            int half = batch.size() / 2;
            send(batch.subList(0, half), () -> send(batch.subList(half, batch.size()), then));
            return;
          }
          if (failure == null && results.size() == batch.size()) {
            for (int i = 0; i < batch.size(); i++) {
              batch.get(i).result.complete(results.get(i));
            }
          } else {
            Throwable reason =
                failure != null
                    ? failure
                    : Failures.unknown(
                        "the answer has "
                            + results.size()
                            + " results for "
                            + batch.size()
                            + " items");
            batch.forEach(op -> op.result.completeExceptionally(reason));
          }
          then.run();
        });
  }

  /** What the calls in a batch have in common. */
  record Key(String queue, BatchKind<?, ?> kind) {}
}
