package io.belfry.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request to one node and its answer, with no retry. Loop only. */
final class Exchange<R> extends ClientCall.Listener<R> {
  private static final Metadata.Key<String> LEADER =
      Metadata.Key.of("belfry-leader", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> TIME =
      Metadata.Key.of("belfry-time", Metadata.ASCII_STRING_MARSHALLER);

  private final ClientCall<?, R> call;
  private final Consumer<Exchange<R>> onEnd;
  private @Nullable Metadata headers;
  private @Nullable R response;
  private Status status = Status.UNKNOWN;
  private boolean cancelled;

  private Exchange(ClientCall<?, R> call, Consumer<Exchange<R>> onEnd) {
    this.call = call;
    this.onEnd = onEnd;
  }

  /** Sends the request. {@code onEnd} runs in a later task, unless the exchange is cancelled. */
  static <Q, R> Exchange<R> start(
      ManagedChannel channel,
      MethodDescriptor<Q, R> method,
      Q request,
      long timeoutNanos,
      Consumer<Exchange<R>> onEnd) {
    ClientCall<Q, R> call =
        channel.newCall(method, CallOptions.DEFAULT.withDeadlineAfter(timeoutNanos, NANOSECONDS));
    Exchange<R> exchange = new Exchange<>(call, onEnd);
    call.start(exchange, new Metadata());
    call.request(1);
    call.sendMessage(request);
    call.halfClose();
    return exchange;
  }

  void cancel() {
    cancelled = true;
    call.cancel("the client gave up this attempt", null);
  }

  Status status() {
    return status;
  }

  /** Null if the exchange failed. */
  @Nullable R response() {
    return status.isOk() ? response : null;
  }

  /** The leader's address, if the node forwarded the request. */
  @Nullable String forwardedTo() {
    return headers == null ? null : headers.get(LEADER);
  }

  /** The time of the answer by the cluster's clock, or by ours if the node did not say. */
  long answerTimeMs() {
    String time = headers == null ? null : headers.get(TIME);
    try {
      return time == null ? System.currentTimeMillis() : Long.parseLong(time);
    } catch (NumberFormatException e) {
      return System.currentTimeMillis();
    }
  }

  String problem() {
    Throwable cause = status.getCause();
    if (cause != null && cause.getMessage() != null) {
      return cause.getMessage();
    }
    String description = status.getDescription();
    return description != null ? description : status.getCode().name();
  }

  @Override
  public void onHeaders(Metadata headers) {
    this.headers = headers;
  }

  @Override
  public void onMessage(R message) {
    response = message;
  }

  @Override
  public void onClose(Status status, Metadata trailers) {
    this.status = status;
    if (!cancelled) {
      onEnd.accept(this);
    }
  }
}
