package io.belfry.node;

import com.codahale.metrics.MetricRegistry;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.RaftNode;
import io.grpc.ServerServiceDefinition;
import java.util.List;

/** Wires backups into a node. */
final class Backups implements AutoCloseable {
  Backups(
      Settings settings,
      DataDirectory directory,
      RaftNode raft,
      Dispatch dispatch,
      MetricRegistry metrics) {}

  /** For the client port, which lets only administrators of all queues call them. */
  List<ServerServiceDefinition> services() {
    return List.of();
  }

  @Override
  public void close() {}
}
