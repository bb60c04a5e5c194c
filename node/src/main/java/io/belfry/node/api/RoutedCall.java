package io.belfry.node.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Message;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.raft.Cluster;
import io.grpc.CallOptions;
import io.grpc.Deadline;
import io.grpc.Status;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sees one checked call through to its end: it waits for a leader, makes an attempt there, and
 * makes another when that is safe. Only its {@link Lane} may call it.
 *
 * <p>It always has one timer running, so it ends whatever the cluster does. Its times are real
 * ones, even where jobs run on a manual clock.
 */
final class RoutedCall<Q extends Message, R extends Message> {
  private static final long LEADER_WAIT_NANOS = SECONDS.toNanos(5);

  /** How long a leader that still seems well may take, beyond a poll's wait. */
  private static final long ATTEMPT_NANOS = SECONDS.toNanos(15);

  /** How long a deposed leader has to say what became of a call that cannot be repeated. */
  private static final long LAST_WORD_NANOS = MILLISECONDS.toNanos(500);

  /** A poll that has waited this long was well, so its trouble starts a fresh wait for a leader. */
  private static final long SETTLED_POLL_NANOS = SECONDS.toNanos(1);

  private static final long FIRST_PAUSE_NANOS = MILLISECONDS.toNanos(10);
  private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(100);

  /**
   * gRPC sends a deadline as the time left, so no node sees what a poll lost on its way in. The
   * margin must cover that and the way back, through a follower too, with a pause at any step.
   */
  private static final long MAX_REPLY_MARGIN_MS = 2000;

  private final Lane lane;
  private final Leadership leadership;
  private final Admission admission;
  private final Cluster cluster;
  private final Operation<Q, R> operation;
  private final Q request;
  private final Plan<R> plan;
  private final Caller<R> caller;
  private final Consumer<R> onUndelivered;
  private final long waitEndNanos;

  private long giveUpNanos;
  private long pauseNanos = FIRST_PAUSE_NANOS;
  private @Nullable Attempt attempt;
  private @Nullable Future<?> timer;
  private @Nullable Failure lastFailure;
  private boolean mayHaveWritten;
  private Runnable onEnd = () -> {};
  private boolean awaitingSlot;
  private boolean ended;

  /** One try at one leader. */
  private final class Attempt {
    final String leaderId;
    final CompletableFuture<R> result;
    final long startNanos = System.nanoTime();
    boolean doubted;

    Attempt(String leaderId, CompletableFuture<R> result) {
      this.leaderId = leaderId;
      this.result = result;
    }
  }

  RoutedCall(
      Lane lane,
      Leadership leadership,
      Admission admission,
      Operation<Q, R> operation,
      Q request,
      Plan<R> plan,
      Caller<R> caller,
      Consumer<R> onUndelivered) {
    this.lane = lane;
    this.leadership = leadership;
    this.admission = admission;
    this.cluster = leadership.cluster();
    this.operation = operation;
    this.request = request;
    this.plan = plan;
    this.caller = caller;
    this.onUndelivered = onUndelivered;
    long nowNanos = System.nanoTime();
    this.waitEndNanos = nowNanos + MILLISECONDS.toNanos(waitMs(plan, caller.deadline()));
    this.giveUpNanos = nowNanos + LEADER_WAIT_NANOS;
  }

  /** A poll ends early enough for its reply to beat the deadline. */
  private static long waitMs(Plan<?> plan, @Nullable Deadline deadline) {
    if (deadline == null) {
      return plan.waitMs();
    }
    long leftMs = Math.max(0, deadline.timeRemaining(MILLISECONDS));
    return Math.min(plan.waitMs(), leftMs - Math.min(leftMs / 3, MAX_REPLY_MARGIN_MS));
  }

