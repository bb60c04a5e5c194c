package io.belfry.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.ManagedChannel;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoop;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/**
 * The one thread that does a client's networking and owns its routing, batching and timers. As
 * these share a thread, they need no locks, and a blocking call changes threads only twice. It
 * never blocks and never runs an application's code.
 */
final class Loop implements Executor {
  private final EventLoopGroup group;
  private final EventLoop thread;
  private final Set<ManagedChannel> channels = ConcurrentHashMap.newKeySet();

  // The successor of NioEventLoopGroup is missing from the gRPC releases that Spring Boot manages.
  @SuppressWarnings({"deprecation", "UnnecessarilyFullyQualified"})
  Loop() {
    group =
        new io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup(
            1, new DefaultThreadFactory("belfry-client-loop", /* daemon= */ true));
    thread = group.next();
  }

  /** Runs a task on the loop, or drops it if the client has closed. */
  @Override
  public void execute(Runnable task) {
    try {
      thread.execute(task);
    } catch (RejectedExecutionException e) {
      // Every call was answered before the loop ended, so nobody waits for this task.
    }
  }

  boolean isCurrentThread() {
    return thread.inEventLoop();
  }

  /** Runs a task later. Only the loop itself may call this. */
  Timer after(long delayNanos, Runnable task) {
    Future<?> scheduled = thread.schedule(task, delayNanos, NANOSECONDS);
    return () -> scheduled.cancel(false);
  }

  /**
   * Makes a channel whose sockets and listeners run on the loop. Names resolve on the other
   * executor.
   */
  ManagedChannel openChannel(String address, Credentials credentials, Executor blockingWork) {
    URI uri = URI.create("//" + address);
    ManagedChannel channel =
        NettyChannelBuilder.forAddress(uri.getHost(), uri.getPort(), credentials.channel())
            .eventLoopGroup(group)
            .channelType(NioSocketChannel.class)
            .executor(this)
            .offloadExecutor(blockingWork)
            .intercept(credentials.interceptors())
            .disableRetry()
            // With room to spare, RESOURCE_EXHAUSTED is always the node's word that nothing
            // changed.
            .maxInboundMessageSize(2 * Checks.MAX_MESSAGE_BYTES)
            .build();
    channels.removeIf(ManagedChannel::isTerminated);
    channels.add(channel);
    return channel;
  }

  /** Ends the thread, once every channel has been told to shut down. */
  void close() {
    // A channel that is still connecting needs the loop to finish.
    try {
      for (ManagedChannel channel : channels) {
        channel.awaitTermination(1, SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }

    group.shutdownGracefully(0, 5, SECONDS).awaitUninterruptibly(10, SECONDS);
  }

  /** A task that has yet to run. */
  interface Timer {
    void cancel();
  }
}
