package io.belfry.node.dispatch;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.belfry.node.engine.LeaseLimits;
import io.belfry.node.model.Command;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Lease;
import io.belfry.node.model.Leased;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.node.wheel.TimingWheel;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Matches waiting consumers with due jobs, for one spell of leadership. Consumers of a queue are
 * served in the order they came. Waits and rates run on the monotonic clock.
 */
final class Polls {
  /** A poll that has no answer yet. */
  private final class Waiter extends Alarm {
    final Poll poll;
    final PollReply reply;
    final long deadlineMs;

    Waiter(Poll poll, PollReply reply, long deadlineMs) {
      this.poll = poll;
      this.reply = reply;
      this.deadlineMs = deadlineMs;
    }

    @Override
    void ring() {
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

    /** The request id of each lease on its way, empty ones included. */
    final Multiset<String> inFlight = HashMultiset.create();

    int jobsInFlight;

    Line(String name) {
      this.name = name;
    }

    /** The rate limit has a token again. */
    @Override
    void ring() {
      woken.add(this);
    }
  }

  private final Store store;
  private final Supplier<Windows> windows;
  private final Log log;
  private final long startMs;
  private final TimingWheel<Alarm> wheel;
  private final Candidates candidates = new Candidates();
  private final Map<String, Line> lines = new HashMap<>();
  private final Map<PollReply, Waiter> unanswered = new HashMap<>();
  private final Map<StoredQueue, TokenBucket> buckets = new HashMap<>();
  private final Set<Line> woken = new LinkedHashSet<>();
  private @Nullable Throwable stopped;

  Polls(Store store, Supplier<Windows> windows, Log log, long elapsedMs) {
    this.store = store;
    this.windows = windows;
    this.log = log;
    this.startMs = elapsedMs;
    this.wheel = new TimingWheel<>(elapsedMs);
  }

  void add(Poll poll, PollReply reply, long elapsedMs) {
    // The clock is rounded down, so a wait takes one more tick to be whole.
    Waiter waiter =
        new Waiter(poll, reply, elapsedMs + (poll.waitMs() == 0 ? 0 : poll.waitMs() + 1));
    unanswered.put(reply, waiter);
    Line line = lines.computeIfAbsent(poll.queue(), Line::new);
    if (isRepeat(line, poll.requestId())) {
      propose(line, waiter, null, List.of());
    } else {
      join(line, waiter);
    }
  }

  /** Stops a poll from waiting, because its caller hung up. */
  void abandon(PollReply reply) {
    Waiter waiter = unanswered.get(reply);
    if (waiter != null) {
      leave(waiter);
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
    buckets.remove(queue);
  }

  /** Serves the queues that were woken, and then ends the waits that are over. */
  void advance(long elapsedMs) {
    while (!woken.isEmpty()) {
      serve(Windows.removeFirst(woken), elapsedMs);
    }
    wheel.advance(elapsedMs, Alarm::ring);
  }

  /** The monotonic time when {@link #advance} next has something to do. */
  long nextWakeMs() {
    return woken.isEmpty() ? wheel.nextWakeMs() : wheel.nowMs();
  }

  int size() {
    return unanswered.size();
  }

  /** Fails every waiting poll. One whose lease is on its way still gets that lease's outcome. */
  void stop(Throwable cause) {
    stopped = cause;
    for (Line line : List.copyOf(lines.values())) {
      for (Waiter waiter : List.copyOf(line.waiters)) {
        leave(waiter);
        waiter.reply.fail(cause);
      }
    }
  }

  private void serve(Line line, long elapsedMs) {
    StoredQueue queue = store.queues().find(line.name);
    Window window = queue == null ? null : windows.get().find(queue, Lane.LANE_WAITING);
    if (queue == null || window == null) {
      return;
    }
    TokenBucket bucket = bucketOf(queue);
    while (!line.waiters.isEmpty() && window.hasDue()) {
      Waiter waiter = line.waiters.iterator().next();
      long limit = Math.min(waiter.poll.maxJobs(), LeaseLimits.room(queue) - line.jobsInFlight);
      if (bucket != null && limit > 0) {
        limit = Math.min(limit, bucket.available(queue.policy().getMaxRate(), elapsedMs));
        if (limit <= 0) {
          wheel.set(line, bucket.nextTokenMs());
        }
      }
      List<Window.Timer> taken = limit > 0 ? window.take((int) limit, fitsReply(queue)) : List.of();
      if (taken.isEmpty()) {
        return;
      }
      if (bucket != null) {
        bucket.spend(taken.size());
      }
      propose(line, waiter, window, taken);
      twinsOf(waiter).forEach(twin -> propose(line, twin, null, List.of()));
    }
  }

  private @Nullable TokenBucket bucketOf(StoredQueue queue) {
    double rate = queue.policy().getMaxRate();
    if (rate == 0) {
      buckets.remove(queue);
      return null;
    }
    // The last leader may have just spent a full bucket.
    return buckets.computeIfAbsent(queue, unused -> new TokenBucket(rate, startMs));
  }

  private static Predicate<JobRecord> fitsReply(StoredQueue queue) {
    long[] roomBytes = {LeaseLimits.REPLY_BYTES};
    return job -> (roomBytes[0] -= LeaseLimits.deliveryBytes(queue, job)) >= 0;
  }

  /** Proposes a lease of the taken jobs. With none, it asks for an earlier poll's leases. */
  private void propose(
      Line line, Waiter waiter, @Nullable Window window, List<Window.Timer> taken) {
    line.waiters.remove(waiter);
    wheel.clear(waiter);
    line.inFlight.add(waiter.poll.requestId());
    line.jobsInFlight += taken.size();
    Lease.Builder lease = Lease.newBuilder().setLeaseMs(waiter.poll.leaseMs());
    long nowMs = windows.get().nowMs();
    taken.forEach(timer -> lease.addCandidates(candidates.of(timer.job, nowMs)));
    log.propose(
        Command.newBuilder()
            .setQueue(line.name)
            .setRequestId(waiter.poll.requestId())
            .setLease(lease)
            .build(),
        reply -> {
          Leased leased = reply.getLeased();
          land(line, waiter, window, taken, leased.getRepeated() ? 0 : leased.getClaimsCount());
          answer(line, waiter, leased);
          dropIfUnused(line);
        },
        failure -> {
          land(line, waiter, window, taken, 0);
          leave(waiter);
          waiter.reply.fail(failure);
        });
  }

  private void land(
      Line line, Waiter waiter, @Nullable Window window, List<Window.Timer> taken, int granted) {
    line.inFlight.remove(waiter.poll.requestId());
    line.jobsInFlight -= taken.size();
    woken.add(line);
    if (window != null) {
      window.giveBack(taken);
      TokenBucket bucket = buckets.get(window.queue);
      if (bucket != null) {
        bucket.spend(granted - taken.size());
      }
    }
  }

  private void answer(Line line, Waiter waiter, Leased leased) {
    if (leased.getClaimsCount() > 0 || leased.getRepeated()) {
      unanswered.remove(waiter.reply);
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
    if (requestId.isEmpty() || line == null) {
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

  private void leave(Waiter waiter) {
    unanswered.remove(waiter.reply);
    wheel.clear(waiter);
    Line line = lines.get(waiter.poll.queue());
    if (line != null) {
      line.waiters.remove(waiter);
      dropIfUnused(line);
    }
  }

  private void dropIfUnused(Line line) {
    if (line.waiters.isEmpty() && line.inFlight.isEmpty()) {
      lines.remove(line.name);
      woken.remove(line);
      wheel.clear(line);
    }
  }
}
