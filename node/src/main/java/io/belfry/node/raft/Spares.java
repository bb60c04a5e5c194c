package io.belfry.node.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.io.MoreFiles;
import io.belfry.node.files.Trash;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * The files of segments that a snapshot has replaced, kept a short while for new segments to
 * overwrite. One thread adds and drops them, and another may take them.
 */
final class Spares {
  /**
   * Twice what a busy log fills between two snapshots at the shipped settings, since those come
   * unevenly. They take no more disk than they did as segments.
   */
  static final int MAX_FILES = 32;

  /** A log that grows too slowly to need one by then has filler to make its syncs cheap. */
  static final long KEEP_NANOS = SECONDS.toNanos(15);

  private static final String SUFFIX = ".spare";

  private record Spare(Path file, long sinceNanos) {}

  private final Path directory;
  private final Trash trash;
  private final Deque<Spare> oldestFirst = new ConcurrentLinkedDeque<>();

  /** Deletes those of an earlier process. */
  Spares(Path directory) throws IOException {
    this.directory = directory;
    // A snapshot that was put off for a download covers this many.
    this.trash = new Trash(directory, /* maxWaiting= */ 2 * MAX_FILES);
    for (Path file : MoreFiles.listFiles(directory)) {
      if (file.toString().endsWith(SUFFIX)) {
        Files.delete(file);
      }
    }
  }

  /** Takes a segment out of the log. No later segment may have any of its indexes. */
  void add(Segment covered, long nowNanos) throws IOException {
    Path file = directory.resolve(covered.firstIndex() + SUFFIX);
    covered.moveTo(file);
    if (oldestFirst.size() < MAX_FILES) {
      oldestFirst.add(new Spare(file, nowNanos));
    } else {
      trash.add(file);
    }
  }

  /** An empty segment, in a spare file if there is one. */
  Segment begin(long firstIndex) throws IOException {
    Spare spare = oldestFirst.poll();
    return spare == null
        ? new Segment(directory, firstIndex)
        : Segment.overwriting(spare.file(), firstIndex);
  }

  void dropUnused(long nowNanos) throws IOException {
    for (Spare spare : oldestFirst) {
      if (nowNanos - spare.sinceNanos() >= KEEP_NANOS) {
        drop(spare);
      }
    }
    trash.emptySome();
  }

  void dropAll() throws IOException {
    oldestFirst.forEach(this::drop);
    trash.emptyAll();
  }

  private void drop(Spare spare) {
    if (oldestFirst.remove(spare)) {
      trash.add(spare.file());
    }
  }
}
