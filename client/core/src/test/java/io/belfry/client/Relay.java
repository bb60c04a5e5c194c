package io.belfry.client;

import io.belfry.v1.AdminGrpc;
import io.belfry.v1.SchedulerGrpc;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Stands between a client and a real node, to watch the requests and to lose or delay answers. */
final class Relay implements AutoCloseable {
  /** What happens to a request. {@code node} passes it on and returns the answer. */
  interface Rule<Q, R> {
    R apply(Q request, Supplier<R> node) throws InterruptedException;
  }

  private final ManagedChannel node;
  private final Server server;
  private final Map<String, Rule<?, ?>> rules = new ConcurrentHashMap<>();
  private final ConcurrentLinkedQueue<Object> requests = new ConcurrentLinkedQueue<>();

  Relay(String nodeAddress) throws IOException {
    node = NettyChannelBuilder.forTarget(nodeAddress).usePlaintext().build();
    // With no members to learn of, the client has no way round the relay.
    on(
        AdminGrpc.getGetClusterMethod(),
        (request, real) -> real.get().toBuilder().clearMembers().build());
    server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .addService(relayed(SchedulerGrpc.getServiceDescriptor()))
            .addService(relayed(AdminGrpc.getServiceDescriptor()))
            .build()
            .start();
  }

  String address() {
    return "localhost:" + server.getPort();
  }

  <Q, R> void on(MethodDescriptor<Q, R> method, Rule<Q, R> rule) {
    rules.put(method.getFullMethodName(), rule);
  }

  /** Lets the first such call take effect, but fails it as if the node had died. */
  <Q, R> void loseFirstAnswer(MethodDescriptor<Q, R> method) {
    AtomicBoolean lost = new AtomicBoolean();
    on(
        method,
        (request, real) -> {
          R answer = real.get();
          if (!lost.getAndSet(true)) {
            throw Status.UNAVAILABLE.asRuntimeException();
          }
          return answer;
        });
  }

  /** Holds such calls back until the latch opens. */
  <Q, R> void hold(MethodDescriptor<Q, R> method, CountDownLatch latch) {
    on(
        method,
        (request, real) -> {
          latch.await();
          return real.get();
        });
  }

  <Q> List<Q> seen(Class<Q> type) {
    return requests.stream().filter(type::isInstance).map(type::cast).toList();
  }

  private ServerServiceDefinition relayed(ServiceDescriptor service) {
    ServerServiceDefinition.Builder definition = ServerServiceDefinition.builder(service);
    service.getMethods().forEach(method -> add(definition, method));
    return definition.build();
  }

  @SuppressWarnings("unchecked") // A rule is stored under the method that gave it its types.
  private <Q, R> void add(
      ServerServiceDefinition.Builder definition, MethodDescriptor<Q, R> method) {
    definition.addMethod(
        method,
        ServerCalls.asyncUnaryCall(
            (request, answer) -> {
              requests.add(request);
              Supplier<R> real =
                  () -> ClientCalls.blockingUnaryCall(node, method, CallOptions.DEFAULT, request);
              Rule<Q, R> rule = (Rule<Q, R>) rules.get(method.getFullMethodName());
              try {
                answer.onNext(rule == null ? real.get() : rule.apply(request, real));
                answer.onCompleted();
              } catch (StatusRuntimeException | InterruptedException e) {
                answer.onError(e);
              }
            }));
  }

  @Override
  public void close() {
    server.shutdownNow();
    node.shutdownNow();
  }
}
