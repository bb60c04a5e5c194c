package io.belfry.node.api;

import io.belfry.node.raft.Cluster;
import java.util.List;

/** Checks and translates the calls that change the members. Any thread may call it. */
final class MemberCalls {
  private MemberCalls() {}

  static List<Operation<?, ?>> operations(Cluster cluster) {
    return List.of();
  }
}
