package io.belfry.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.belfry.node.model.Formats;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A node's directory, locked while it is open.
 *
 * <pre>
 * identity       the format version, the cluster id and the node id
 * lock           locked by the process that uses the directory
 * raft/          the log, the vote and the snapshots
 * state/         the live database, rebuilt from those at each start
 * backup.tmp/    the checkpoint that a backup is being sent from
 * restore.tmp/   the work of a restore; without an identity, it marks one that was cut short
 * </pre>
 */
final class DataDirectory implements AutoCloseable {
  // Every format begins with this line, whatever follows it.
  private static final Pattern FORMAT = Pattern.compile("format=([1-9]\\d{0,8})\n");
  private static final Pattern OWNER = Pattern.compile("cluster-id=(.+)\nnode-id=(.+)\n");
  private static final int MAX_IDENTITY_BYTES = 1024;

  // Closing any channel to a file drops all of the process's locks on it. So a second user in this
  // JVM has to be turned away before it opens the lock file.
  private static final Set<Path> openInThisJvm = ConcurrentHashMap.newKeySet();

  /** Whose a directory is. */
  record Owner(String clusterId, String nodeId) {}

  /** Makes the contents of {@code raft/}. */
  interface Filler {
    /** Neither directory exists yet. Only the first is kept. */
    void fill(Path raft, Path scratch) throws IOException;
  }

  private final Path root;
  private final @Nullable FileChannel lock;

  private DataDirectory(Path root, @Nullable FileChannel lock) {
    this.root = root;
    this.lock = lock;
  }

  /** Opens this node's directory, or makes it. Throws a {@link StartupException} for any other. */
  static DataDirectory open(Path path, String clusterId, String nodeId) {
    try {
      createDurably(path.toAbsolutePath());
      DataDirectory directory = lock(path.toRealPath(), /* toRead= */ false);
      try {
        directory.claim(clusterId, nodeId);
        return directory;
      } catch (IOException | RuntimeException e) {
        directory.close();
        throw e;
      }
    } catch (IOException e) {
      throw StartupException.cannot("use data directory " + path, e);
    }
  }

