package io.belfry.jepsen.cluster;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/** One node's disk: the other half of disk-shim.c, which explains the control files. */
public record Disk(Path data, Path control) {
  /** What a process needs in its environment to run on this disk. */
  Map<String, String> environment() throws IOException, InterruptedException {
    return Map.of(
        "LD_PRELOAD", DiskShim.library().toString(),
        "SHIM_DATA", data.toString(),
        "SHIM_CONTROL", control.toString());
  }

  /** Reports no free space from now on, but still takes writes. */
  public void runLow() throws IOException {
    Files.createFile(control.resolve("low"));
  }

  /** Fails every write from now on. */
  public void fill() throws IOException {
    Files.createFile(control.resolve("full"));
  }

  public boolean isFull() {
    return Files.exists(control.resolve("full"));
  }

  public boolean hasRefusedAWrite() {
    return Files.exists(control.resolve("refused"));
  }

  public void makeRoom() throws IOException {
    for (String flag : List.of("low", "full", "refused")) {
      Files.deleteIfExists(control.resolve(flag));
    }
  }

  /**
   * Puts every file back as it was at its last sync. The process must be dead.
   *
   * @return how many bytes that threw away
   */
  public long cutPower() throws IOException {
    long discarded = 0;
    for (Path file : files(data)) {
      Path journal = control.resolve(Files.getAttribute(file, "unix:ino").toString());
      if (Files.exists(journal)) {
        discarded += undo(file, ByteBuffer.wrap(Files.readAllBytes(journal)));
        Files.delete(journal);
      }
    }
    return discarded;
  }

  /** A journal's last entry may be cut short, but then the write that it foretold never began. */
  private static long undo(Path file, ByteBuffer journal) throws IOException {
    record Overwritten(long offset, ByteBuffer bytes) {}
    if (journal.order(ByteOrder.nativeOrder()).remaining() < Long.BYTES) {
      return 0;
    }
    long syncedLength = journal.getLong();
    Deque<Overwritten> newestFirst = new ArrayDeque<>();
    while (journal.remaining() >= 2 * Long.BYTES) {
      long offset = journal.getLong();
      int count = Math.toIntExact(journal.getLong());
      if (count > journal.remaining()) {
        break;
      }
      newestFirst.push(new Overwritten(offset, journal.slice(journal.position(), count)));
      journal.position(journal.position() + count);
    }
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      long discarded = Math.max(0, out.length() - syncedLength);
      for (Overwritten old : newestFirst) {
        discarded += out.getChannel().write(old.bytes(), old.offset());
      }
      out.setLength(syncedLength);
      return discarded;
    }
  }

  /** The regular files under a directory, whose owner may be deleting some meanwhile. */
  public static List<Path> files(Path directory) throws IOException {
    List<Path> files = new ArrayList<>();
    Files.walkFileTree(
        directory,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (attributes.isRegularFile()) {
              files.add(file);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException gone) {
            return FileVisitResult.CONTINUE;
          }
        });
    files.sort(null);
    return files;
  }
}
