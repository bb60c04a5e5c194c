package io.belfry.node.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells whether a file has a second name. The database and the snapshots share their tables, so
 * cutting one that has would destroy it for the others.
 */
public final class HardLinks {
  private HardLinks() {}

  /** Whether this directory's file system counts names. Some network ones always say one. */
  public static boolean areCounted(Path directory) {
    Path first = directory.resolve("link-test-1");
    Path second = directory.resolve("link-test-2");
    try {
      try {
        Files.deleteIfExists(second);
        Files.write(first, new byte[0]);
        // Asking before the link also shows up a system that goes on giving its old answer.
        boolean wasAlone = count(first) == 1;
        Files.createLink(second, first);
        return wasAlone && count(first) == 2 && count(second) == 2;
      } finally {
        Files.deleteIfExists(first);
        Files.deleteIfExists(second);
      }
    } catch (IOException | UnsupportedOperationException cannotTell) {
      return false;
    }
  }

  /** How many names a file has, where they {@linkplain #areCounted are counted}. */
  static int count(Path file) throws IOException {
    return (Integer) Files.getAttribute(file, "unix:nlink", NOFOLLOW_LINKS);
  }
}
