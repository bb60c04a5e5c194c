package io.belfry.node.dispatch;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Leased;
import io.belfry.node.model.TimeKey;
import io.belfry.node.raft.ConsensusException;
import io.belfry.node.store.QueueTable;
import io.belfry.node.store.StoredQueue;
import io.belfry.node.wheel.TimingWheel;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The leases that are committed just before their jobs are due, so that a waiting consumer need not
 * wait for the log as well. Until its time such a lease is a reservation, which nobody may notice:
 * it is withdrawn if anything happens that would have changed it. This lasts one spell of
 * leadership.
 */
final class Reservations {
  /**
   * How long before its due time a job may be reserved. Consumers that are this far behind gain
   * nothing by it.
   */
  static final long AHEAD_MS = 18;

  /**
   * Jobs this close together share a reservation. A few consumers can then reserve far enough ahead
   * to outlast a slow commit.
   */
  static final long SPREAD_MS = 3;

  /** A queue whose reservations got in the way does without them for this long. */
  static final long REST_MS = 1_000;

  static final int MAX_FOR_A_QUEUE = 64;

  /** A wall clock that gains more than this during a reservation has stepped. */
  private static final long MAX_GAIN_NANOS = 1_000_000;

  /**
   * A step of the clock closes the log until the members have compared their clocks anew. This
   * allows for that, and bounds the wait of the reads that a reservation holds up.
   */
  static final long CLOCK_PATIENCE_MS = 3_000;

  /** The poll that a reservation is for. Exactly one of these methods is called. */
  interface Holder {
    /** These leases are the consumer's. If there are none, the poll may wait again. */
    void finish(Leased leased);

    void fail(Throwable cause);
  }

  /** One lease command, from its proposal until its poll is answered or waits again. */
  final class Reservation extends Alarm {
    private final long number = ++lastNumber;
    private final Poll poll;
    private final List<Window.Timer> jobs;
    private final TimeKey last;
    private final long startNanos;
    private final Holder holder;
    private @Nullable Leased leased;
    private boolean withdrawing;

    private Reservation(Poll poll, List<Window.Timer> jobs, Holder holder) {
      this.poll = poll;
      this.jobs = jobs;
      this.holder = holder;
      this.last = TimeKey.of(jobs.get(jobs.size() - 1).job);
      this.startNanos = time.monotonicNanos() + (last.timeMs() * 1_000_000 - time.wallNanos());
    }

    Lease.Builder mark(Lease.Builder lease) {
      return lease.setReservation(number).setStartTimeMs(last.timeMs());
    }

    void committed(Leased reply) {
      if (!open.containsEntry(poll.queue(), this)
          || reply.getResponse().getDeliveriesCount() == 0) {
        end(() -> holder.finish(reply));
      } else if (!withdrawing) {
        leased = reply;
        windows.get().set(this, last.timeMs());
      }
    }

    void failed(Throwable cause) {
      end(() -> holder.fail(cause));
    }

    @Override
    void ring() {
      Leased reply = leased;
      boolean isTime = startNanos - time.monotonicNanos() <= MAX_GAIN_NANOS;
      if (reply != null && isTime && guard.handOver(poll.queue(), number)) {
        end(() -> holder.finish(reply));
      } else {
        withdraw(poll.queue());
      }
    }

    private void withdrawn() {
      end(() -> holder.finish(Leased.getDefaultInstance()));
    }

    private void leaveToRepeat() {
      failed(
          new ConsensusException(
              ConsensusException.Reason.UNKNOWN,
              "the poll may have leased jobs; repeat it with the same request_id"));
    }

    private void end(Runnable outcome) {
      guard.forget(poll.queue(), number);
      if (open.remove(poll.queue(), this)) {
        windows.get().clear(this);
        outcome.run();
      }
    }
  }

  final ReservationGuard guard = new ReservationGuard();

  private final QueueTable queues;
  private final TimeSource time;
  private final Supplier<Windows> windows;
  private final TimingWheel<Alarm> monotonicWheel;
  private final Log log;
  private final SetMultimap<String, Reservation> open = LinkedHashMultimap.create();
  private final Set<String> resting = new HashSet<>();
  final HeldReads reads = new HeldReads(this::hides);
  private long lastNumber;

  Reservations(QueueTable queues, TimeSource time, Supplier<Windows> windows, Log log) {
    this.queues = queues;
    this.time = time;
    this.windows = windows;
    this.monotonicWheel = new TimingWheel<>(time.monotonicMs());
    this.log = log;
  }

  /**
   * Whether a queue's settings allow reservations, which would use up a limit before their time.
   */
  static boolean suit(StoredQueue queue) {
    return queue.policy().getMaxRate() == 0 && queue.policy().getMaxLeased() == 0;
  }

