package io.belfry.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.client.RefusedException.Reason;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One call to the cluster, attempted until it is answered, refused or out of time. It remembers
 * whether any attempt may have taken effect, which decides between refused and unknown. Loop only.
 */
final class Rpc<Q, R> {
  /** Twice what a node waits for a leader. An attempt that takes longer is stuck somewhere. */
  private static final long ATTEMPT_NANOS = SECONDS.toNanos(10);

  /**
   * A burst passes within this time. A flood or a full disk does not, and the caller should hear of
   * it.
   */
  private static final long OVERLOAD_PATIENCE_NANOS = SECONDS.toNanos(1);

  private static final long MIN_BACKOFF_NANOS = MILLISECONDS.toNanos(10);
  private static final long MAX_BACKOFF_NANOS = MILLISECONDS.toNanos(200);

  final CompletableFuture<R> result = new CompletableFuture<>();

  private final Loop loop;
  private final Router router;
  private final MethodDescriptor<Q, R> method;
  private final Supplier<Q> request;
  private final boolean write;
  private final long deadlineNanos;
  private final long waitEndNanos;
  private final long startNanos = System.nanoTime();
  private final Runnable attempt = this::attempt;

  private @Nullable Endpoint endpoint;
  private @Nullable Exchange<R> exchange;
  private Loop.@Nullable Timer timer;
  private long backoffNanos;
  private boolean mayHaveTakenEffect;
  private String problem = "no answer";
  private long answerTimeMs;

  /**
   * @param request gives the request for each attempt, always with the same request id
   * @param waitNanos how long the node may rightly hold the call before it answers
   */
  Rpc(
      Loop loop,
      Router router,
      MethodDescriptor<Q, R> method,
      Supplier<Q> request,
      boolean write,
      long waitNanos,
      long deadlineNanos) {
    this.loop = loop;
    this.router = router;
    this.method = method;
    this.request = request;
    this.write = write;
    this.waitEndNanos = startNanos + waitNanos;
    this.deadlineNanos = deadlineNanos;
  }

  void attempt() {
    stopWaiting();
    if (result.isDone()) {
      return;
    }
    long now = System.nanoTime();
    long leftNanos = deadlineNanos - now;
    if (leftNanos <= 0) {
      String trouble = router.trouble();
      fail(Reason.UNAVAILABLE, "timed out: " + (trouble.isEmpty() ? problem : trouble));
      return;
    }
    Endpoint target = router.pick();
    if (target == null) {
      Optional<String> denial = router.denial();
      if (denial.isPresent()) {
        fail(Reason.DENIED, denial.get());
        return;
      }
      router.whenReachable(attempt);
      timer = loop.after(leftNanos, attempt);
      return;
    }
    long timeoutNanos = Math.min(leftNanos, Math.max(0, waitEndNanos - now) + ATTEMPT_NANOS);
    endpoint = target;
    target.calls.add(this);
    target.resting = false;
    exchange =
        Exchange.start(
            requireNonNull(target.channel),
            method,
            request.get(),
            timeoutNanos,
            ended -> onEnd(target, ended));
  }

  /** Gives up on the node that has the call, and tries again. */
  void abandonAttempt(String why) {
    hangUp();
    problem = why;
    retry();
  }

  /** Ends the call now, as refused for this reason unless it may have taken effect. */
  void fail(Reason reason, String message) {
    hangUp();
    stopWaiting();
    result.completeExceptionally(
        mayHaveTakenEffect ? Failures.unknown(message) : new RefusedException(reason, message));
  }

  boolean mayHaveTakenEffect() {
    return mayHaveTakenEffect;
  }

  /** See {@link Exchange#answerTimeMs}. */
  long answerTimeMs() {
    return answerTimeMs;
  }

  private void onEnd(Endpoint from, Exchange<R> ended) {
    from.calls.remove(this);
    endpoint = null;
    exchange = null;
    String leader = ended.forwardedTo();
    if (leader != null) {
      router.forwarded(from, leader);
    }
    R response = ended.response();
    if (response != null) {
      from.heard();
      answerTimeMs = ended.answerTimeMs();
      result.complete(response);
      return;
    }
    Reason refusal = refusalOf(ended.status().getCode());
    if (refusal != null) {
      from.heard();
      onRefusal(refusal, ended.problem());
      return;
    }
    mayHaveTakenEffect |= write;
    // Our own deadline says nothing about the node, and less than an earlier attempt's error.
    if (deadlineNanos - System.nanoTime() > 0) {
      problem = from.address + ": " + ended.problem();
      router.failed(from, ended.problem());
    }
    retry();
  }

  private void onRefusal(Reason reason, String message) {
    long nextNanos = System.nanoTime() + MAX_BACKOFF_NANOS;
    // After an unknown attempt, only an answer can settle the call, so that is worth the wait.
    boolean patient = mayHaveTakenEffect || nextNanos - startNanos < OVERLOAD_PATIENCE_NANOS;
    if (reason == Reason.OVERLOADED && patient && deadlineNanos - nextNanos > 0) {
      problem = message;
      retry();
    } else {
      fail(reason, message);
    }
  }

  private static @Nullable Reason refusalOf(Status.Code code) {
    return switch (code) {
      case INVALID_ARGUMENT, OUT_OF_RANGE -> Reason.INVALID;
      case NOT_FOUND -> Reason.NOT_FOUND;
      case FAILED_PRECONDITION, ALREADY_EXISTS -> Reason.WRONG_STATE;
      case RESOURCE_EXHAUSTED -> Reason.OVERLOADED;
      case UNAUTHENTICATED, PERMISSION_DENIED -> Reason.DENIED;
      case UNIMPLEMENTED -> Reason.UNSUPPORTED;
      default -> null;
    };
  }

  private void retry() {
    timer = loop.after(Math.min(backoffNanos, deadlineNanos - System.nanoTime()), attempt);
    backoffNanos = Math.min(Math.max(2 * backoffNanos, MIN_BACKOFF_NANOS), MAX_BACKOFF_NANOS);
  }

  private void hangUp() {
    if (endpoint != null && exchange != null) {
      endpoint.calls.remove(this);
      exchange.cancel();
      mayHaveTakenEffect |= write;
      endpoint = null;
      exchange = null;
    }
  }

  private void stopWaiting() {
    if (timer != null) {
      timer.cancel();
      timer = null;
      router.stopWaiting(attempt);
    }
  }
}
