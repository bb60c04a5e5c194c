package io.belfry.node;

import com.codahale.metrics.MetricRegistry;
import io.belfry.node.backup.BackupService;
import io.belfry.node.dispatch.Dispatch;
import io.belfry.node.raft.Origin;
import io.belfry.node.raft.RaftNode;
import io.grpc.ServerServiceDefinition;
import java.nio.file.Files;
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
    checkRestored(settings, directory);
    BackupService.Source source =
        new BackupService.Source(settings.clusterId(), raft.nodeId(), dispatch::saveCopy);
    service = new BackupService(source, directory.backupScratch(), PATIENCE, metrics);
  }

  /** Members of a larger cluster wait for each other, but a lone one would found it empty. */
  private static void checkRestored(Settings settings, DataDirectory directory) {
    if (Origin.isRestored(settings.clusterId())
        && settings.members().size() == 1
        && !settings.join()
        && Files.notExists(directory.raft().resolve("snapshots"))) {
      throw new StartupException(
          "cluster-id %s names a backup, but none was restored; empty %s, and run belfry restore"
              .formatted(settings.clusterId(), directory.root()));
    }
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
