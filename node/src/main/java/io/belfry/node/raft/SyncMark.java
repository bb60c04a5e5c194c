package io.belfry.node.raft;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A file that says how far the log has been synced, so that a log which lost its tail can be told
 * from one whose last write was torn.
 *
 * <p>The mark is raised after each sync of the log and before anyone is answered, so it never
 * claims too much, and is exact when only the process dies. Syncing it there too would double the
 * cost of a commit. It is synced in the background instead, and may trail after a power cut.
 */
final class SyncMark implements Closeable {
  private static final int BYTES = Long.BYTES + Integer.BYTES;

  private final RandomAccessFile file;
  private final AtomicBoolean dirty = new AtomicBoolean();

  static void create(Path path) throws IOException {
    Disk.replace(path, encode(0));
  }

  /** The marked index, or nothing if the mark is garbled, as a power cut could leave it. */
  static OptionalLong read(Path path) throws IOException {
    if (!Files.exists(path) || Files.size(path) != BYTES) {
      throw new DamageException(path, "it is missing or has the wrong size");
    }
    byte[] bytes = Files.readAllBytes(path);
    return Disk.isSealed(bytes)
        ? OptionalLong.of(ByteBuffer.wrap(bytes).getLong())
        : OptionalLong.empty();
  }

  SyncMark(Path path) throws IOException {
    file = new RandomAccessFile(path.toFile(), "rw");
  }

  /** Only the log's writer may call this. */
  void set(long index) throws IOException {
    file.seek(0);
    file.write(encode(index));
    dirty.set(true);
  }

  /** Sets the mark durably, as must be done before the log is shortened. */
  void setAndSync(long index) throws IOException {
    set(index);
    file.getFD().sync();
  }

  void syncIfChanged() throws IOException {
    if (dirty.getAndSet(false)) {
      file.getFD().sync();
    }
  }

  private static byte[] encode(long index) {
    return Disk.seal(ByteBuffer.allocate(Long.BYTES).putLong(index).array());
  }

  @Override
  public void close() throws IOException {
    try (file) {
      syncIfChanged();
    }
  }
}
