package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import com.google.protobuf.Message;
import io.belfry.node.net.EventLoops;
import io.belfry.node.raft.PeerProto.Frame;
import io.belfry.node.raft.PeerProto.Greeting;
import io.belfry.node.raft.PeerProto.ReadSnapshotRequest;
import io.belfry.node.raft.PeerProto.Report;
import io.belfry.node.raft.PeerProto.SnapshotChunk;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The peer port: the other members' streams, snapshot downloads, and forwarded calls. */
final class PeerServer {
  /**
   * Gets each stream's requests one at a time, in order, and those with entries on a network
   * thread. Any thread may answer, once.
   */
  interface Handler {
    void handle(Message request, Consumer<Message> answer);
  }

  private final ExecutorService threads =
      Executors.newCachedThreadPool(Threads.named("belfry-peer"));

  /** Its own, since an {@link Exchange} may block one for as long as this node's disk stalls. */
  private final EventLoopGroup loops = EventLoops.forThisMachine("belfry-peer-net");

  private final Server server;

  PeerServer(
      RaftSettings settings,
      PeerIdentity identity,
      Handler handler,
      SnapshotUpload snapshots,
      List<ServerServiceDefinition> otherServices)
      throws StartException {
    InetSocketAddress address = settings.peerBind();
    server =
        NettyServerBuilder.forAddress(address, settings.security().incoming())
            .channelType(NioServerSocketChannel.class)
            .bossEventLoopGroup(loops)
            .workerEventLoopGroup(loops)
            .maxInboundMessageSize(Frames.MAX_BYTES)
            .keepAliveTime(PeerLink.KEEP_ALIVE_SECONDS, SECONDS)
            .keepAliveTimeout(PeerLink.KEEP_ALIVE_SECONDS, SECONDS)
            .handshakeTimeout(10, SECONDS)
            .permitKeepAliveTime(1, SECONDS)
            .permitKeepAliveWithoutCalls(true)
            .executor(threads)
            .callExecutor(new DirectExchanges())
            .intercept(identity)
            .addService(new Service(handler, threads, snapshots))
            .addServices(otherServices)
            .build();
    try {
      server.start();
    } catch (IOException e) {
      server.shutdownNow();
      releaseThreads();
      throw new StartException(
          "cannot listen for peers on "
              + address.getHostString()
              + ":"
              + address.getPort()
              + ": "
              + Throwables.getRootCause(e).getMessage());
    }
  }

  void close() {
    server.shutdownNow();
    try {
      server.awaitTermination(5, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Lets go of its threads, once it is closed and nothing can answer a request any more. */
  void releaseThreads() {
    loops.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
    threads.shutdown();
  }

  /** An {@link Exchange} chooses a thread for each request itself. */
  private static final class DirectExchanges implements ServerCallExecutorSupplier {
    @Override
    public <Q, R> @Nullable Executor getExecutor(ServerCall<Q, R> call, Metadata headers) {
      String method = call.getMethodDescriptor().getFullMethodName();
      return method.equals(PeerGrpc.getExchangeMethod().getFullMethodName()) ? Runnable::run : null;
    }
  }

  private static final class Service extends PeerGrpc.PeerImplBase {
    private final Handler handler;
    private final Executor threads;
    private final SnapshotUpload snapshots;

    Service(Handler handler, Executor threads, SnapshotUpload snapshots) {
      this.handler = handler;
      this.threads = threads;
      this.snapshots = snapshots;
    }

    @Override
    public StreamObserver<Frame> exchange(StreamObserver<Frame> answers) {
      return new Exchange(handler, threads, (ServerCallStreamObserver<Frame>) answers);
    }

    @Override
    public void greet(Greeting greeting, StreamObserver<Report> answer) {
      handler.handle(
          greeting,
          message -> {
            if (message instanceof Report report) {
              answer.onNext(report);
              answer.onCompleted();
            } else {
              answer.onError(Status.UNAVAILABLE.withDescription("it has failed").asException());
            }
          });
    }

    @Override
    public void readSnapshot(ReadSnapshotRequest request, StreamObserver<SnapshotChunk> answer) {
      try {
        answer.onNext(SnapshotChunk.newBuilder().setData(snapshots.read(request)).build());
        answer.onCompleted();
      } catch (StatusException e) {
        answer.onError(e);
      }
    }
  }
}
