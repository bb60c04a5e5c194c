package io.belfry.node.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.node.model.Limits;
import io.grpc.BindableService;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;

/** Sets up the gRPC server that clients talk to. */
final class ClientPort {
  private ClientPort() {}

  static Server start(
      InetSocketAddress address,
      ServerCredentials credentials,
      EventLoopGroup loops,
      List<ServerServiceDefinition> services,
      Admission admission,
      ConnectionCap connections)
      throws IOException {
    return NettyServerBuilder.forAddress(address, credentials)
        .channelFactory(connections::newListener)
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops)
        .directExecutor()
        .handshakeTimeout(20, SECONDS)
        .maxInboundMessageSize(Limits.MAX_MESSAGE_BYTES)
        // Clients ping to notice a frozen node, and the node pings to drop a vanished client's
        // polls.
        .permitKeepAliveTime(0, MILLISECONDS)
        .permitKeepAliveWithoutCalls(true)
        .keepAliveTime(20, SECONDS)
        .keepAliveTimeout(20, SECONDS)
        .addStreamTracerFactory(
            new ServerStreamTracer.Factory() {
              @Override
              public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
                return new Arrival(admission);
              }
            })
        .intercept(new SurplusRefusal(connections))
        .addServices(services)
        .build()
        .start();
  }

  @SuppressWarnings("deprecation") // Many tools in use speak only v1alpha.
  static List<BindableService> reflection() {
    return List.of(
        ProtoReflectionServiceV1.newInstance(),
        io.grpc.protobuf.services.ProtoReflectionService.newInstance());
  }

  private record SurplusRefusal(ConnectionCap connections) implements ServerInterceptor {
    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
        ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
      Optional<Status> refusal =
          connections.refusal(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
      if (refusal.isEmpty()) {
        return next.startCall(call, headers);
      }
      call.close(refusal.get(), new Metadata());
      return new ServerCall.Listener<>() {};
    }
  }
}
