package io.belfry.node.api;

import com.codahale.metrics.MetricRegistry;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what calls hold in memory, at each stage: while a request arrives, while it is worked on,
 * and while its reply waits for the client to read it. Any thread may call it.
 *
 * <p>A stage takes more for as long as it is under its limit, so it can go over by one call, and
 * small calls cannot starve a large one.
 */
final class Admission {
  /** The objects behind any call. Counting them bounds the number of calls too. */
  static final int CALL_OVERHEAD_BYTES = 2 << 10;

  /** Room for an ack of a thousand ordinary receipts. */
  private static final int SMALL_MESSAGE_BYTES = 128 << 10;

  /** How long new jobs keep to a short queue after one of their calls was refused. */
  private static final long FLOOD_NANOS = 1_000_000_000;

  /** After this the whole limit is tried again, or a load that fits it would stay refused. */
  private static final long MAX_FLOOD_NANOS = 30 * FLOOD_NANOS;

  /** The part of the limit that the short queue has. */
  private static final int SHORT_QUEUE_SHARE = 8;

  /** The short queue holds this many calls of any size, so that a few importers never fill it. */
  private static final int SHORT_QUEUE_CALLS = 32;

  private static final String WORKING = "bytes of calls in flight";

  private final Api.Budget budget;
  private final LongSupplier nanoTime;
  private final AtomicLong arrivingBytes = new AtomicLong();
  private final AtomicLong workingBytes = new AtomicLong();
  private final AtomicLong newJobBytes = new AtomicLong();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final AtomicLong unsentBytes = new AtomicLong();
  private final AtomicLong waitingPolls = new AtomicLong();
  private final ReplySlots replySlots = new ReplySlots(this::clientsKeepUp);
  private volatile long floodEndNanos;
  private volatile long fullNanos;

  Admission(Api.Budget budget, LongSupplier nanoTime, MetricRegistry metrics) {
    this.budget = budget;
    this.nanoTime = nanoTime;
    this.floodEndNanos = nanoTime.getAsLong();
    metrics.registerGauge("api.bytes.arriving", arrivingBytes::get);
    metrics.registerGauge("api.bytes.working", workingBytes::get);
    metrics.registerGauge("api.bytes.unsent", unsentBytes::get);
    metrics.registerGauge("api.polls.waiting", waitingPolls::get);
  }

  ReplySlots replySlots() {
    return replySlots;
  }

  /** Counts bytes of a request that is not whole yet, or with a negative number, lets them go. */
  void addArriving(long bytes) {
    arrivingBytes.addAndGet(bytes);
  }

  /** Whether a request of which this much has come may go on arriving. */
  boolean mayArrive(long requestBytes) {
    return arrivingBytes.get() <= limit(requestBytes <= SMALL_MESSAGE_BYTES);
  }

  /** Counts bytes of a reply that is not written yet, or with a negative number, lets them go. */
  void addUnsent(long bytes) {
    unsentBytes.addAndGet(bytes);
    if (bytes < 0) {
      replySlots.fill();
    }
  }

  /** Counts bytes of a reply on its way to its lane, or with a negative number, lets them go. */
  void addQueued(long bytes) {
    queuedBytes.addAndGet(bytes);
    if (bytes < 0) {
      replySlots.fill();
    }
  }

  /** Whether clients read their replies quickly enough to be given more large ones. */
  boolean clientsKeepUp() {
    return queuedBytes.get() + unsentBytes.get() < limit(false);
  }

  /**
   * Whether a reply may be sent. This is the last resort, for calls that were admitted before the
   * replies piled up, such as the polls that a follower has forwarded.
   */
  boolean maySend(int replyBytes) {
    return replyBytes <= SMALL_MESSAGE_BYTES || unsentBytes.get() < 3 * limit(false);
  }

  /**
   * Takes room for a request that is about to be parsed. A small one is always parsed, unless it
   * brings new jobs: a flood of those should cost little to refuse.
   */
  Room reserve(long heapBytes, boolean bringsJobs) {
    Room room = new Room(workingBytes, CALL_OVERHEAD_BYTES + heapBytes);
    if (bringsJobs) {
      requireRoomForJobs(room);
    } else if (heapBytes > SMALL_MESSAGE_BYTES) {
      room.require(limit(true), WORKING);
    }
    return room;
  }

  /**
   * A burst may take the whole limit. A flood would keep that full for no gain: each call would
   * wait for seconds, long enough to reach the old generation and cause long collections.
   */
  private void requireRoomForJobs(Room room) {
    long shortLimit = limit(false) / SHORT_QUEUE_SHARE;
    Room place = new Room(newJobBytes, Math.min(room.amount, shortLimit / SHORT_QUEUE_CALLS));
    room.alsoHeld = place;
    long nowNanos = nanoTime.getAsLong();
    boolean full = room.usedBefore >= limit(false);
    if (full || (nowNanos - floodEndNanos < 0 && place.usedBefore >= shortLimit)) {
      if (full) {
        fullNanos = nowNanos;
      }
      floodEndNanos = nowNanos + Math.min(FLOOD_NANOS, fullNanos + MAX_FLOOD_NANOS - nowNanos);
      room.release();
      throw full
          ? overloaded(WORKING, limit(false))
          : overloaded("bytes of new jobs during a flood", shortLimit);
    }
  }

  /**
   * Gives the room in which a checked call may go on, in exchange for its reservation, or throws.
   */
  Room admit(Plan<?> plan, Room reserved) {
    boolean largeReply = plan.kind() == Plan.Kind.POLL || plan.kind() == Plan.Kind.READ;
    if (largeReply && unsentBytes.get() >= 2 * limit(false)) {
      throw overloaded("bytes of replies that clients have not read", 2 * limit(false));
    }
    if (plan.waitMs() > 0) {
      reserved.release();
      return new Room(waitingPolls, 1).require(budget.maxWaitingPolls(), "waiting polls");
    }
    boolean favoured = plan.kind() == Plan.Kind.SETTLE || plan.kind() == Plan.Kind.POLL;
    return reserved.require(limit(favoured), WORKING);
  }

  private static Failure overloaded(String what, long limit) {
    return Failure.exhausted(
        "the node is at its limit of " + limit + " " + what + "; try again shortly");
  }

  Failure tooMuchArriving() {
    return overloaded("bytes of requests still arriving", limit(false));
  }

  /** Work that drains queues has a quarter more room than work that fills them. */
  private long limit(boolean favoured) {
    return budget.maxBytesInFlight() + (favoured ? budget.maxBytesInFlight() / 4 : 0);
  }

  /** A call's share of one of the bounds. Only the call's lane uses it. */
  static final class Room {
    private final AtomicLong used;
    private final long usedBefore;
    private long amount;
    private @Nullable Room alsoHeld;

    private Room(AtomicLong used, long amount) {
      this.used = used;
      this.amount = amount;
      this.usedBefore = used.getAndAdd(amount);
    }

    @CanIgnoreReturnValue
    private Room require(long limit, String what) {
      if (usedBefore >= limit) {
        release();
        throw overloaded(what, limit);
      }
      return this;
    }

    /** Gives it back, unless that was done before. */
    void release() {
      used.addAndGet(-amount);
      amount = 0;
      if (alsoHeld != null) {
        alsoHeld.release();
      }
    }
  }
}