  /** Begins, at once or when it gets a slot. It gives the room and the slot back when it ends. */
  void start(Admission.Room room) {
    lane.add(this);
    if (!plan.needsReplySlot()) {
      onEnd = room::release;
      route();
      return;
    }
    ReplySlots slots = admission.replySlots();
    Runnable turn = () -> lane.execute(this::takeSlot);
    onEnd =
        () -> {
          room.release();
          slots.leave(turn);
        };
    awaitingSlot = true;
    setTimer(
        ATTEMPT_NANOS,
        () -> fail(Failure.exhausted("too many reads, or unread replies, were ahead of it"), null));
    slots.enter(turn);
  }

  private void takeSlot() {
    awaitingSlot = false;
    reconsider();
  }

  /** The leader may have changed. */
  void reconsider() {
    if (ended || awaitingSlot) {
      return;
    }
    Attempt current = attempt;
    if (current == null) {
      route();
      return;
    }
    Optional<String> leader = cluster.leaderId();
    if (leader.isEmpty()) {
      // The same leader may be back in a moment, so the attempt stands until patience runs out.
      doubt(current);
      setTimer(giveUpNanos - System.nanoTime(), () -> abandon(current, leadership.whyNoLeader()));
    } else if (leader.get().equals(current.leaderId)) {
      current.doubted = false;
      limit(current);
    } else {
      doubt(current);
      String why = current.leaderId + " stopped leading before it answered";
      setTimer(plan.repeatable() ? 0 : LAST_WORD_NANOS, () -> abandon(current, why));
    }
  }

  /** The caller has hung up. */
  void cancel() {
    end();
  }

  /** The node is stopping: a call that is waiting, for jobs or for a leader, ends now. */
  void stopWaiting() {
    if (attempt == null || plan.waitMs() > 0) {
      stop();
    }
  }

  /** The node has stopped. */
  void stop() {
    String why = cluster.nodeId() + " is stopping";
    fail(attempt == null ? Failure.notTried(why) : Failure.unknown(why), null);
  }

  private void route() {
    Optional<String> leader = cluster.leaderId();
    boolean leading = leader.isPresent() && leader.get().equals(cluster.nodeId());
    if (caller.isPeer() && !leading) {
      fail(Failure.notTried(cluster.nodeId() + " does not lead"), null);
    } else if (leader.isPresent()) {
      begin(leader.get(), leading);
    } else {
      setTimer(giveUpNanos - System.nanoTime(), this::giveUp);
    }
  }

  private void begin(String leaderId, boolean leading) {
    // Rounded up, so that a poll never ends before its wait is over.
    long waitMs = NANOSECONDS.toMillis(Math.max(0, waitEndNanos - System.nanoTime() + 999_999));
    CompletableFuture<R> result;
    try {
      result = leading ? plan.attempt().apply(waitMs) : forward(leaderId, waitMs);
    } catch (RuntimeException e) {
      result = CompletableFuture.failedFuture(e);
    }
    Attempt started = new Attempt(leaderId, result);
    attempt = started;
    limit(started);
    var unused = result.whenComplete((response, thrown) -> toLane(started, response, thrown));
  }

  /**
   * Takes an outcome from any thread. Jobs are counted while they wait for the lane, or the leader
   * would go on reading payloads for a lane that is behind.
   */
  private void toLane(Attempt from, @Nullable R response, @Nullable Throwable thrown) {
    int bytes = response instanceof EncodedDeliveries ? response.getSerializedSize() : 0;
    admission.addQueued(bytes);
    lane.execute(
        () -> {
          try {
            finished(from, response, thrown);
          } finally {
            admission.addQueued(-bytes);
          }
        });
  }

  private CompletableFuture<R> forward(String leaderId, long waitMs) {
    leadership.countForwarded();
    return Forwarding.send(
        cluster.channelTo(leaderId),
        leaderId,
        operation.method(),
        operation.withWaitMs().apply(request, waitMs),
        caller.access().headers(),
        CallOptions.DEFAULT.withDeadline(caller.deadline()).withExecutor(lane));
  }

