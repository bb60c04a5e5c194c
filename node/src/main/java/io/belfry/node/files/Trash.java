package io.belfry.node.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Files and directories that nobody will read again. A disk that frees a gigabyte at once can hold
 * up the log's syncs for a quarter of a second, so they go in small steps, with pauses.
 *
 * <p>Any thread may add to it, and one at a time may empty it.
 */
public final class Trash {
  public static final long STEP_BYTES = 4 << 20;

  private static final long TURN_NANOS = MILLISECONDS.toNanos(100);
  private static final int PAUSE_PER_WORK = 2;

  private final Queue<Path> waiting = new ConcurrentLinkedQueue<>();
  private final int maxWaiting;
  private final boolean linksAreCounted;

  /**
   * Makes one for what lies in a directory.
   *
   * @param maxWaiting beyond this many the oldest go at once, so that a slow disk does not fill up
   */
  public Trash(Path directory, int maxWaiting) {
    this.linksAreCounted = HardLinks.areCounted(directory);
    this.maxWaiting = maxWaiting;
  }

  /**
   * Deletes a directory in steps, and returns when it is gone. An interrupt has the rest deleted at
   * once.
   */
  public static void deleteSlowly(Path directory) throws IOException {
    Trash trash = new Trash(directory, /* maxWaiting= */ 1);
    trash.add(directory);
    while (!trash.isEmpty() && !Thread.currentThread().isInterrupted()) {
      trash.emptySome(0);
    }
    trash.emptyAll();
  }

  public void add(Path path) {
    waiting.add(path);
  }

  public boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** Takes steps until a tenth of a second has passed, or nothing is left. */
  public void emptySome() throws IOException {
    emptySome(TURN_NANOS);
  }

  /** Takes at least one step. */
  void emptySome(long nanos) throws IOException {
    emptyDownTo(maxWaiting);
    long endNanos = System.nanoTime() + nanos;
    while (!waiting.isEmpty() && whittle(waiting.element(), endNanos)) {
      waiting.remove();
    }
  }

  public void emptyAll() throws IOException {
    emptyDownTo(0);
  }

  private void emptyDownTo(int left) throws IOException {
    while (waiting.size() > left) {
      Path path = waiting.remove();
      if (Files.exists(path)) {
        MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    }
  }

  /** Returns whether it is gone. */
  private boolean whittle(Path path, long endNanos) throws IOException {
    if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
      for (Path child : MoreFiles.listFiles(path)) {
        if (!whittle(child, endNanos)) {
          return false;
        }
      }
    } else if (isLastLink(path) && !shrink(path.toFile(), endNanos)) {
      return false;
    }
    Files.deleteIfExists(path);
    return true;
  }

  private boolean isLastLink(Path file) throws IOException {
    return linksAreCounted
        && Files.isRegularFile(file, NOFOLLOW_LINKS)
        && Files.isWritable(file)
        && HardLinks.count(file) == 1;
  }

  /** Returns whether it is empty. */
  private static boolean shrink(File file, long endNanos) throws IOException {
    try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
      for (long size = open.length(); size > 0; ) {
        long startNanos = System.nanoTime();
        size = Math.max(0, size - STEP_BYTES);
        open.setLength(size);
        LockSupport.parkNanos(
            Math.min(TURN_NANOS, PAUSE_PER_WORK * (System.nanoTime() - startNanos)));
        if (System.nanoTime() - endNanos >= 0) {
          return false;
        }
      }
    }
    return true;
  }
}
