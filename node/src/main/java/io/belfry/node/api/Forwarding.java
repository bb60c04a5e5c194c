package io.belfry.node.api;

import com.google.common.base.Throwables;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.net.ConnectException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A call's trip from a follower to the leader.
 *
 * <p>A status alone does not say whether anything changed, since gRPC itself can produce most
 * codes, even after the leader has acted. So the leader states the outcome in a trailer, and a
 * failure without one counts as unknown.
 */
final class Forwarding {
  private static final Metadata.Key<String> OUTCOME =
      Metadata.Key.of("belfry-outcome", Metadata.ASCII_STRING_MARSHALLER);

  private Forwarding() {}

  /** On the leader: the trailers that go back with a failure. */
  static Metadata trailers(Failure failure) {
    Metadata trailers = new Metadata();
    trailers.put(OUTCOME, failure.outcome().name());
    return trailers;
  }

  /** On the follower: sends a request. Cancelling the future cancels the call. */
  static <Q, R> CompletableFuture<R> send(
      Channel leader,
      String leaderId,
      MethodDescriptor<Q, R> method,
      Q request,
      Metadata headers,
      CallOptions options) {
    ClientCall<Q, R> call = leader.newCall(method, options);
    CompletableFuture<R> result =
        new CompletableFuture<>() {
          @Override
          public boolean cancel(boolean mayInterruptIfRunning) {
            call.cancel("the follower no longer waits for this call", null);
            return super.cancel(mayInterruptIfRunning);
          }
        };
    call.start(
        new ClientCall.Listener<>() {
          private @Nullable R response;

          @Override
          public void onMessage(R message) {
            response = message;
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            if (status.isOk() && response != null) {
              result.complete(response);
            } else {
              result.completeExceptionally(failure(leaderId, status, trailers));
            }
          }
        },
        headers);
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return result;
  }

  private static Failure failure(String leaderId, Status status, Metadata trailers) {
    String stated = trailers.get(OUTCOME);
    for (Failure.Outcome outcome : Failure.Outcome.values()) {
      if (outcome.name().equals(stated)) {
        return new Failure(status.getCode(), outcome, String.valueOf(status.getDescription()));
      }
    }
    Throwable cause = status.getCause();
    if (cause != null
        && Throwables.getCausalChain(cause).stream().anyMatch(ConnectException.class::isInstance)) {
      return Failure.notTried("the leader, " + leaderId + ", cannot be reached");
    }
    if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      return new Failure(
          status.getCode(),
          Failure.Outcome.UNKNOWN,
          "the leader, " + leaderId + ", did not answer before the deadline");
    }
    return Failure.unknown(
        "the call to the leader, %s, broke off (%s: %s)"
            .formatted(leaderId, status.getCode(), status.getDescription()));
  }
}
