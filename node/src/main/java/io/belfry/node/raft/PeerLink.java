package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.belfry.node.raft.PeerProto.Frame;
import io.belfry.node.raft.PeerProto.Greeting;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A connection and a stream that carry this node's requests to one member. No call blocks: while
 * the link is down, requests fail at once, and {@link #tick} keeps trying to bring it up.
 *
 * <p>One thread calls {@link #tick}, and any may send. Futures may complete on a network thread.
 */
final class PeerLink {
  static final long KEEP_ALIVE_SECONDS = 10;

  private static final String CLOSED = "closed";
  private static final int MAX_UNANSWERED = 1_024;
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(200);

  /** A link is taken for dead after this much silence, which is sooner than keep-alive allows. */
  private static final long SILENCE_NANOS = SECONDS.toNanos(3);

  /** A JVM that has just started on a busy machine needs longer for its first answer. */
  private static final long CONNECT_NANOS = SECONDS.toNanos(6);

  /** While a link is down, the member's host name is looked up again this often. */
  private static final long RESOLVE_NANOS = SECONDS.toNanos(2);

  private static final long PING_NANOS = SECONDS.toNanos(1);

  /** A large request gets the time that it would need at about 250 kB/s. */
  private static final long SILENCE_NANOS_PER_BYTE = 4_000;

  private final Member member;
  private final ManagedChannel channel;
  private final Listener listener;
  private final AtomicLong lastId = new AtomicLong();
  private volatile @Nullable Stream stream;
  private volatile String trouble = "not connected yet";
  private long retriedNanos = System.nanoTime();
  private long resolvedNanos = retriedNanos;

  private record Request(CompletableFuture<Message> answer, int bytes, long deadlineNanos) {}

  /** Hears of changes, perhaps on a network thread. */
  interface Listener {
    default void up() {}

    void down(String trouble);
  }

  PeerLink(Member member, PeerIdentity identity, PeerSecurity security, Listener listener) {
    this.member = member;
    this.listener = listener;
    this.channel = openChannel(member, identity, security);
  }

  static ManagedChannel openChannel(Member member, PeerIdentity identity, PeerSecurity security) {
    return NettyChannelBuilder.forTarget("dns:///" + member.peerAddress(), security.outgoing())
        .proxyDetector(address -> null)
        .disableRetry()
        .disableServiceConfigLookUp()
        .keepAliveTime(KEEP_ALIVE_SECONDS, SECONDS)
        .keepAliveTimeout(KEEP_ALIVE_SECONDS, SECONDS)
        .maxInboundMessageSize(Frames.MAX_BYTES)
        .intercept(identity.addressedTo(member.id()))
        .build();
  }

  Channel channel() {
    return channel;
  }

  boolean isUp() {
    Stream current = stream;
    return current != null && current.up;
  }

  /** Why the link was last down. */
  String trouble() {
    return member.id() + " at " + member.peerAddress() + ": " + trouble;
  }

  /** The same, without the member's name. */
  String cause() {
    return trouble;
  }

  CompletableFuture<Message> send(Message request, long timeoutMs) {
    Stream current = stream;
    if (current == null || !current.up) {
      return CompletableFuture.failedFuture(new IOException(trouble()));
    }
    return current.send(request, timeoutMs);
  }

  /** Connects, times requests out, and replaces a connection that has gone silent. */
  void tick() {
    long nowNanos = System.nanoTime();
    Stream current = stream;
    if (current != null && !current.ended) {
      current.expire(nowNanos);
      current.pingIfQuiet(nowNanos);
      if (current.isSilent(nowNanos)) {
        boolean refused = !current.up && channel.getState(false) != ConnectivityState.READY;
        current.end(refused ? "cannot connect" : "it does not answer");
        reconnect(nowNanos);
      }
    }
    if (isUp()) {
      resolvedNanos = nowNanos;
    } else if (nowNanos - resolvedNanos > RESOLVE_NANOS && isTurnedAway(current)) {
      reconnect(nowNanos);
    }
    if (!isUp() && (current == null || nowNanos - retriedNanos >= RETRY_NANOS)) {
      retriedNanos = nowNanos;
      // Left alone, gRPC would wait up to two minutes between attempts.
      channel.resetConnectBackoff();
      if (current == null || current.ended) {
        Stream fresh = new Stream();
        stream = fresh;
        fresh.open();
      }
    }
  }

  /** Whether nothing listens at the address, or something that ends each stream. */
  private boolean isTurnedAway(@Nullable Stream current) {
    return (current != null && current.ended)
        || channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE;
  }

  /** Drops the connection, and with it the resolver, which keeps an address for 30 s. */
  private void reconnect(long nowNanos) {
    resolvedNanos = nowNanos;
    channel.enterIdle();
  }

  void close() {
    Stream current = stream;
    if (current != null) {
      current.end(CLOSED);
    }
    channel.shutdownNow();
    try {
      channel.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class Stream extends ClientCall.Listener<Frame> {
    private final ClientCall<Frame, Frame> call =
        channel.newCall(
            PeerGrpc.getExchangeMethod(),
            CallOptions.DEFAULT.withWaitForReady().withExecutor(Runnable::run));
    private final Map<Long, Request> unanswered = new LinkedHashMap<>();
    private volatile long heardNanos = System.nanoTime();
    private long pingedNanos = heardNanos;
    private volatile boolean up;
    private volatile boolean ended;

    /** The link is up once the member has answered anything. */
    synchronized void open() {
      call.start(this, new Metadata());
      call.request(Integer.MAX_VALUE);
      ping();
    }

    synchronized void pingIfQuiet(long nowNanos) {
      if (up && nowNanos - heardNanos > PING_NANOS && nowNanos - pingedNanos > PING_NANOS) {
        pingedNanos = nowNanos;
        ping();
      }
    }

    private void ping() {
      call.sendMessage(Frames.pack(lastId.incrementAndGet(), Greeting.getDefaultInstance()));
    }

    CompletableFuture<Message> send(Message message, long timeoutMs) {
      Frame frame = Frames.pack(lastId.incrementAndGet(), message);
      CompletableFuture<Message> answer = new CompletableFuture<>();
      long deadlineNanos = System.nanoTime() + MILLISECONDS.toNanos(timeoutMs);
      synchronized (this) {
        if (ended || unanswered.size() >= MAX_UNANSWERED) {
          return CompletableFuture.failedFuture(new IOException(member.id() + " is not answering"));
        }
        unanswered.put(frame.getId(), new Request(answer, frame.getBody().size(), deadlineNanos));
        call.sendMessage(frame);
      }
      return answer;
    }

    @Override
    public void onMessage(Frame frame) {
      heardNanos = System.nanoTime();
      Request request;
      boolean first;
      synchronized (this) {
        request = unanswered.remove(frame.getId());
        first = !up && !ended;
        up = !ended;
      }
      if (first) {
        listener.up();
      }
      if (request != null) {
        try {
          request.answer().complete(Frames.answer(frame));
        } catch (InvalidProtocolBufferException e) {
          request.answer().completeExceptionally(e);
        }
      }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      end(status.getDescription() == null ? status.getCode().name() : status.getDescription());
    }

    synchronized boolean isSilent(long nowNanos) {
      if (nowNanos - heardNanos <= SILENCE_NANOS) {
        return false;
      }
      long largest = unanswered.values().stream().mapToInt(Request::bytes).max().orElse(0);
      long limitNanos = up ? SILENCE_NANOS + largest * SILENCE_NANOS_PER_BYTE : CONNECT_NANOS;
      return nowNanos - heardNanos > limitNanos;
    }

    void expire(long nowNanos) {
      List<Request> expired = new ArrayList<>();
      synchronized (this) {
        for (var requests = unanswered.values().iterator(); requests.hasNext(); ) {
          Request request = requests.next();
          if (nowNanos - request.deadlineNanos() > 0) {
            expired.add(request);
            requests.remove();
          }
        }
      }
      expired.forEach(it -> it.answer().completeExceptionally(new TimeoutException("no answer")));
    }

    void end(String why) {
      List<Request> lost;
      synchronized (this) {
        if (ended) {
          return;
        }
        ended = true;
        up = false;
        lost = List.copyOf(unanswered.values());
        unanswered.clear();
        call.cancel(why, null);
      }
      trouble = why;
      if (!why.equals(CLOSED)) {
        listener.down(trouble());
      }
      lost.forEach(it -> it.answer().completeExceptionally(new IOException(trouble())));
    }
  }
}
