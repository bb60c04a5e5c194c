package io.belfry.client;

import io.belfry.client.RefusedException.Reason;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the client's exceptions, and carries them out of futures. */
final class Failures {
  static final String CLOSED = "the client is closed";

  private static final Logger logger = LoggerFactory.getLogger(Failures.class);

  private Failures() {}

  static RefusedException closed() {
    return new RefusedException(Reason.CLOSED, CLOSED);
  }

  static RefusedException invalid(String message) {
    return new RefusedException(Reason.INVALID, message);
  }

  static OutcomeUnknownException unknown(String why) {
    return new OutcomeUnknownException("the call may or may not have taken effect; " + why);
  }

  /** The failure of a call that works in steps. Once a step has changed jobs, it is no refusal. */
  static Throwable partway(long changedJobs, Throwable failure) {
    return changedJobs == 0 ? failure : stoppedAfter(changedJobs, failure);
  }

  static OutcomeUnknownException stoppedAfter(long changedJobs, Throwable failure) {
    return new OutcomeUnknownException(
        "the call stopped after at least " + changedJobs + " jobs; " + failure.getMessage(),
        failure);
  }

  static boolean isRefusal(@Nullable Throwable failure, Reason reason) {
    return failure != null
        && unwrap(failure) instanceof RefusedException refused
        && refused.reason() == reason;
  }

  /** Whether the same call may succeed later, when the cluster is back or has room. */
  static boolean mayPass(Throwable failure) {
    return failure instanceof OutcomeUnknownException
        || isRefusal(failure, Reason.UNAVAILABLE)
        || isRefusal(failure, Reason.OVERLOADED);
  }

  /** Gives a fallback in place of a refusal for one of these reasons. */
  static <V> CompletableFuture<V> orIfRefused(
      CompletableFuture<V> call, V fallback, Reason... reasons) {
    return call.exceptionallyCompose(
        failure ->
            Arrays.stream(reasons).anyMatch(reason -> isRefusal(failure, reason))
                ? CompletableFuture.completedFuture(fallback)
                : CompletableFuture.failedFuture(failure));
  }

  /** As {@code whenComplete}, but the action sees the bare failure, and a bug in it is logged. */
  @SuppressWarnings("FutureReturnValueIgnored") // The function below cannot fail.
  static <V> void onEnd(CompletableFuture<V> future, BiConsumer<V, @Nullable Throwable> action) {
    future.handle(
        (value, failure) -> {
          try {
            action.accept(value, failure == null ? null : unwrap(failure));
          } catch (RuntimeException | Error e) {
            logger.error("The Belfry client failed to handle an answer", e);
          }
          return null;
        });
  }

  /** Waits for a write. An interrupt leaves its outcome unknown, and the thread's flag set. */
  static <V> V await(CompletableFuture<V> write) {
    try {
      return awaitInterruptibly(write);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw unknown("the thread was interrupted");
    }
  }

  static <V> V awaitRead(CompletableFuture<V> read) {
    try {
      return awaitInterruptibly(read);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RefusedException(Reason.UNAVAILABLE, "the thread was interrupted", e);
    }
  }

  static <V> V awaitInterruptibly(CompletableFuture<V> call) throws InterruptedException {
    try {
      return call.get();
    } catch (ExecutionException e) {
      throw forCaller(unwrap(e));
    }
  }

  /** Makes the exception anew, so that its stack trace is the caller's and not the loop's. */
  static RuntimeException forCaller(Throwable failure) {
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof RefusedException refused) {
      return new RefusedException(refused.reason(), message, failure.getCause());
    }
    if (failure instanceof OutcomeUnknownException) {
      return new OutcomeUnknownException(message, failure.getCause());
    }
    return new OutcomeUnknownException("the client failed: " + failure, failure);
  }

  private static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    boolean wrapper =
        failure instanceof CompletionException || failure instanceof ExecutionException;
    return wrapper && cause != null ? cause : failure;
  }
}
