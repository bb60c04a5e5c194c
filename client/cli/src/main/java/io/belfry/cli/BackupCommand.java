package io.belfry.cli;

import io.belfry.cli.text.Json;
import io.belfry.node.OfflineNode;
import io.belfry.node.backup.BackupFile;
import io.belfry.node.raft.StoppedStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = {
      "Copy all queues and jobs into one file, while the cluster runs.",
      "The file holds every write that was answered before the command began. It appears only once"
          + " it is whole and checked, and only you can read it."
    },
    footer = {
      "  belfry backup monday.belfry",
      "  belfry backup monday.belfry --check",
      "  belfry backup rescued.belfry --stopped-node /var/lib/belfry"
    })
final class BackupCommand extends Action {
  private static final Duration TIME_TO_TIDY = Duration.ofSeconds(10);

  @Parameters(index = "0", paramLabel = "FILE", description = "The backup file.")
  Path file = Path.of("");

  @Option(names = "--force", description = "Replace FILE if it exists.")
  boolean force;

  @Option(
      names = "--check",
      description = "Take no backup: check FILE and describe it. Needs no cluster.")
  boolean check;

  @Option(
      names = "--stopped-node",
      paramLabel = "DIR",
      description =
          "The last resort, when a majority is lost for good: read one stopped node's data"
              + " directory. Writes that had not reached that node are missing.")
  @Nullable Path stoppedNode;

  BackupCommand(Session session) {
    super(session);
  }

  @Override
  Exit run() throws IOException {
    if (check) {
      if (force || stoppedNode != null) {
        throw Failure.badInput("--check only reads FILE, so it takes no --force or --stopped-node");
      }
      BackupFile backup = BackupFile.check(file);
      session.report(
          BackupViews.json(backup).with("file", file.toString()),
          file + " is whole: " + BackupViews.describe(backup, session) + ".");
      return Exit.OK;
    }
    InterruptOnSignal signals = new InterruptOnSignal(TIME_TO_TIDY);
    try (signals;
        DraftFile draft = new DraftFile(file, force)) {
      if (stoppedNode == null) {
        new BackupDownload(session).into(draft.out());
        report(publish(draft), Optional.empty());
      } else {
        StoppedStorage.Reach reach =
            OfflineNode.backUp(stoppedNode, draft.directory(), draft.out());
        report(publish(draft), Optional.of(reach));
      }
    }
    return Exit.OK;
  }

  private BackupFile publish(DraftFile draft) throws IOException {
    BackupFile backup;
    try {
      backup = BackupFile.check(draft.finish());
    } catch (IllegalArgumentException e) {
      throw new Failure(Exit.FAILED, "the backup was damaged on its way here: " + e.getMessage());
    }
    draft.publish();
    return backup;
  }

  private void report(BackupFile backup, Optional<StoppedStorage.Reach> reach) {
    Json json = BackupViews.json(backup).with("file", file.toString());
    String sentence = "Wrote " + file + ": " + BackupViews.describe(backup, session) + ".";
    if (reach.isPresent()) {
      StoppedStorage.Reach end = reach.get();
      json.with("term", end.term())
          .with("index", end.index())
          .with("last_write_time", end.lastWrite())
          .with("damage", end.damage());
      sentence +=
          " It reaches term %s, entry %s%s. Any later write is missing."
              .formatted(
                  end.term(),
                  end.index(),
                  end.lastWrite().map(time -> ", written " + session.time(time)).orElse(""));
    }
    session.report(json, sentence);
    reach.flatMap(StoppedStorage.Reach::damage).ifPresent(shell::warn);
  }
}