  /**
   * Which of a window's jobs a poll may be given now. A reservation's jobs may come back to their
   * places, so the next lease must be a reservation too, which goes back with it. Null if the poll
   * must therefore wait until the queue's reservations have ended.
   */
  Offer.@Nullable Reach reach(Window window, Poll poll, long waitLeftMs) {
    long nowMs = windows.get().nowMs();
    String queue = poll.queue();
    boolean follows = open.containsKey(queue);
    // Without a request id, a consumer could not claim its leases from the next leader.
    if (poll.requestId().isEmpty()
        || !suit(window.queue)
        || window.nextTimeMs() < nowMs - AHEAD_MS
        || resting.contains(queue)
        || reads.waitFor(queue)
        || open.get(queue).size() >= MAX_FOR_A_QUEUE
        || open.get(queue).stream().anyMatch(any -> any.withdrawing)) {
      return follows ? null : new Offer.Reach(nowMs, nowMs, false);
    }
    long furthestMs = nowMs + Math.max(0, Math.min(windows.get().aheadMs(), waitLeftMs - 1));
    long firstMs = Math.max(nowMs, Math.min(window.nextTimeMs(), furthestMs));
    return new Offer.Reach(nowMs, Math.min(furthestMs, firstMs + SPREAD_MS), follows);
  }

  /** Ends the rests and waits that are over, and runs a read that was held. */
  void advance(long elapsedMs) {
    monotonicWheel.advance(elapsedMs, Alarm::ring);
    reads.advance();
  }

  /** The monotonic time when {@link #advance} next has something to do. */
  long nextWakeMs() {
    return reads.isReady() ? monotonicWheel.nowMs() : monotonicWheel.nextWakeMs();
  }

  /** Opens a reservation of jobs that are given in due order. */
  Reservation open(Poll poll, List<Window.Timer> jobs, Holder holder) {
    Reservation reservation = new Reservation(poll, jobs, holder);
    open.put(poll.queue(), reservation);
    return reservation;
  }

  /** Notes a job that has begun to wait, which no later one may pass. */
  void jobWaits(StoredQueue queue, JobRecord job) {
    if (job.getDueTimeMs() <= windows.get().nowMs() + AHEAD_MS && open.containsKey(queue.name())) {
      TimeKey key = TimeKey.of(job);
      if (open.get(queue.name()).stream().anyMatch(any -> !any.last.isBefore(key))) {
        withdraw(queue.name());
      }
    }
  }

  /** Takes back all of a queue's reservations. */
  void withdraw(String queue) {
    if (!open.containsKey(queue)) {
      return;
    }
    rest(queue);
    List<Reservation> standing = open.get(queue).stream().filter(any -> !any.withdrawing).toList();
    for (Reservation reservation : standing) {
      reservation.withdrawing = true;
      windows.get().clear(reservation);
    }
    if (!standing.isEmpty()) {
      proposeWithdrawal(queue, standing, time.monotonicMs() + CLOCK_PATIENCE_MS);
    }
  }

  private void proposeWithdrawal(String queue, List<Reservation> all, long giveUpMs) {
    Map<Long, String> requestIds = new LinkedHashMap<>();
    all.forEach(reservation -> requestIds.put(reservation.number, reservation.poll.requestId()));
    log.propose(
        ReservationGuard.withdrawal(queue, requestIds),
        reply -> all.forEach(Reservation::withdrawn),
        cause ->
            after(LeaseLimits.MAX_AHEAD_MS, () -> afterFailedWithdrawal(queue, all, giveUpMs)));
  }

  /** The leases stand, and by now they have begun, unless the clock has stepped back. */
  private void afterFailedWithdrawal(String queue, List<Reservation> all, long giveUpMs) {
    boolean wouldBeEarly = all.stream().anyMatch(any -> any.last.timeMs() > time.wallMs());
    if (wouldBeEarly && time.monotonicMs() < giveUpMs) {
      proposeWithdrawal(queue, all, giveUpMs);
    } else {
      all.forEach(Reservation::leaveToRepeat);
    }
  }

  /**
   * Whether it is too soon to tell a poll that nothing is due, as a due job is reserved or waits
   * behind one that is. If so, the queue rests, so that this does not last.
   */
  boolean mustSettle(String queue, boolean hasDue) {
    long nowMs = windows.get().nowMs();
    boolean unsettled =
        open.get(queue).stream()
            .anyMatch(any -> hasDue || any.jobs.get(0).job.getDueTimeMs() <= nowMs);
    if (unsettled) {
      rest(queue);
    }
    return unsettled;
  }

  void withdrawAll() {
    List.copyOf(open.keySet()).forEach(this::withdraw);
  }

  /** Fails the polls that have reservations, and the reads that wait for them. */
  void stop(Throwable cause) {
    List.copyOf(open.values()).forEach(Reservation::leaveToRepeat);
    reads.fail(cause);
  }

  private boolean hides(Scope scope) {
    return !open.isEmpty()
        && Iterables.any(scope.queues(queues), queue -> hidesJob(queue.name(), scope));
  }

  private boolean hidesJob(String queue, Scope scope) {
    return open.containsKey(queue)
        && open.get(queue).stream()
            .flatMap(reservation -> reservation.jobs.stream())
            .anyMatch(timer -> scope.covers(timer.job.getId()));
  }

  private void rest(String queue) {
    if (resting.add(queue)) {
      after(REST_MS, () -> resting.remove(queue));
    }
  }

  private void after(long delayMs, Runnable action) {
    monotonicWheel.set(Alarm.of(action), time.monotonicMs() + delayMs);
  }
}
