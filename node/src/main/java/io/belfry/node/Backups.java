package io.belfry.node;

import com.codahale.metrics.MetricRegistry;
import io.belfry.node.backup.BackupService;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.RaftNode;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.util.List;

/** Wires backups into a node. */
final class Backups implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final BackupService service;

  Backups(
      Settings settings,
      DataDirectory directory,
      RaftNode raft,
      Dispatch dispatch,
      MetricRegistry metrics) {
    BackupService.Source source =
        new BackupService.Source(settings.clusterId(), raft.nodeId(), dispatch::saveCopy);
    service = new BackupService(source, directory.backupScratch(), PATIENCE, metrics);
  }

  /** For the client port, which lets only administrators of all queues call them. */
  List<ServerServiceDefinition> services() {
    return List.of(service.bindService());
  }

  @Override
  public void close() {
    service.close();
  }
}
