package io.belfry.node.api;

import com.codahale.metrics.MetricRegistry;
import com.google.protobuf.MessageLite;
import io.belfry.node.security.Tokens;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.health.v1.HealthGrpc;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Guards the services that do not go through the {@link Gateway}: health, reflection and backups.
 * Only health needs no token, since load balancers and container probes have none.
 */
final class SideServices implements ServerInterceptor {
  /** None of them needs more, and a watch on health keeps its request for as long as it lasts. */
  private static final int MAX_REQUEST_BYTES = 1 << 10;

  private final Tokens tokens;
  private final int maxCalls;
  private final MetricRegistry metrics;

  /** Each method has its own, so that strangers who watch health cannot keep a backup out. */
  private final Map<String, Semaphore> rooms = new ConcurrentHashMap<>();

  SideServices(Tokens tokens, int maxCalls, MetricRegistry metrics) {
    this.tokens = tokens;
    this.maxCalls = maxCalls;
    this.metrics = metrics;
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    MethodDescriptor<Q, R> method = call.getMethodDescriptor();
    Semaphore room =
        rooms.computeIfAbsent(method.getFullMethodName(), name -> new Semaphore(maxCalls));
    try {
      if (!HealthGrpc.SERVICE_NAME.equals(method.getServiceName())) {
        var unused = Access.to(method.getFullMethodName(), headers, tokens);
      }
      if (!room.tryAcquire()) {
        throw Failure.exhausted("the node is at its limit of " + maxCalls + " such calls");
      }
    } catch (Failure e) {
      refuse(call, e);
      return new ServerCall.Listener<>() {};
    }
    Guarded<Q> listener = new Guarded<>(call, next.startCall(call, headers), room);
    if (listener.arrival != null) {
      listener.arrival.watch(listener::refuseOnce);
    }
    return listener;
  }

  private void refuse(ServerCall<?, ?> call, Failure failure) {
    String method = call.getMethodDescriptor().getBareMethodName();
    metrics.counter("api.calls." + method + ".failed." + failure.code()).inc();
    call.close(failure.status(), new Metadata());
  }

  /** Only the connection's event loop calls it. */
  private final class Guarded<Q> extends SimpleForwardingServerCallListener<Q> {
    private final @Nullable Arrival arrival = Arrival.current();
    private final ServerCall<Q, ?> call;
    private final Semaphore room;
    private boolean refused;

    Guarded(ServerCall<Q, ?> call, ServerCall.Listener<Q> service, Semaphore room) {
      super(service);
      this.call = call;
      this.room = room;
    }

    @Override
    public void onMessage(Q message) {
      if (((MessageLite) message).getSerializedSize() > MAX_REQUEST_BYTES) {
        refuseOnce(Failure.invalid("the request is over " + MAX_REQUEST_BYTES + " bytes"));
      }
      if (!refused) {
        super.onMessage(message);
      }
    }

    @Override
    public void onHalfClose() {
      endArrival();
      if (!refused) {
        super.onHalfClose();
      }
    }

    @Override
    public void onComplete() {
      endArrival();
      room.release();
      super.onComplete();
    }

    @Override
    public void onCancel() {
      endArrival();
      room.release();
      super.onCancel();
    }

    private void refuseOnce(Failure failure) {
      if (!refused) {
        refused = true;
        refuse(call, failure);
      }
    }

    private void endArrival() {
      if (arrival != null) {
        arrival.end();
      }
    }
  }
}
