package io.belfry.node.store;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;

/**
 * Checks each table file's blocks when it first appears in a checkpoint. A snapshot's checksums are
 * taken only then, and would otherwise vouch for bits that had flipped since RocksDB wrote them.
 */
public final class TableFiles {
  private Set<Path> checked;

  /** Starts from files that a snapshot's checksums already cover. */
  TableFiles(Path database) throws IOException {
    checked = namesIn(database);
  }

  static boolean isTableFile(Path file) {
    return file.toString().endsWith(".sst");
  }

  /** Reads every block of a checkpoint's file, if it holds rows. Any thread may call it. */
  public static void check(Path file) throws IOException {
    if (file.endsWith(Overlay.FILE_NAME)) {
      Overlay.read(file, (table, key, value) -> {});
    } else if (isTableFile(file)) {
      try (Options options = new Options();
          SstFileReader reader = new SstFileReader(options)) {
        reader.open(file.toString());
        reader.verifyChecksum();
      } catch (RocksDBException e) {
        throw new IOException(e.getMessage(), e);
      }
    }
  }

  synchronized void checkNew(Path checkpoint) {
    try {
      Set<Path> names = namesIn(checkpoint);
      for (Path name : names) {
        if (!checked.contains(name)) {
          check(checkpoint.resolve(name));
        }
      }
      checked = names;
    } catch (IOException e) {
      throw new StoreException("checking a snapshot", e);
    }
  }

  private static Set<Path> namesIn(Path directory) throws IOException {
    Set<Path> names = new HashSet<>();
    for (Path file : MoreFiles.listFiles(directory)) {
      if (isTableFile(file)) {
        names.add(file.getFileName());
      }
    }
    return names;
  }
}
