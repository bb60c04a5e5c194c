package io.belfry.node.api;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import io.grpc.Status;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.ChannelInboundHandlerAdapter;
import io.grpc.netty.shaded.io.netty.channel.ServerChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.SocketAddress;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the connections to one port. A few beyond the limit are let in for a moment, so that their
 * calls can be told why they are refused. Any more are closed at once. Any thread may call it.
 */
public final class ConnectionCap {
  private static final int MAX_SURPLUS = 256;
  private static final int SURPLUS_SECONDS = 3;

  private final int limit;
  private final AtomicInteger open = new AtomicInteger();
  private final Set<SocketAddress> surplus = ConcurrentHashMap.newKeySet();
  private final Counter refused;

  public ConnectionCap(String port, int limit, MetricRegistry metrics) {
    this.limit = limit;
    this.refused = metrics.counter("connections.refused." + port);
    metrics.registerGauge("connections.open." + port, open::get);
  }

  /** Makes the listening socket. */
  public ServerChannel newListener() {
    ServerChannel listener = new NioServerSocketChannel();
    listener.pipeline().addFirst(new Doorman());
    return listener;
  }

  /** What the calls from this address are to be told, if their connection is one too many. */
  public Optional<Status> refusal(@Nullable SocketAddress remote) {
    return remote == null || !surplus.contains(remote)
        ? Optional.empty()
        : Optional.of(
            Status.RESOURCE_EXHAUSTED.withDescription(
                "the node is at its limit of " + limit + " connections; try again shortly"));
  }

  /** Sees each accepted connection before the server does. */
  private final class Doorman extends ChannelInboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing follows from a failure to close.
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      Channel connection = (Channel) accepted;
      SocketAddress remote = connection.remoteAddress();
      if (open.get() < limit) {
        open.incrementAndGet();
        connection.closeFuture().addListener(closed -> open.decrementAndGet());
      } else {
        refused.inc();
        if (remote == null || surplus.size() >= MAX_SURPLUS || !surplus.add(remote)) {
          connection.unsafe().closeForcibly();
          return;
        }
        connection.closeFuture().addListener(closed -> surplus.remove(remote));
        // From the head of the pipeline, as gRPC's handler would wait for open calls to end.
        context.executor().schedule(() -> closeNow(connection), SURPLUS_SECONDS, SECONDS);
      }
      context.fireChannelRead(connection);
    }
  }

  private static void closeNow(Channel connection) {
    ChannelHandlerContext first = connection.pipeline().firstContext();
    if (first != null) {
      var unused = first.close();
    }
  }
}
