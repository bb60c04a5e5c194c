package io.belfry.client;

import java.util.List;
import java.util.Optional;

/** One node's view of the cluster. */
public interface ClusterStatus {
  /** The id of the node that answered. */
  String nodeId();

  /** The id of the leader. Empty while the node knows of none. */
  Optional<String> leaderId();

  /** The Raft term, which grows with each election. */
  long term();

  /** How far the node has applied the log. */
  long appliedIndex();

  /** All nodes, whether or not they are up. */
  List<Member> members();

  /** A node of the cluster. */
  interface Member {
    /** Its id, such as {@code node-1}. */
    String id();

    /** The {@code host:port} where clients reach it. */
    String address();
  }
}
