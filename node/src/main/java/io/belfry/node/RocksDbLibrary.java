package io.belfry.node;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.rocksdb.NativeLibraryLoader;

/**
 * Loads RocksDB's native library. Left to itself, RocksDB unpacks it into the temporary directory
 * and deletes it at exit, so that each killed process leaves a copy. A loaded library needs no
 * name, so this class deletes it at once.
 */
final class RocksDbLibrary {
  private static boolean loaded;

  private RocksDbLibrary() {}

  /** Call it before anything else touches RocksDB. */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    String parent =
        System.getenv().getOrDefault("ROCKSDB_SHAREDLIB_DIR", System.getProperty("java.io.tmpdir"));
    try {
      Path directory = Files.createTempDirectory(Path.of(parent), "belfry-rocksdb-");
      try {
        NativeLibraryLoader.getInstance().loadLibrary(directory.toString());
      } finally {
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException e) {
      throw StartupException.cannot("unpack RocksDB's native library into " + parent, e);
    } catch (UnsatisfiedLinkError e) {
      throw new StartupException(
          "cannot load RocksDB's native library: %s; if %s allows no programs, name another directory in ROCKSDB_SHAREDLIB_DIR"
              .formatted(e.getMessage(), parent),
          e);
    }
    loaded = true;
  }
}
