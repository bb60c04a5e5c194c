package io.belfry.node.dispatch;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.Command;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Leased;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.node.wheel.TimingWheel;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Matches waiting consumers with due jobs, for one spell of leadership. Consumers of a queue are
 * served in the order they came, but one whose lease came to nothing goes to the back. Waits and
 * rates run on the monotonic clock.
 */
final class Polls {
  private static final long RETRY_MS = 2;

  /** How far a poll may outstay its wait when a job is due for it, and only room is lacking. */
  private static final long ROOM_PATIENCE_MS = 100;

  /** A poll that has no answer yet. */
  private final class Waiter extends Alarm {
    final Poll poll;
    final PollReply reply;
    final long deadlineMs;
    boolean hasReservation;

    Waiter(Poll poll, PollReply reply, long deadlineMs) {
      this.poll = poll;
      this.reply = reply;
      this.deadlineMs = deadlineMs;
    }

    @Override
    void ring() {
      Line line = lines.get(poll.queue());
      if (line != null && mustStay(this, line)) {
        wheel.set(this, wheel.nowMs() + RETRY_MS);
        return;
      }
      // Once a request id is answered, no earlier try of it may go on to lease a job for nobody.
      for (Waiter twin : twinsOf(this)) {
        leave(twin);
        twin.reply.empty();
      }
      leave(this);
      reply.empty();
    }
  }

  /** A queue's consumers. It exists while some wait, or while their leases are on their way. */
  private final class Line extends Alarm {
    final String name;
    final Set<Waiter> waiters = new LinkedHashSet<>();
    final Set<Waiter> repeats = new LinkedHashSet<>();

    /** The request id of each lease on its way, empty ones included. */
    final Multiset<String> inFlight = HashMultiset.create();

    int jobsInFlight;
    boolean lacksRoom;

    Line(String name) {
      this.name = name;
    }

    /** How many more jobs the queue's limit on leases allows. */
    long leaseRoom(StoredQueue queue) {
      return LeaseLimits.room(queue) - jobsInFlight;
    }

    /** There may be a token, or room for a reply, again. */
    @Override
    void ring() {
      woken.add(this);
    }
  }

  /** A poll's time out of its line, from its lease's proposal until it is answered or returns. */
  private final class Turn implements Attempts.Asker {
    private final Line line;
    private final Waiter waiter;
    private final Offer offer;

    Turn(Line line, Waiter waiter, Offer offer) {
      this.line = line;
      this.waiter = waiter;
      this.offer = offer;
    }

    void begin() {
      line.waiters.remove(waiter);
      wheel.clear(waiter);
      line.inFlight.add(waiter.poll.requestId());
      line.jobsInFlight += offer.taken().size();
      room.take(offer.bytes());
      waiter.hasReservation = offer.reserves();
      attempts.propose(waiter.poll, offer, this);
    }

    @Override
    public void landed() {
      line.jobsInFlight -= offer.taken().size();
    }

    @Override
    public void finish(Leased leased) {
      end();
      answer(line, waiter, leased);
      dropIfUnused(line);
    }

    @Override
    public void fail(Throwable cause) {
      end();
      leave(waiter);
      waiter.reply.fail(cause);
    }

    private void end() {
      waiter.hasReservation = false;
      line.inFlight.remove(waiter.poll.requestId());
      room.land(offer.bytes());
      woken.add(line);
    }
  }

  final Reservations reservations;

  private final Store store;
  private final Supplier<Windows> windows;
  private final RateLimits rates;
  private final ReplyRoom room;
  private final TimingWheel<Alarm> wheel;
  private final Attempts attempts;
  private final Map<String, Line> lines = new HashMap<>();
  private final Map<PollReply, Waiter> unanswered = new HashMap<>();
  private final Multiset<String> unansweredIds = HashMultiset.create();
  private final Set<Line> woken = new LinkedHashSet<>();
  private @Nullable Throwable stopped;

