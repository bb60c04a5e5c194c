package io.belfry.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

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

/**
 * A node's directory, locked while it is open.
 *
 * <pre>
 * identity   the format version, the cluster id and the node id
 * lock       locked by the process that uses the directory
 * raft/      the log, the vote and the snapshots
 * state/     the live database, rebuilt from those at each start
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

  private final Path root;
  private final FileChannel lock;

  private DataDirectory(Path root, FileChannel lock) {
    this.root = root;
    this.lock = lock;
  }

  /** Opens this node's directory, or makes it. Throws a {@link StartupException} for any other. */
  static DataDirectory open(Path path, String clusterId, String nodeId) {
    try {
      createDurably(path.toAbsolutePath());
      DataDirectory directory = lock(path.toRealPath());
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

  Path root() {
    return root;
  }

  Path raft() {
    return root.resolve("raft");
  }

  Path state() {
    return root.resolve("state");
  }

  @Override
  public void close() throws IOException {
    try {
      lock.close();
    } finally {
      openInThisJvm.remove(root);
    }
  }

  private static DataDirectory lock(Path root) throws IOException {
    if (!openInThisJvm.add(root)) {
      throw refusal(root, "is locked by another node in this process");
    }
    FileChannel channel = null;
    try {
      channel = FileChannel.open(root.resolve("lock"), CREATE, WRITE);
      if (channel.tryLock() == null) {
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
    Path identity = root.resolve("identity");
    if (Files.exists(identity)) {
      checkIdentity(identity, clusterId, nodeId);
    } else if (Files.exists(raft()) || Files.exists(state())) {
      // The node would empty state/, which may be anybody's.
      throw refusal(root, "holds raft/ or state/ but no identity file, so it is not this node's");
    } else {
      Path draft = root.resolve("identity.new");
      Files.writeString(
          draft,
          "format=%s\ncluster-id=%s\nnode-id=%s\n".formatted(Formats.DATA, clusterId, nodeId));
      sync(draft);
      Files.move(draft, identity, StandardCopyOption.ATOMIC_MOVE);
    }
    sync(root);
    createDurably(raft());
  }

  private void checkIdentity(Path identity, String clusterId, String nodeId) throws IOException {
    String text;
    try (InputStream in = Files.newInputStream(identity)) {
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
    if (!owner.group(1).equals(clusterId)) {
      throw refusal(root, "belongs to cluster " + owner.group(1) + ", not to " + clusterId);
    }
    if (!owner.group(2).equals(nodeId)) {
      throw refusal(root, "belongs to node " + owner.group(2) + ", not to " + nodeId);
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

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, READ)) {
      channel.force(true);
    }
  }
}
