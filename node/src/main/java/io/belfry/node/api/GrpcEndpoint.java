package io.belfry.node.api;

import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import com.google.protobuf.Message;
import io.belfry.node.clock.TimeSource;
import io.belfry.node.model.EncodedDeliveries;
import io.belfry.node.security.Tokens;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves one operation over gRPC, to clients or to followers. It never blocks. */
final class GrpcEndpoint<Q extends Message, R extends Message>
    implements ServerCallHandler<byte[], R> {
  private static final Metadata.Key<String> LEADER =
      Metadata.Key.of("belfry-leader", Metadata.ASCII_STRING_MARSHALLER);

  /** Lets a consumer tell how long its leases have left, whatever its own clock says. */
  private static final Metadata.Key<String> TIME =
      Metadata.Key.of("belfry-time", Metadata.ASCII_STRING_MARSHALLER);

  private final Operation<Q, R> operation;
  private final boolean forPeers;
  private final Gateway gateway;
  private final Admission admission;
  private final Tokens tokens;
  private final TimeSource time;
  private final MetricRegistry metrics;
  private final RequestParser<Q> parser;
  private final String metricPrefix;
  private final Timer timer;

  GrpcEndpoint(
      Operation<Q, R> operation,
      boolean forPeers,
      Gateway gateway,
      Admission admission,
      Tokens tokens,
      TimeSource time,
      MetricRegistry metrics) {
    this.operation = operation;
    this.forPeers = forPeers;
    this.gateway = gateway;
    this.admission = admission;
    this.tokens = tokens;
    this.time = time;
    this.metrics = metrics;
    this.parser = new RequestParser<>(operation.method());
    this.metricPrefix =
        (forPeers ? "api.peer-calls." : "api.calls.") + operation.method().getBareMethodName();
    this.timer = metrics.timer(metricPrefix);
  }

  ServerMethodDefinition<byte[], R> definition() {
    MethodDescriptor<Q, R> method = operation.method();
    return ServerMethodDefinition.create(
        method.toBuilder(RequestParser.BYTES, method.getResponseMarshaller())
            .setSchemaDescriptor(method.getSchemaDescriptor())
            .build(),
        this);
  }

  @Override
  public ServerCall.Listener<byte[]> startCall(ServerCall<byte[], R> call, Metadata headers) {
    Access access;
    try {
      access = Access.to(operation.method().getFullMethodName(), headers, tokens);
    } catch (Failure refusal) {
      timer.update(0, TimeUnit.NANOSECONDS);
      refuse(call, refusal);
      return new ServerCall.Listener<>() {};
    }
    Exchange exchange = new Exchange(call, access);
    if (exchange.arrival != null) {
      exchange.arrival.watch(failure -> exchange.fail(failure, null));
    }
    // Asking for two messages is how to learn that a client sent more than one.
    call.request(2);
    return exchange;
  }

  private void refuse(ServerCall<byte[], R> call, Failure failure) {
    metrics.counter(metricPrefix + ".failed." + failure.code()).inc();
    call.close(failure.status(), forPeers ? Forwarding.trailers(failure) : new Metadata());
  }

  /** One call. The transport collects the request, and all that follows happens on the lane. */
  private final class Exchange extends ServerCall.Listener<byte[]> implements Caller<R> {
    private final ServerCall<byte[], R> call;
    private final Access access;
    private final Lane lane = gateway.lane();
    private final long startNanos = System.nanoTime();
    private final @Nullable Deadline deadline = Context.current().getDeadline();
    private final @Nullable Arrival arrival = Arrival.current();
    private byte @Nullable [] request;
    private int requests;
    private @Nullable Runnable hangUp;
    private int unsentBytes;
    private boolean closed;

    Exchange(ServerCall<byte[], R> call, Access access) {
      this.call = call;
      this.access = access;
    }

    @Override
    public void onMessage(byte[] message) {
      request = message;
      if (++requests > 1) {
        onHalfClose();
      }
    }

    @Override
    public void onHalfClose() {
      byte[] bytes = requests == 1 ? request : null;
      request = null;
      if (lane.isCurrent()) {
        // Whatever the node does for this call must not inherit the client's cancellation.
        Context.ROOT.run(() -> submit(bytes));
      } else if (!lane.offer(() -> submit(bytes))) {
        fail(gateway.stopped(), null);
      }
    }

    @Override
    public void onCancel() {
      onComplete();
    }

    @Override
    public void onComplete() {
      if (lane.isCurrent()) {
        release();
      } else {
        lane.execute(this::release);
      }
    }

    private void submit(byte @Nullable [] bytes) {
      endArrival();
      if (closed) {
        return;
      }
      try {
        if (bytes == null) {
          throw Failure.invalid("a call takes exactly one request");
        }
        hangUp =
            gateway.submit(
                lane, operation, parser.heapBytes(bytes), () -> parser.parse(bytes), this);
      } catch (RuntimeException e) {
        fail(Failure.of(e), null);
      }
    }

    private void release() {
      closed = true;
      endArrival();
      admission.addUnsent(-unsentBytes);
      unsentBytes = 0;
      if (hangUp != null) {
        hangUp.run();
      }
    }

    private void endArrival() {
      if (arrival != null) {
        arrival.end();
      }
    }

    @Override
    public Access access() {
      return access;
    }

    @Override
    public @Nullable Deadline deadline() {
      return deadline;
    }

    @Override
    public boolean isPeer() {
      return forPeers;
    }

    @Override
    public boolean answer(R response, @Nullable String leaderAddress) {
      if (!admission.maySend(response.getSerializedSize())) {
        fail(Failure.unknown("the reply was dropped, as clients have left too many unread"), null);
      }
      if (!close()) {
        return false;
      }
      unsentBytes = response.getSerializedSize();
      admission.addUnsent(unsentBytes);
      Metadata headers = headers(leaderAddress);
      if (response instanceof EncodedDeliveries) {
        headers.put(TIME, Long.toString(time.wallMs()));
      }
      call.sendHeaders(headers);
      call.sendMessage(response);
      call.close(Status.OK, new Metadata());
      return true;
    }

    @Override
    public void fail(Failure failure, @Nullable String leaderAddress) {
      if (close()) {
        if (leaderAddress != null) {
          call.sendHeaders(headers(leaderAddress));
        }
        refuse(call, failure);
      }
    }

    /** Says whether the call was still open, and times it if so. */
    private boolean close() {
      if (closed) {
        return false;
      }
      closed = true;
      // A reply may wait long for a slow reader, and must not keep its request in memory.
      hangUp = null;
      timer.update(System.nanoTime() - startNanos, TimeUnit.NANOSECONDS);
      return true;
    }
  }

  private static Metadata headers(@Nullable String leaderAddress) {
    Metadata headers = new Metadata();
    if (leaderAddress != null) {
      headers.put(LEADER, leaderAddress);
    }
    return headers;
  }
}
