package io.belfry.cli;

import io.belfry.node.OfflineNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Make a new cluster from a backup, before its nodes are started.",
      "Run it with --config on each member, with the same backup, or once with --dir for a cluster"
          + " on this machine. It refuses a damaged file, and a directory that holds data."
    },
    footer = {
      "  belfry restore monday.belfry --config /etc/belfry/belfry.conf",
      "  belfry restore monday.belfry --dir restored && bin/start.sh --dir restored"
    })
final class RestoreCommand extends Action {
  private static final Duration TIME_TO_TIDY = Duration.ofSeconds(10);

  @Parameters(index = "0", paramLabel = "FILE", description = "The backup file.")
  Path file = Path.of("");

  @Option(
      names = "--config",
      paramLabel = "SETTINGS",
      description = "One member's settings file, which names its data directory and the members.")
  @Nullable Path settings;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "A new directory for a local cluster, as bin/start.sh takes it.")
  @Nullable Path directory;

  @Option(names = "--nodes", paramLabel = "1|3|5", description = "With --dir. Default: 3.")
  @Nullable Integer nodes;

  RestoreCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    InterruptOnSignal signals = new InterruptOnSignal(TIME_TO_TIDY);
    try (signals) {
      if (settings != null && directory == null) {
        restoreMember(settings);
      } else if (directory != null && settings == null) {
        restoreLocalCluster(directory);
      } else {
        throw Failure.badInput(
            "give either --config, for one member, or --dir, for a local cluster");
      }
    }
    return Exit.OK;
  }

  private void restoreMember(Path settingsFile) throws IOException {
    if (nodes != null) {
      throw Failure.badInput(
          "--nodes goes with --dir; with --config, the settings name the members");
    }
    OfflineNode.Restored restored = OfflineNode.restoreMember(file, settingsFile);
    List<String> members = restored.memberIds();
    report(
        restored,
        members.size() == 1
            ? "The node can be started now."
            : "The cluster starts once all of "
                + String.join(", ", members)
                + " are restored and running.");
  }

  private void restoreLocalCluster(Path dir) throws IOException {
    int size = nodes == null ? 3 : nodes;
    if (size != 1 && size != 3 && size != 5) {
      throw Failure.badInput("--nodes is " + size + "; it must be 1, 3 or 5");
    }
    if (dir.toString().isEmpty()) {
      throw Failure.badInput("--dir needs a value");
    }
    report(
        OfflineNode.restoreLocalCluster(file, dir, size),
        "Start it with bin/start.sh --dir " + quoted(dir.toString()));
  }

  private static String quoted(String word) {
    return word.matches("[\\w./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  private void report(OfflineNode.Restored restored, String next) {
    session.report(
        BackupViews.json(restored.backup())
            .with("cluster_id", restored.clusterId())
            .with("members", restored.memberIds()),
        "Restored " + BackupViews.describe(restored.backup(), session) + ". " + next);
  }
}
