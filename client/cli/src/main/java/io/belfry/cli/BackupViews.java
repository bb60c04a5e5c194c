package io.belfry.cli;

import static io.belfry.cli.JobViews.count;

import io.belfry.cli.text.Json;
import io.belfry.node.backup.BackupFile;
import io.belfry.node.backup.BackupHeader;
import java.time.Instant;

/** How a backup is shown. */
final class BackupViews {
  private BackupViews() {}

  static Json json(BackupFile backup) {
    BackupHeader header = backup.header();
    return new Json()
        .with("id", backup.id())
        .with("bytes", backup.bytes())
        .with("time", Instant.ofEpochMilli(header.getTimeMs()))
        .with("source_cluster_id", header.getClusterId())
        .with("source_node_id", header.getNodeId())
        .with("queues", header.getQueues())
        .with("unfinished_jobs", header.getUnfinishedJobs());
  }

  static String describe(BackupFile backup, Session session) {
    BackupHeader header = backup.header();
    return "backup %s of cluster %s, taken %s, with %s in %s (%s)"
        .formatted(
            backup.id(),
            header.getClusterId(),
            session.time(Instant.ofEpochSecond(header.getTimeMs() / 1000)),
            count(header.getUnfinishedJobs(), "unfinished job"),
            count(header.getQueues(), "queue"),
            count(backup.bytes(), "byte"));
  }
}
