package io.belfry.node.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.node.model.Limits;
import io.grpc.BindableService;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;

/** Sets up the gRPC server that clients talk to. */
final class ClientPort {
  private ClientPort() {}

  static Server start(
      InetSocketAddress address,
      EventLoopGroup loops,
      List<ServerServiceDefinition> services,
      BindableService health,
      Admission admission)
      throws IOException {
    return NettyServerBuilder.forAddress(address)
        .channelType(NioServerSocketChannel.class)
        .bossEventLoopGroup(loops)
        .workerEventLoopGroup(loops)
        .directExecutor()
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
        .addServices(services)
        .addService(health)
        .addService(ProtoReflectionServiceV1.newInstance())
        .addService(olderReflection())
        .build()
        .start();
  }

  @SuppressWarnings("deprecation") // Many tools in use speak only v1alpha.
  private static BindableService olderReflection() {
    return io.grpc.protobuf.services.ProtoReflectionService.newInstance();
  }
}
