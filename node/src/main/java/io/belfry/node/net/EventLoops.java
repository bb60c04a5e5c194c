package io.belfry.node.net;

import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;

/** Gives a port network threads of its own. gRPC's usual ones are shared by the whole JVM. */
public final class EventLoops {
  private EventLoops() {}

  /** Daemon threads for NIO channels. The caller must shut them down. */
  // An embedded node may run on an older gRPC, whose Netty lacks the successor of this class.
  @SuppressWarnings({"deprecation", "UnnecessarilyFullyQualified"})
  public static EventLoopGroup create(String name, int threads) {
    return new io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup(
        threads, new DefaultThreadFactory(name, /* daemon= */ true));
  }

  /** One thread for every two cores, and at most eight. */
  public static EventLoopGroup forThisMachine(String name) {
    return create(name, Math.max(1, Math.min(8, Runtime.getRuntime().availableProcessors() / 2)));
  }
}
