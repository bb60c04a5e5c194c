package io.belfry.node.dispatch;

import io.belfry.node.clock.TimeSource;
import io.belfry.node.engine.ChangeListener;
import io.belfry.node.engine.Engine;
import io.belfry.node.engine.JobEvent;
import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.Command;
import io.belfry.node.model.Entry;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Reply;
import io.belfry.node.raft.ConsensusException;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the wheel in step with the engine, and on the leader turns timers into commands. It has no
 * thread and no lock: one caller at a time applies entries and calls {@link #advance}.
 */
final class Dispatcher implements ChangeListener {
  /** A new leader waits this long before it ends leases, so that their holders can reach it. */
  private static final long LEASE_GRACE_MS = 2_000;

  /** The contract's five minutes, and some to spare for the answer to arrive. */
  private static final long REQUEST_MEMORY_MS = 310_000;

  /** A clock that goes back by less than this is waited for. Further back, the wheel is rebuilt. */
  private static final long MAX_WAIT_FOR_CLOCK_MS = 100;

  /**
   * A sleep runs on the monotonic clock, so this is how soon a step of the wall clock is noticed.
   */
  private static final long MAX_SLEEP_MS = 250;

  /** A follower fires nothing, so its wheel may trail. */
  private static final long FOLLOWER_TICK_MS = 10;

  /** A job that is further from its due time is not worth waiting for, or has slow consumers. */
  private static final long ABOUT_TO_LEAVE_MS = 1_000;

  private final Store store;
  private final Engine engine;
  private final int maxTimers;
  private final TimeSource time;
  private final Log log;
  private final ReplyRoom room;
  private final Consumer<JobEvent> events;
  private Windows windows;
  private @Nullable Polls polls;
  private @Nullable Chores chores;

  /** The guard of {@link #polls}, published for the proposing thread. */
  private volatile @Nullable ReservationGuard guard;

  /** The latest start of the reservations that were applied since this node last began to lead. */
  private long reservedUntilMs;

  private long leadingSinceMs;
  private long requestGenerationSinceMs;

  Dispatcher(
      Store store,
      int maxTimers,
      TimeSource time,
      Log log,
      BooleanSupplier consumersKeepUp,
      Consumer<JobEvent> events) {
    this.events = events;
    this.room = new ReplyRoom(consumersKeepUp);
    this.store = store;
    this.maxTimers = maxTimers;
    this.time = time;
    this.log = log;
    this.engine = new Engine(store, this);
    this.windows = new Windows(store, maxTimers, time, /* leads= */ false, null);
    this.requestGenerationSinceMs = time.monotonicMs();
  }

  List<Reply> apply(Entry entry, boolean awaited) {
    long generation = store.requests().generation();
    List<Reply> replies = engine.apply(entry, awaited);
    if (store.requests().generation() != generation) {
      requestGenerationSinceMs = time.monotonicMs();
    }
    for (Command command : entry.getCommandsList()) {
      reservedUntilMs = Math.max(reservedUntilMs, command.getLease().getStartTimeMs());
    }
    return replies;
  }

  /** See {@link ReservationGuard#screen}. Unlike the rest, any thread may call it. */
  Optional<Command> screen(Command command) {
    ReservationGuard current = guard;
    return current == null ? Optional.empty() : current.screen(command);
  }

  /**
   * How long to wait before leading. Only its own leader can withdraw a reservation, so any that
   * stand must have begun before callers come.
   */
  long nanosUntilLeadable() {
    return polls != null
        ? 0
        : Math.min(
            nanosUntil(reservedUntilMs, time.wallNanos()), LeaseLimits.MAX_AHEAD_MS * 1_000_000);
  }

  void lead() {
    if (polls == null) {
      leadingSinceMs = time.monotonicMs();
      polls = new Polls(store, () -> windows, log, room, time, leadingSinceMs);
      guard = polls.reservations.guard;
      reservedUntilMs = 0;
      rebuild();
    }
  }

  void follow() {
    if (polls != null) {
      polls.stop(notLeader());
      polls = null;
      guard = null;
      rebuild();
    }
  }

  /** The wait counts from when the poll was asked, by the monotonic clock. */
  void poll(Poll poll, PollReply reply, long askedNanos) {
    if (polls == null) {
      reply.fail(notLeader());
    } else {
      polls.add(poll, reply, TimeSource.toMs(askedNanos), time.monotonicMs());
    }
  }

  void abandon(PollReply reply) {
    if (polls != null) {
      polls.abandon(reply);
    }
  }

  /** Runs a read as soon as it would see no reservation, which only the leader can tell. */
  void submit(HeldReads.Read read) {
    if (polls == null) {
      read.onFailure().accept(notLeader());
    } else {
      polls.reservations.reads.submit(read);
    }
  }

  /** The state as it is now. */
  Reads reads() {
    advanceWheel();
    return new Reads(store, windows);
  }

  /** Does a bounded amount of what is due. */
  void advance() {
    long elapsedMs = time.monotonicMs();
    if (advanceWheel() && polls != null && chores != null) {
      polls.advance(elapsedMs);
      chores.advance(elapsedMs, elapsedMs - requestGenerationSinceMs >= REQUEST_MEMORY_MS);
    }
    room.endTurn();
  }

  /** How long until {@link #advance} has something to do, unless more happens first. */
  long idleNanos() {
    long wallNanos = time.wallNanos();
    long nanos = nanosUntil(windows.nextWakeMs(), wallNanos);
    if (polls == null || chores == null) {
      return windows.isBehind() ? 0 : Math.max(nanos, FOLLOWER_TICK_MS * 1_000_000);
    }
    long wakeMs = Math.min(polls.nextWakeMs(), chores.nextWakeMs());
    nanos = Math.min(nanos, nanosUntil(wakeMs, time.monotonicNanos()));
    return Math.max(nanos, nanosUntil(windows.nowMs(), wallNanos));
  }

  /** How long until the next timer becomes a lease, if it is near and a consumer waits. */
  OptionalLong nanosToNextLease() {
    Window next = windows.nextToWake();
    return polls == null
            || next == null
            || !polls.awaits(next)
            || next.nextTimeMs() == Long.MAX_VALUE
        ? OptionalLong.empty()
        : OptionalLong.of(nanosUntil(next.nextTimeMs(), time.wallNanos()));
  }

  /** Whether the write cache is nearly full, and consumers are about to make room in it. */
  boolean awaitsRoom() {
    if (polls == null) {
      return false;
    }
    StoredQueue queue = store.queueAboutToSpill(time.wallMs(), ABOUT_TO_LEAVE_MS);
    return queue != null && (polls.hasConsumer(queue) || queue.count(Lane.LANE_LEASED) > 0);
  }

  long timers() {
    return windows.weight();
  }

  int waitingPolls() {
    return polls == null ? 0 : polls.size();
  }

  @Override
  public void jobChanged(StoredQueue queue, @Nullable JobRecord before, @Nullable JobRecord after) {
    windows.jobChanged(queue, before, after);
    if (polls != null && before != null && queue.policy().getMaxLeased() != 0) {
      polls.wake(queue);
    }
    if (polls != null && after != null && after.getLane() == Lane.LANE_WAITING) {
      polls.reservations.jobWaits(queue, after);
    }
    if (chores != null && after == null) {
      chores.jobFinished(queue);
    }
  }

  @Override
  public void happened(JobEvent event) {
    events.accept(event);
  }

  @Override
  public void queueChanged(StoredQueue queue) {
    if (polls != null && chores != null) {
      if (!Reservations.suit(queue)) {
        polls.reservations.withdraw(queue.name());
      }
      polls.wake(queue);
      chores.planSweep(queue);
    }
  }

  @Override
  public void queueDeleted(StoredQueue queue) {
    windows.queueDeleted(queue);
    if (polls != null && chores != null) {
      polls.queueDeleted(queue);
      chores.forget(queue);
    }
  }

  /**
   * Returns false if the clock is behind the wheel, when what the wheel holds as due may not be.
   */
  private boolean advanceWheel() {
    long nowMs = time.wallMs();
    if (nowMs < windows.nowMs() - MAX_WAIT_FOR_CLOCK_MS) {
      rebuild();
    }
    windows.advance(Math.max(nowMs, windows.nowMs()), this::ripened);
    return nowMs >= windows.nowMs();
  }

  private void ripened(Window window) {
    if (polls != null && chores != null) {
      if (window.lane == Lane.LANE_WAITING) {
        polls.wake(window.queue);
      } else {
        chores.leasesRanOut(window);
      }
    }
  }

  private void rebuild() {
    if (polls != null) {
      polls.reservations.withdrawAll();
    }
    boolean leading = polls != null;
    windows = new Windows(store, maxTimers, time, /* leads= */ leading, windows);
    chores = leading ? new Chores(store, windows, log, leadingSinceMs + LEASE_GRACE_MS) : null;
  }

  private static long nanosUntil(long timeMs, long nowNanos) {
    long nowMs = TimeSource.toMs(nowNanos);
    return timeMs <= nowMs ? 0 : Math.min(timeMs, nowMs + MAX_SLEEP_MS) * 1_000_000 - nowNanos;
  }

  static ConsensusException notLeader() {
    return new ConsensusException(ConsensusException.Reason.NOT_LEADER, "this node does not lead");
  }
}
