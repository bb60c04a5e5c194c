package io.belfry.node.api;

import com.codahale.metrics.Meter;
import com.codahale.metrics.MetricRegistry;
import io.belfry.node.raft.Cluster;
import io.belfry.v1.GetClusterResponse;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The cluster as a call sees it on its way to the leader. Any thread may call it. */
final class Leadership {
  private final Cluster cluster;
  private final Meter forwarded;
  private volatile Map<String, String> otherAddresses = Map.of();

  Leadership(Cluster cluster, MetricRegistry metrics) {
    this.cluster = cluster;
    this.forwarded = metrics.meter("api.forwarded");
  }

  Cluster cluster() {
    return cluster;
  }

  /** Reads the members' addresses again. */
  void refresh() {
    Map<String, String> addresses = new HashMap<>();
    for (GetClusterResponse.Member member : cluster.describe().getMembersList()) {
      if (!member.getId().equals(cluster.nodeId()) && !member.getAddress().isEmpty()) {
        addresses.put(member.getId(), member.getAddress());
      }
    }
    otherAddresses = addresses;
  }

  /** Where clients reach a member, unless it is this node. */
  @Nullable String addressOfOther(String memberId) {
    return otherAddresses.get(memberId);
  }

  String whyNoLeader() {
    return cluster.problem().orElse("no leader is known");
  }

  void countForwarded() {
    forwarded.mark();
  }
}
