package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.RaftOutter.SnapshotMeta;
import io.belfry.node.model.Roster;
import io.belfry.node.raft.PeerProto.Manifest;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's directory: the replica's files under {@code files}, and a {@code manifest} with the
 * size and checksum of each.
 */
record SavedSnapshot(Path directory, Manifest manifest) {
  static SavedSnapshot read(Path directory) throws IOException {
    Path path = manifestIn(directory);
    if (!Files.exists(path)) {
      throw new DamageException(path, "it is missing");
    }
    return new SavedSnapshot(
        directory, Disk.unseal(Files.readAllBytes(path), Manifest.parser(), path));
  }

  /**
   * Lists the files that the replica has saved. A table that is the very file which the previous
   * snapshot holds keeps its checksum, so that the cost does not grow with the state.
   */
  static SavedSnapshot describe(Path directory, SnapshotMeta meta, @Nullable SavedSnapshot previous)
      throws IOException {
    Manifest.Builder manifest =
        Manifest.newBuilder()
            .setIndex(meta.getLastIncludedIndex())
            .setTerm(meta.getLastIncludedTerm())
            .setJraftMeta(meta.toByteString());
    try (Stream<Path> files = Files.list(filesIn(directory))) {
      for (Path path : files.sorted().toList()) {
        Optional<Manifest.File> known =
            previous == null ? Optional.empty() : previous.sameTable(path);
        manifest.addFiles(known.isPresent() ? known.get() : measure(path));
      }
    }
    return new SavedSnapshot(directory, manifest.build());
  }

  SavedSnapshot with(Roster roster) {
    return new SavedSnapshot(directory, manifest.toBuilder().setRoster(roster).build());
  }

  private Optional<Manifest.File> sameTable(Path path) throws IOException {
    Optional<Manifest.File> file = find(path.getFileName().toString());
    // The name alone is not enough, since a replica reuses names after it loads a snapshot.
    return file.isPresent() && isTable(file.get()) && Files.isSameFile(path, pathOf(file.get()))
        ? file
        : Optional.empty();
  }

  static boolean isTable(Manifest.File file) {
    return file.getName().endsWith(".sst");
  }

  static Path filesIn(Path directory) {
    return directory.resolve("files");
  }

  private static Path manifestIn(Path directory) {
    return directory.resolve("manifest");
  }

  LogId id() {
    return new LogId(manifest.getIndex(), manifest.getTerm());
  }

  Optional<Manifest.File> find(String name) {
    return manifest.getFilesList().stream().filter(it -> it.getName().equals(name)).findAny();
  }

  Path pathOf(Manifest.File file) {
    return filesIn(directory).resolve(file.getName());
  }

  void checkSize(Manifest.File file) throws IOException {
    Path path = pathOf(file);
    if (!Files.exists(path) || Files.size(path) != file.getSize()) {
      throw new DamageException(path, "it is missing or has the wrong size");
    }
  }

  void check(Manifest.File file) throws IOException {
    if (!holds(file)) {
      throw new DamageException(pathOf(file), "it is missing or its checksum is wrong");
    }
  }

  boolean holds(Manifest.File file) throws IOException {
    return Files.exists(pathOf(file)) && measure(pathOf(file)).equals(summary(file));
  }

  /** Leaves out any fields that a later release has added. */
  private static Manifest.File summary(Manifest.File file) {
    return summary(file.getName(), file.getSize(), file.getCrc32C());
  }

  private static Manifest.File summary(String name, long size, int crc32c) {
    return Manifest.File.newBuilder().setName(name).setSize(size).setCrc32C(crc32c).build();
  }

  private static Manifest.File measure(Path path) throws IOException {
    CRC32C crc = new CRC32C();
    long size = 0;
    byte[] buffer = new byte[64 << 10];
    try (InputStream in = new FileInputStream(path.toFile())) {
      for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
        crc.update(buffer, 0, read);
        size += read;
      }
    }
    return summary(path.getFileName().toString(), size, (int) crc.getValue());
  }

  /** Writes the manifest and moves the directory, whose files are synced, to its lasting name. */
  SavedSnapshot publishAs(Path target) throws IOException {
    Disk.syncDirectory(filesIn(directory));
    Disk.replace(manifestIn(directory), Disk.seal(manifest.toByteArray()));
    Disk.move(directory, target);
    return new SavedSnapshot(target, manifest);
  }
}
