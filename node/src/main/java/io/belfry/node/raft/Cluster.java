package io.belfry.node.raft;

import io.belfry.v1.GetClusterResponse;
import io.grpc.Channel;
import java.util.Optional;

/** What this node knows of its cluster. Any thread may call it and no call blocks. */
public interface Cluster {
  /** This node's member id. */
  String nodeId();

  /**
   * The leader's member id. It is this node's only once its replica has been told that it leads.
   */
  Optional<String> leaderId();

  /** The answer to {@code GetCluster}. */
  GetClusterResponse describe();

  /**
   * Why this node is not ready, in words for an operator: no leader, clocks that disagree, a
   * stalled disk or state machine, or not voting, because it is catching up or is no member. Empty
   * when it is ready.
   */
  Optional<String> problem();

  /**
   * The channel to another member's peer port, which also serves forwarded calls.
   *
   * @throws ConsensusException if this node has no address for it
   */
  Channel channelTo(String memberId);

  /**
   * The way to list and change the members.
   *
   * @throws ConsensusException if this node cannot do that now
   */
  default MemberAdmin memberAdmin() {
    throw new ConsensusException(ConsensusException.Reason.NOT_LEADER, "this node is starting");
  }

  /**
   * Runs the listener, which must be brief, whenever the leader or the problem may have changed.
   */
  void onChange(Runnable listener);
}
