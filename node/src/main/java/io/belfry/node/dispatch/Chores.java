package io.belfry.node.dispatch;

import io.belfry.node.model.Claim;
import io.belfry.node.model.Command;
import io.belfry.node.model.Expire;
import io.belfry.node.model.Limits;
import io.belfry.node.model.SweepFinished;
import io.belfry.node.model.SweepRequests;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The commands that the leader proposes unasked: it ends leases that have run out, and forgets
 * finished ids and request ids. It lives as long as the windows that it was made with.
 */
final class Chores {
  private static final int MAX_IN_FLIGHT = 32;
  private static final long RETRY_MS = 100;

  private final Store store;
  private final Windows windows;
  private final Log log;
  private final Set<Window> expired = new LinkedHashSet<>();
  private final Set<StoredQueue> sweepable = new LinkedHashSet<>();
  private final Map<StoredQueue, Alarm> sweepAlarms = new HashMap<>();
  private int inFlight;
  private boolean sweepingRequests;
  private long elapsedMs;
  private long notBeforeMs;

  /** Makes chores that begin at a monotonic time. */
  Chores(Store store, Windows windows, Log log, long notBeforeMs) {
    this.store = store;
    this.windows = windows;
    this.log = log;
    this.notBeforeMs = notBeforeMs;
    store.queues().after("").forEach(this::planSweep);
  }

  void leasesRanOut(Window window) {
    expired.add(window);
  }

  void jobFinished(StoredQueue queue) {
    if (!sweepAlarms.containsKey(queue)) {
      planSweep(queue);
    }
  }

  /** Sets the queue's next sweep by its retention and its oldest finished ids. */
  void planSweep(StoredQueue queue) {
    long timeMs = store.finished().sweepTimeMs(queue, windows.nowMs());
    if (timeMs == Long.MAX_VALUE) {
      forget(queue);
    } else {
      Alarm alarm = sweepAlarms.computeIfAbsent(queue, key -> Alarm.of(() -> sweepable.add(key)));
      windows.set(alarm, timeMs);
    }
  }

  void forget(StoredQueue queue) {
    Alarm alarm = sweepAlarms.remove(queue);
    if (alarm != null) {
      windows.clear(alarm);
    }
    sweepable.remove(queue);
  }

  /**
   * Proposes what is due, a few commands at a time.
   *
   * @param requestsAreOld whether the previous generation of request ids may be forgotten
   */
  void advance(long elapsedMs, boolean requestsAreOld) {
    this.elapsedMs = elapsedMs;
    if (elapsedMs < notBeforeMs) {
      return;
    }
    if (requestsAreOld && !sweepingRequests && !store.requests().isEmpty()) {
      sweepingRequests = true;
      SweepRequests.Builder sweep =
          SweepRequests.newBuilder().setGeneration(store.requests().generation());
      propose(Command.newBuilder().setSweepRequests(sweep), () -> sweepingRequests = false);
    }
    while (inFlight < MAX_IN_FLIGHT && hasWork()) {
      if (!expired.isEmpty()) {
        expire(Windows.removeFirst(expired));
      }
      if (!sweepable.isEmpty()) {
        sweep(Windows.removeFirst(sweepable));
      }
    }
  }

  /** The monotonic time when {@link #advance} next has something to do. */
  long nextWakeMs() {
    return inFlight < MAX_IN_FLIGHT && hasWork() ? notBeforeMs : Long.MAX_VALUE;
  }

  private boolean hasWork() {
    return !expired.isEmpty() || !sweepable.isEmpty();
  }

  private void expire(Window window) {
    List<Window.Timer> taken = window.take(Limits.MAX_BATCH, job -> true);
    if (taken.isEmpty()) {
      return;
    }
    if (window.hasDue()) {
      expired.add(window);
    }
    Expire.Builder expire = Expire.newBuilder();
    for (Window.Timer timer : taken) {
      expire.addClaims(Claim.newBuilder().setId(timer.job.getId()).setFence(timer.job.getFence()));
    }
    propose(
        Command.newBuilder().setQueue(window.queue.name()).setExpire(expire),
        () -> window.giveBack(taken));
  }

  private void sweep(StoredQueue queue) {
    if (store.finished().sweepTimeMs(queue, windows.nowMs()) > windows.nowMs()) {
      planSweep(queue); // More ids have joined the generation since the alarm was set.
      return;
    }
    propose(
        Command.newBuilder()
            .setQueue(queue.name())
            .setSweepFinished(SweepFinished.getDefaultInstance()),
        () -> {
          if (sweepAlarms.containsKey(queue)) {
            planSweep(queue);
          }
        });
  }

  private void propose(Command.Builder command, Runnable afterwards) {
    inFlight++;
    log.propose(
        command.build(),
        reply -> {
          inFlight--;
          afterwards.run();
        },
        failure -> {
          inFlight--;
          notBeforeMs = elapsedMs + RETRY_MS;
          afterwards.run();
        });
  }
}
