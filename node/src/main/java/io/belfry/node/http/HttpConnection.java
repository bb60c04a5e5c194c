package io.belfry.node.http;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.belfry.node.api.ConnectionCap;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufUtil;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelHandlerContext;
import io.grpc.netty.shaded.io.netty.channel.SimpleChannelInboundHandler;
import io.grpc.netty.shaded.io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.FullHttpResponse;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpContent;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpObject;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpRequest;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpResponseStatus;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpUtil;
import io.grpc.netty.shaded.io.netty.handler.codec.http.HttpVersion;
import io.grpc.netty.shaded.io.netty.handler.codec.http.LastHttpContent;
import java.io.ByteArrayOutputStream;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection, which carries one request at a time. Whenever it is the client's turn, to send or
 * to read, a timer runs that closes the connection. Only the port's thread calls it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, which is heard.
final class HttpConnection extends SimpleChannelInboundHandler<HttpObject> {
  private static final Logger log = LoggerFactory.getLogger(HttpConnection.class);

  /** Room for the largest request in Base64. */
  static final int MAX_BODY_BYTES = 6 << 20;

  private static final int PATIENCE_SECONDS = 60;

  /** Closing with a body unread resets the connection, and may take the refusal with it. */
  private static final int LINGER_SECONDS = 2;

  private final Channel channel;
  private final Routes routes;
  private final Traffic traffic;
  private final ConnectionCap connections;
  private ByteArrayOutputStream body = new ByteArrayOutputStream();
  private @Nullable Route reading;
  private @Nullable CompletableFuture<FullHttpResponse> serving;
  private @Nullable Future<?> timer;
  private boolean busy;
  private boolean lastRequest;
  private boolean midRequest;

  HttpConnection(Channel channel, Routes routes, Traffic traffic, ConnectionCap connections) {
    this.channel = channel;
    this.routes = routes;
    this.traffic = traffic;
    this.connections = connections;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    closeIn(PATIENCE_SECONDS);
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
    midRequest = !(part instanceof LastHttpContent);
    if (reading == null && (busy || lastRequest)) {
      // The rest of a refused request, or a pipelined one, which the client will send again.
      lastRequest = true;
      if (!busy && !midRequest) {
        channel.close();
      }
      return;
    }
    try {
      if (part.decoderResult().isFailure()) {
        throw Status.INVALID_ARGUMENT
            .withDescription("the request is not well-formed HTTP/1.1")
            .asException();
      }
      if (part instanceof HttpRequest head) {
        begin(head);
      } else if (reading != null && part instanceof HttpContent content) {
        read(reading, content);
      }
    } catch (StatusException refusal) {
      lastRequest |= midRequest || part.decoderResult().isFailure();
      dropBody();
      traffic.countRefusal(refusal.getStatus());
      send(Response.error(refusal.getStatus()));
    }
  }

  private void begin(HttpRequest head) throws StatusException {
    Optional<Status> surplus = connections.refusal(channel.remoteAddress());
    // A node that failed its liveness probe in a flood would be killed for it.
    if (surplus.isPresent() && !head.uri().startsWith("/health/")) {
      throw surplus.get().asException();
    }
    requireRoom(HttpUtil.getContentLength(head, 0L));
    reading = routes.find(head);
    lastRequest = !HttpUtil.isKeepAlive(head) || !head.protocolVersion().isKeepAliveDefault();
    if (HttpUtil.is100ContinueExpected(head)) {
      channel.writeAndFlush(
          new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE));
    }
  }

  private void read(Route route, HttpContent content) throws StatusException {
    if (route instanceof ConnectRoute) {
      traffic.addArriving(content.content().readableBytes());
      body.writeBytes(ByteBufUtil.getBytes(content.content()));
      requireRoom(body.size());
    }
    if (!(content instanceof LastHttpContent)) {
      return;
    }
    if (route instanceof ConnectRoute && !traffic.mayCall()) {
      throw exhausted("HTTP clients have left too many responses unread; try again shortly");
    }
    byte[] whole = body.toByteArray();
    dropBody();
    stopTimer();
    CompletableFuture<FullHttpResponse> response = route.serve(whole);
    busy = true;
    serving = response;
    response.whenComplete(this::finished);
  }

  private void requireRoom(long bodyBytes) throws StatusException {
    if (bodyBytes > MAX_BODY_BYTES) {
      throw exhausted("the body is over 6 MiB");
    }
    if (!traffic.mayArrive(bodyBytes)) {
      throw exhausted("the node is at its limit of bytes of HTTP requests; try again shortly");
    }
  }

  private void finished(@Nullable FullHttpResponse response, @Nullable Throwable failure) {
    serving = null;
    if (response != null && traffic.maySend(response.content().readableBytes())) {
      send(response);
    } else if (response != null) {
      String why = "the reply was dropped, as clients have left too many unread";
      send(Response.error(Status.UNAVAILABLE.withDescription(why)));
    } else if (!(failure instanceof CancellationException)) {
      log.error("An HTTP request failed unexpectedly", failure);
      send(Response.error(Status.INTERNAL.withDescription("internal error; see the node's log")));
    }
  }

  private void send(FullHttpResponse response) {
    int bytes = response.content().readableBytes();
    if (lastRequest) {
      response.headers().set("Connection", "close");
    }
    busy = true;
    traffic.addUnsent(bytes);
    closeIn(PATIENCE_SECONDS);
    channel
        .writeAndFlush(response)
        .addListener(
            written -> {
              busy = false;
              traffic.addUnsent(-bytes);
              closeIn(!lastRequest ? PATIENCE_SECONDS : midRequest ? LINGER_SECONDS : 0);
            });
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    stopTimer();
    dropBody();
    if (serving != null) {
      serving.cancel(false);
    }
  }

  /**
   * Resets and failed handshakes are the client's affair, and anyone could fill the log with them.
   */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    log.debug("An HTTP connection from {} failed: {}", channel.remoteAddress(), cause.getClass());
    channel.close();
  }

  private void dropBody() {
    traffic.addArriving(-body.size());
    body = new ByteArrayOutputStream();
    reading = null;
  }

  private void closeIn(int seconds) {
    stopTimer();
    if (channel.isActive()) {
      timer = channel.eventLoop().schedule(() -> channel.close(), seconds, SECONDS);
    }
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel(false);
      timer = null;
    }
  }

  private static StatusException exhausted(String why) {
    return Status.RESOURCE_EXHAUSTED.withDescription(why).asException();
  }
}
