package io.belfry.cli;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * A file that only its owner can read, and that takes its name once it is whole and on disk. Closed
 * before that, it leaves nothing.
 */
final class DraftFile implements AutoCloseable {
  private final Path target;
  private final boolean replace;
  private final Path directory;
  private final Path draft;
  private final FileOutputStream out;

  DraftFile(Path target, boolean replace) throws IOException {
    this.target = target;
    this.replace = replace;
    if (target.toString().equals("-")
        || (Files.exists(target, NOFOLLOW_LINKS) && !Files.isRegularFile(target, NOFOLLOW_LINKS))) {
      throw Failure.badInput(target + " is not a regular file; name the file to write");
    }
    if (!replace && Files.exists(target)) {
      throw exists();
    }
    directory = requireNonNull(target.toAbsolutePath().getParent());
    if (!Files.isDirectory(directory)) {
      throw Failure.badInput("there is no directory " + directory);
    }
    try {
      draft = Files.createTempFile(directory, "belfry-", ".partial");
    } catch (AccessDeniedException e) {
      throw Failure.badInput("no permission to write in " + directory);
    }
    out = new FileOutputStream(draft.toFile());
  }

  Path directory() {
    return directory;
  }

  OutputStream out() {
    return out;
  }

  /** Syncs what was written, and returns where it can be read. */
  Path finish() throws IOException {
    out.getFD().sync();
    out.close();
    return draft;
  }

  void publish() throws IOException {
    try {
      if (replace) {
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      } else {
        Files.move(draft, target);
      }
    } catch (FileAlreadyExistsException e) {
      throw exists();
    }
    try (FileChannel entries = FileChannel.open(directory)) {
      entries.force(true);
    } catch (AccessDeniedException e) {
      // Windows opens no directory, and a drop box may be closed to reading.
    }
  }

  private Failure exists() {
    return Failure.badInput(target + " exists; choose another name, or replace it with --force");
  }

  @Override
  public void close() throws IOException {
    try {
      out.close();
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