  Polls(
      Store store,
      Supplier<Windows> windows,
      Log log,
      ReplyRoom room,
      TimeSource time,
      long elapsedMs) {
    this.store = store;
    this.windows = windows;
    this.rates = new RateLimits(elapsedMs);
    this.room = room;
    this.wheel = new TimingWheel<>(elapsedMs);
    this.reservations = new Reservations(store.queues(), time, windows, log);
    this.attempts = new Attempts(windows, log, rates, reservations);
  }

  void add(Poll poll, PollReply reply, long askedMs, long elapsedMs) {
    // The clock is rounded down, so a wait takes one more tick to be whole.
    long endMs = askedMs + (poll.waitMs() == 0 ? 0 : poll.waitMs() + 1);
    Waiter waiter = new Waiter(poll, reply, Math.max(elapsedMs, endMs));
    unanswered.put(reply, waiter);
    unansweredIds.add(poll.requestId());
    Line line = lines.computeIfAbsent(poll.queue(), Line::new);
    if (isRepeat(line, poll.requestId())) {
      joinAsRepeat(line, waiter);
    } else {
      join(line, waiter);
    }
  }

  /** Stops a poll from waiting, because its caller hung up. */
  void abandon(PollReply reply) {
    Waiter waiter = unanswered.get(reply);
    if (waiter != null) {
      leave(waiter);
      if (waiter.hasReservation) {
        reservations.withdraw(waiter.poll.queue());
      }
    }
  }

  /** Notes that the queue may now have something for its consumers. */
  void wake(StoredQueue queue) {
    Line line = lines.get(queue.name());
    if (line != null) {
      woken.add(line);
    }
  }

  void queueDeleted(StoredQueue queue) {
    rates.forget(queue);
  }

  /** Serves the queues that were woken, and then ends the waits that are over. */
  void advance(long elapsedMs) {
    // A reservation that ends may free jobs, which no poll must miss as its wait ends.
    reservations.advance(elapsedMs);
    while (!woken.isEmpty()) {
      serve(Windows.removeFirst(woken), elapsedMs);
    }
    wheel.advance(elapsedMs, Alarm::ring);
  }

  /** The monotonic time when {@link #advance} next has something to do. */
  long nextWakeMs() {
    return woken.isEmpty()
        ? Math.min(wheel.nextWakeMs(), reservations.nextWakeMs())
        : wheel.nowMs();
  }

  /** Whether the next job to come due would be leased at once, its queue's rate limit aside. */
  boolean awaits(Window window) {
    Line line = lines.get(window.queue.name());
    return line != null
        && !line.waiters.isEmpty()
        && !window.hasDue()
        && line.leaseRoom(window.queue) > 0;
  }

  /** Whether the queue has a poll that waits, or whose lease is on its way. */
  boolean hasConsumer(StoredQueue queue) {
    return lines.containsKey(queue.name());
  }

  int size() {
    return unanswered.size();
  }

  /** Fails every waiting poll. One whose lease is on its way still gets that lease's outcome. */
  void stop(Throwable cause) {
    stopped = cause;
    reservations.stop(cause);
    for (Line line : List.copyOf(lines.values())) {
      for (Waiter waiter : List.copyOf(Sets.union(line.waiters, line.repeats))) {
        leave(waiter);
        waiter.reply.fail(cause);
      }
    }
  }

