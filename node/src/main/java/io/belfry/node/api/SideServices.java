package io.belfry.node.api;

import io.belfry.node.security.Tokens;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.health.v1.HealthGrpc;
import java.util.concurrent.Semaphore;

/**
 * Guards the services that do not go through the {@link Gateway}: health, reflection and backups.
 * Only health needs no token, since load balancers and container probes have none.
 */
final class SideServices implements ServerInterceptor {
  private final Tokens tokens;
  private final int maxCalls;
  private final Semaphore room;

  SideServices(Tokens tokens, int maxCalls) {
    this.tokens = tokens;
    this.maxCalls = maxCalls;
    this.room = new Semaphore(maxCalls);
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    try {
      if (!HealthGrpc.SERVICE_NAME.equals(call.getMethodDescriptor().getServiceName())) {
        var unused = Access.to(call.getMethodDescriptor().getFullMethodName(), headers, tokens);
      }
      if (!room.tryAcquire()) {
        throw Failure.exhausted("the node is at its limit of " + maxCalls + " such calls");
      }
    } catch (Failure e) {
      call.close(e.status(), new Metadata());
      return new ServerCall.Listener<>() {};
    }
    Arrival arrival = Arrival.current();
    if (arrival != null) {
      arrival.watch(failure -> call.close(failure.status(), new Metadata()));
    }
    return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
      @Override
      public void onMessage(Q message) {
        endArrival();
        super.onMessage(message);
      }

      @Override
      public void onComplete() {
        leave();
        super.onComplete();
      }

      @Override
      public void onCancel() {
        leave();
        super.onCancel();
      }

      private void leave() {
        endArrival();
        room.release();
      }

      private void endArrival() {
        if (arrival != null) {
          arrival.end();
        }
      }
    };
  }
}
