package io.belfry.node.raft;

import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;

/** How members prove themselves to each other: when they connect, and when they are called. */
public record PeerSecurity(ChannelCredentials outgoing, ServerCredentials incoming) {
  public static final PeerSecurity PLAINTEXT =
      new PeerSecurity(InsecureChannelCredentials.create(), InsecureServerCredentials.create());
}
