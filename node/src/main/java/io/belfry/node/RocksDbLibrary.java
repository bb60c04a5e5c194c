package io.belfry.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.util.Environment;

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
    nameTheCLibrary();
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

  /**
   * RocksDB tells musl from glibc by running a shell, after which the JDK keeps a thread for a
   * minute, and an embedded node must leave none. Linux can say which of them this process uses.
   */
  private static void nameTheCLibrary() {
    if (System.getenv("ROCKSDB_MUSL_LIBC") != null) {
      return;
    }
    try {
      String mappedFiles = Files.readString(Path.of("/proc/self/maps"), ISO_8859_1);
      Field musl = Environment.class.getDeclaredField("MUSL_LIBC");
      musl.setAccessible(true);
      musl.set(null, mappedFiles.contains("/ld-musl-"));
    } catch (IOException | ReflectiveOperationException | InaccessibleObjectException e) {
      // RocksDB finds out in its own way.
    }
  }
}