  /** Opens a stopped node's directory, and keeps the node from starting. It changes nothing. */
  static DataDirectory openToRead(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      throw refusal(path, "does not exist");
    }
    if (Files.notExists(path.resolve("identity"))) {
      throw refusal(path, "has no identity file, so it is not one node's data directory");
    }
    return lock(path.toRealPath(), /* toRead= */ true);
  }

  /** Gives a directory that holds no data its first, whole or not at all. */
  static void restore(Path path, Owner owner, Filler filler) throws IOException {
    boolean existed = Files.exists(path);
    createDurably(path.toAbsolutePath());
    try (DataDirectory directory = lock(path.toRealPath(), /* toRead= */ false)) {
      checkVacant(directory.root);
      try {
        directory.fill(owner, filler);
      } catch (IOException | RuntimeException | Error e) {
        directory.clearRestore();
        Files.delete(directory.root.resolve("lock"));
        if (!existed) {
          Files.delete(directory.root);
        }
        throw e;
      }
    }
  }

  /** Throws a {@link StartupException} if a restore would destroy something. */
  static void checkVacant(Path path) {
    DataDirectory layout = new DataDirectory(path, null);
    if (Files.exists(layout.identity())
        || Files.exists(layout.state())
        || (Files.exists(layout.raft()) && !Files.exists(layout.restoreScratch()))) {
      throw refusal(path, "holds data already; stop its node and move the directory away first");
    }
  }

  private void fill(Owner owner, Filler filler) throws IOException {
    clearRestore();
    createDurably(restoreScratch());
    Path draft = restoreScratch().resolve("raft");
    filler.fill(draft, restoreScratch().resolve("work"));
    Files.move(draft, raft(), StandardCopyOption.ATOMIC_MOVE);
    sync(root);
    writeIdentity(owner);
    sync(root);
    deleteTree(restoreScratch());
  }

  /** In this order, a crash on the way still leaves a restore that was cut short. */
  private void clearRestore() throws IOException {
    Files.deleteIfExists(identity());
    deleteTree(raft());
    deleteTree(restoreScratch());
  }

  Path root() {
    return root;
  }

  Path raft() {
    return root.resolve("raft");
  }

  Path state() {
    return root.resolve("state");
  }

  Path backupScratch() {
    return root.resolve("backup.tmp");
  }

  private Path restoreScratch() {
    return root.resolve("restore.tmp");
  }

  private Path identity() {
    return root.resolve("identity");
  }

  @Override
  public void close() throws IOException {
    try {
      if (lock != null) {
        lock.close();
      }
    } finally {
      openInThisJvm.remove(root);
    }
  }

  private static DataDirectory lock(Path root, boolean toRead) throws IOException {
    if (!openInThisJvm.add(root)) {
      throw refusal(root, "is locked by another node in this process");
    }
    FileChannel channel = null;
    try {
      Path file = root.resolve("lock");
      if (toRead && Files.notExists(file)) {
        return new DataDirectory(root, null); // A copy, on which no node has run.
      }
      channel = toRead ? FileChannel.open(file, READ) : FileChannel.open(file, CREATE, WRITE);
      if (channel.tryLock(0, Long.MAX_VALUE, /* shared= */ toRead) == null) {
        throw refusal(root, "is locked by another process");
      }
      return new DataDirectory(root, channel);
    } catch (IOException | RuntimeException e) {
      if (channel != null) {
        channel.close();
      }
      openInThisJvm.remove(root);
      throw e;
    }
  }

  private void claim(String clusterId, String nodeId) throws IOException {
    if (Files.exists(identity())) {
      checkOwner(clusterId, nodeId);
      deleteTree(restoreScratch());
    } else if (Files.exists(restoreScratch())) {
      throw refusal(root, "holds a restore that was cut short; run belfry restore again");
    } else if (Files.exists(raft()) || Files.exists(state())) {
      // The node would empty state/, which may be anybody's.
      throw refusal(root, "holds raft/ or state/ but no identity file, so it is not this node's");
    } else {
      writeIdentity(new Owner(clusterId, nodeId));
    }
    sync(root);
    createDurably(raft());
  }

  private void writeIdentity(Owner owner) throws IOException {
    Path draft = root.resolve("identity.new");
    Files.writeString(
        draft,
        "format=%s\ncluster-id=%s\nnode-id=%s\n"
            .formatted(Formats.DATA, owner.clusterId(), owner.nodeId()));
    sync(draft);
    Files.move(draft, identity(), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Reads the identity file, and refuses a newer format. */
  Owner owner() throws IOException {
    String text;
    try (InputStream in = Files.newInputStream(identity())) {
      text = new String(in.readNBytes(MAX_IDENTITY_BYTES), ISO_8859_1);
    }
    Matcher format = FORMAT.matcher(text);
    if (!format.lookingAt()) {
      throw damagedIdentity();
    }
    if (Integer.parseInt(format.group(1)) > Formats.DATA) {
      throw refusal(
          root,
          "has format %s, from a newer Belfry; this one reads up to format %s"
              .formatted(format.group(1), Formats.DATA));
    }
    Matcher owner = OWNER.matcher(text.substring(format.end()));
    if (!owner.matches()) {
      throw damagedIdentity();
    }
    return new Owner(owner.group(1), owner.group(2));
  }

  private void checkOwner(String clusterId, String nodeId) throws IOException {
    Owner owner = owner();
    if (!owner.clusterId().equals(clusterId)) {
      throw refusal(root, "belongs to cluster " + owner.clusterId() + ", not to " + clusterId);
    }
    if (!owner.nodeId().equals(nodeId)) {
      throw refusal(root, "belongs to node " + owner.nodeId() + ", not to " + nodeId);
    }
  }

  private StartupException damagedIdentity() {
    return refusal(
        root,
        "has a damaged identity file; if the other members are well, empty the directory, and this"
            + " node will copy their data");
  }

  private static StartupException refusal(Path root, String problem) {
    return new StartupException("data directory " + root + " " + problem);
  }

  /** A new directory survives a power cut only once its parent has been synced. */
  private static void createDurably(Path directory) throws IOException {
    Path parent = directory.getParent();
    if (parent != null && !Files.isDirectory(directory)) {
      createDurably(parent);
      Files.createDirectories(directory);
      sync(parent);
    }
  }

  static void deleteTree(Path path) throws IOException {
    if (Files.exists(path)) {
      MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
    }
  }

  static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, READ)) {
      channel.force(true);
    }
  }
}
