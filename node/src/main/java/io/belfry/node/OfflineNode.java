package io.belfry.node;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import io.belfry.node.backup.BackupFile;
import io.belfry.node.backup.Offline;
import io.belfry.node.raft.Member;
import io.belfry.node.raft.Origin;
import io.belfry.node.raft.StoppedStorage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What the command line does to the data of nodes that are not running. It is not a supported API.
 * An {@link IllegalArgumentException} is a refusal, in words for an operator.
 */
public final class OfflineNode {
  private static final int LOCAL_BASE_PORT = 7400;

  /** What a restore has made. */
  public record Restored(BackupFile backup, String clusterId, List<String> memberIds) {}

  private OfflineNode() {}

  /** Fills the data directory that a node's settings name. */
  public static Restored restoreMember(Path file, Path settingsFile) throws IOException {
    try {
      Settings settings = Settings.load(settingsFile);
      if (settings.join()) {
        throw new IllegalArgumentException(
            settingsFile
                + " sets join. To replace a member, start it empty, with no restore. To found a new cluster from the backup, list all its members and remove join");
      }
      DataDirectory.checkVacant(settings.dataDirectory());
      BackupFile backup = BackupFile.check(file);
      String clusterId = Origin.clusterIdFor(settings.clusterId(), backup.id());
      if (!clusterId.equals(settings.clusterId())) {
        throw new IllegalArgumentException(
            "a restored cluster is named after its backup, so that no node with other data can mix with it; set cluster-id = %s in %s, and on every other member"
                .formatted(clusterId, settingsFile));
      }
      restore(backup, settings.dataDirectory(), clusterId, settings.nodeId(), settings.members());
      return new Restored(backup, clusterId, idsOf(settings.members()));
    } catch (StartupException e) {
      throw refusal(e);
    }
  }

  /** Lays out a cluster as {@code bin/start.sh} does, and fills each of its nodes. */
  public static Restored restoreLocalCluster(Path file, Path directory, int nodes)
      throws IOException {
    List<Member> members = new ArrayList<>();
    for (int n = 1; n <= nodes; n++) {
      int port = LOCAL_BASE_PORT + n;
      members.add(new Member("node-" + n, "127.0.0.1:" + port, "127.0.0.1:" + (port + 10)));
    }
    List<Path> made = new ArrayList<>(List.of(directory.resolve("cluster")));
    members.forEach(member -> made.add(directory.resolve(member.id())));
    if (Files.exists(directory.resolve("identity")) || made.stream().anyMatch(Files::exists)) {
      throw new IllegalArgumentException(directory + " holds data already; choose a new directory");
    }
    if (!Files.exists(directory, NOFOLLOW_LINKS)) {
      made.add(directory);
    } else if (!Files.isDirectory(directory)) {
      throw new IllegalArgumentException(directory + " is not a directory");
    }
    BackupFile backup = BackupFile.check(file);
    String clusterId = Origin.clusterIdFor("local", backup.id());
    // It comes first, or else a start after a crash would found an empty cluster in the gaps.
    Path layout = Files.createDirectories(directory).resolve("cluster");
    Files.writeString(
        layout, "%s %s %s\n".formatted(clusterId, nodes, LOCAL_BASE_PORT), CREATE_NEW);
    try {
      DataDirectory.sync(layout);
      for (Member member : members) {
        restore(backup, directory.resolve(member.id()), clusterId, member.id(), members);
      }
    } catch (IOException | RuntimeException e) {
      for (Path path : made) {
        DataDirectory.deleteTree(path);
      }
      if (e instanceof StartupException refused) {
        throw refusal(refused);
      }
      throw e;
    }
    return new Restored(backup, clusterId, idsOf(members));
  }

  /**
   * Writes a backup of all that a stopped node holds, and leaves its directory as it is.
   *
   * @param scratchParent where to keep a working copy of the state for the while
   */
  public static StoppedStorage.Reach backUp(
      Path dataDirectory, Path scratchParent, OutputStream out) throws IOException {
    try (DataDirectory directory = DataDirectory.openToRead(dataDirectory)) {
      DataDirectory.Owner owner = directory.owner();
      RocksDbLibrary.load();
      Path scratch = Files.createTempDirectory(scratchParent, "belfry-work-");
      try {
        return Offline.salvage(owner.clusterId(), owner.nodeId(), directory.raft(), scratch, out);
      } finally {
        DataDirectory.deleteTree(scratch);
      }
    } catch (StartupException e) {
      throw refusal(e);
    }
  }

  private static void restore(
      BackupFile backup, Path directory, String clusterId, String nodeId, List<Member> members)
      throws IOException {
    if (Files.exists(directory) && !Files.isDirectory(directory)) {
      throw new IllegalArgumentException(directory + " is not a directory");
    }
    RocksDbLibrary.load();
    DataDirectory.restore(
        directory,
        new DataDirectory.Owner(clusterId, nodeId),
        (raft, scratch) -> Offline.restore(backup, members, raft, scratch));
  }

  private static List<String> idsOf(List<Member> members) {
    return members.stream().map(Member::id).toList();
  }

  private static IllegalArgumentException refusal(StartupException cause) {
    return new IllegalArgumentException(cause.getMessage(), cause);
  }
}
