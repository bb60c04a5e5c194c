package io.belfry.node.http;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.node.api.Api;
import io.belfry.node.api.ConnectionCap;
import io.belfry.node.api.LocalCalls;
import io.belfry.node.metrics.NodeMetrics;
import io.belfry.node.net.EventLoops;
import io.belfry.node.security.Tls;
import io.grpc.netty.shaded.io.netty.bootstrap.ServerBootstrap;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelFactory;
import io.grpc.netty.shaded.io.netty.channel.ChannelFuture;
import io.grpc.netty.shaded.io.netty.channel.ChannelInitializer;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.ServerChannel;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpServerCodec;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;

/**
 * The HTTP server. It has one thread of its own, so that JSON and scrapes cannot hold up gRPC's
 * clients. It uses the Netty inside gRPC, so an embedded node brings no second one.
 */
public final class HttpPort implements AutoCloseable {
  /**
   * How the port is set up.
   *
   * @param hostNames the names by which it may be called, besides localhost and IP addresses
   * @param maxQueues how many queues get series of their own in the metrics
   */
  public record Options(
      Optional<Tls> tls, List<String> hostNames, int maxQueues, Api.Budget budget) {}

  /** What the port says of its node. Neither supplier may block. */
  public record Node(
      String id, Supplier<Optional<String>> leaderId, Supplier<Optional<String>> problem) {
    boolean leads() {
      return leaderId.get().filter(id::equals).isPresent();
    }
  }

  private final EventLoopGroup thread = EventLoops.create("belfry-http", 1);
  private final LocalCalls api;
  private final ServerBootstrap server;

  public HttpPort(Options options, Node node, LocalCalls api, NodeMetrics metrics) {
    this.api = api;
    Calls calls = new Calls(api.channel(), thread);
    MetricsPage page = new MetricsPage(calls, metrics, node, options.maxQueues());
    Routes routes = new Routes(new SiteGuard(options.hostNames()), api, calls, page, node);
    Traffic traffic =
        new Traffic(
            Math.max(options.budget().maxBytesInFlight() / 2, HttpConnection.MAX_BODY_BYTES),
            metrics);
    ConnectionCap connections =
        new ConnectionCap("http", options.budget().maxConnections(), metrics);
    ChannelFactory<ServerChannel> listener = connections::newListener;
    server =
        new ServerBootstrap()
            .group(thread)
            .channelFactory(listener)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    options.tls().ifPresent(tls -> channel.pipeline().addLast(encryption(tls)));
                    channel
                        .pipeline()
                        .addLast(
                            new HttpServerCodec(),
                            new HttpConnection(channel, routes, traffic, connections));
                  }
                });
  }

  public void listen(InetSocketAddress address) throws IOException {
    ChannelFuture bound = server.bind(address).awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw new IOException(bound.cause());
    }
  }

  /** Close the API first, so that the calls under way get their answers. */
  @Override
  public void close() {
    api.close();
    thread.shutdownGracefully(0, 2, SECONDS).awaitUninterruptibly(5, SECONDS);
  }

  private static SslHandler encryption(Tls tls) {
    SSLEngine engine = tls.context().createSSLEngine();
    engine.setUseClientMode(false);
    return new SslHandler(engine);
  }
}