  private void limit(Attempt current) {
    long nowNanos = System.nanoTime();
    long leftNanos = Math.max(waitEndNanos - nowNanos, current.startNanos - nowNanos);
    setTimer(
        leftNanos + ATTEMPT_NANOS,
        () -> fail(Failure.unknown("the leader, " + current.leaderId + ", did not answer"), null));
  }

  private void doubt(Attempt current) {
    long nowNanos = System.nanoTime();
    if (!current.doubted
        && plan.waitMs() > 0
        && nowNanos - current.startNanos > SETTLED_POLL_NANOS) {
      giveUpNanos = Math.min(nowNanos - waitEndNanos, 0) + waitEndNanos + LEADER_WAIT_NANOS;
    }
    current.doubted = true;
  }

  private void abandon(Attempt current, String why) {
    // If it cannot be cancelled, its answer has just come and is on its way to this lane.
    if (current.result.cancel(false)) {
      finished(current, null, Failure.unknown(why));
    }
  }

  private void finished(Attempt current, @Nullable R response, @Nullable Throwable thrown) {
    if (attempt != current) {
      if (response != null) {
        onUndelivered.accept(response);
      }
      return;
    }
    attempt = null;
    String leaderAddress = leadership.addressOfOther(current.leaderId);
    if (response != null) {
      // The reply counts as unsent before its slot passes to the next call.
      boolean delivered = caller.answer(response, leaderAddress);
      end();
      if (!delivered) {
        onUndelivered.accept(response);
      }
      return;
    }
    Failure failure = Failure.of(thrown == null ? new IllegalStateException("no answer") : thrown);
    boolean unknown = failure.outcome() == Failure.Outcome.UNKNOWN;
    if (failure.outcome() == Failure.Outcome.REFUSED) {
      fail(failure, leaderAddress);
    } else if (caller.isPeer()
        || failure.code() != Status.Code.UNAVAILABLE
        || (unknown && !plan.repeatable())) {
      fail(failure, null);
    } else {
      mayHaveWritten |= unknown && plan.writes();
      lastFailure = failure;
      doubt(current);
      retry(current.leaderId);
    }
  }

  private void retry(String failedLeaderId) {
    if (giveUpNanos - System.nanoTime() <= 0) {
      giveUp();
    } else if (cluster.leaderId().equals(Optional.of(failedLeaderId))) {
      setTimer(pauseNanos, this::route);
      pauseNanos = Math.min(2 * pauseNanos, MAX_PAUSE_NANOS);
    } else {
      route();
    }
  }

  private void giveUp() {
    String why =
        lastFailure == null || cluster.leaderId().isEmpty()
            ? leadership.whyNoLeader()
            : lastFailure.getMessage();
    fail(Failure.notTried("no leader took the call within 5 s: " + why), null);
  }

  private void fail(Failure failure, @Nullable String leaderAddress) {
    if (!end()) {
      return;
    }
    // These codes promise that nothing changed, which cannot be said after an unknown attempt.
    boolean promisesNoChange =
        failure.code() == Status.Code.INVALID_ARGUMENT
            || failure.code() == Status.Code.RESOURCE_EXHAUSTED
            || failure.code() == Status.Code.UNAUTHENTICATED
            || failure.code() == Status.Code.PERMISSION_DENIED;
    caller.fail(
        mayHaveWritten && promisesNoChange
            ? Failure.unknown(
                "the call may have taken effect, and its repeat was refused: "
                    + failure.getMessage())
            : failure,
        leaderAddress);
  }

  /** Lets go of everything, and says whether the call was still open. */
  private boolean end() {
    if (ended) {
      return false;
    }
    ended = true;
    lane.remove(this);
    clearTimer();
    Attempt current = attempt;
    attempt = null;
    if (current != null) {
      current.result.cancel(false);
    }
    onEnd.run();
    return true;
  }

  private void setTimer(long delayNanos, Runnable task) {
    clearTimer();
    timer = lane.schedule(task, delayNanos);
  }

  private void clearTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }
}