  private void serve(Line line, long elapsedMs) {
    line.lacksRoom = false;
    while (!line.repeats.isEmpty() && room.isAmple()) {
      new Turn(line, Windows.removeFirst(line.repeats), Offer.REPEAT).begin();
    }
    if (!line.repeats.isEmpty()) {
      wheel.set(line, elapsedMs + RETRY_MS);
    }
    Window window = windowOf(line);
    while (window != null && !line.waiters.isEmpty()) {
      Waiter waiter = line.waiters.iterator().next();
      Offer.Reach reach = reservations.reach(window, waiter.poll, waiter.deadlineMs - elapsedMs);
      if (reach == null) {
        return;
      }
      if (window.nextTimeMs() > reach.untilMs()) {
        window.wakeWhenDue();
        return;
      }
      long limit = Math.min(waiter.poll.maxJobs(), line.leaseRoom(window.queue));
      if (limit <= 0) {
        return;
      }
      long tokens = rates.available(window.queue, elapsedMs);
      if (tokens <= 0) {
        wheel.set(line, line.repeats.isEmpty() ? rates.nextTokenMs(window.queue) : elapsedMs + 1);
        return;
      }
      Offer offer = Offer.take(window, (int) Math.min(limit, tokens), room.bytes(), reach);
      if (offer.taken().isEmpty()) {
        line.lacksRoom = window.hasDue();
        if (line.lacksRoom) {
          wheel.set(line, elapsedMs + RETRY_MS);
        } else {
          window.wakeWhenDue();
        }
        return;
      }
      rates.spend(window.queue, offer.taken().size());
      new Turn(line, waiter, offer).begin();
      twinsOf(waiter).forEach(twin -> joinAsRepeat(line, twin));
    }
  }

  private @Nullable Window windowOf(Line line) {
    StoredQueue queue = store.queues().find(line.name);
    return queue == null ? null : windows.get().find(queue, Lane.LANE_WAITING);
  }

  /** Whether a poll must outstay its wait, since a job that is due may yet be its own. */
  private boolean mustStay(Waiter waiter, Line line) {
    Window window = windowOf(line);
    return reservations.mustSettle(line.name, window != null && window.hasDue())
        || (line.lacksRoom && wheel.nowMs() < waiter.deadlineMs + ROOM_PATIENCE_MS);
  }

  private void answer(Line line, Waiter waiter, Leased leased) {
    if (leased.getResponse().getDeliveriesCount() > 0 || leased.getRepeated()) {
      forget(waiter);
      waiter.reply.deliver(leased);
    } else if (stopped != null) {
      waiter.reply.fail(stopped);
    } else if (unanswered.containsKey(waiter.reply)) {
      join(line, waiter);
    }
  }

  /** Whether a lease with this request id is in the log, or will be before any that follows. */
  private boolean isRepeat(Line line, String requestId) {
    return !requestId.isEmpty()
        && (line.inFlight.contains(requestId)
            || store.requests().find(Command.LEASE_FIELD_NUMBER, line.name, requestId) != null);
  }

  /** The other waiting polls with the same request id, which are owed the same answer. */
  private List<Waiter> twinsOf(Waiter waiter) {
    String requestId = waiter.poll.requestId();
    Line line = lines.get(waiter.poll.queue());
    if (requestId.isEmpty() || line == null || unansweredIds.count(requestId) < 2) {
      return List.of();
    }
    return line.waiters.stream()
        .filter(other -> other != waiter && other.poll.requestId().equals(requestId))
        .toList();
  }

  private void join(Line line, Waiter waiter) {
    line.waiters.add(waiter);
    wheel.set(waiter, waiter.deadlineMs);
    woken.add(line);
  }

  /** A repeat has no time-out, since only the log can tell what it is owed. */
  private void joinAsRepeat(Line line, Waiter waiter) {
    line.waiters.remove(waiter);
    wheel.clear(waiter);
    line.repeats.add(waiter);
    woken.add(line);
  }

  private void leave(Waiter waiter) {
    forget(waiter);
    wheel.clear(waiter);
    Line line = lines.get(waiter.poll.queue());
    if (line != null) {
      line.waiters.remove(waiter);
      line.repeats.remove(waiter);
      dropIfUnused(line);
    }
  }

  private void forget(Waiter waiter) {
    if (unanswered.remove(waiter.reply) != null) {
      unansweredIds.remove(waiter.poll.requestId());
    }
  }

  private void dropIfUnused(Line line) {
    if (line.waiters.isEmpty() && line.repeats.isEmpty() && line.inFlight.isEmpty()) {
      lines.remove(line.name);
      woken.remove(line);
      wheel.clear(line);
    }
  }
}
