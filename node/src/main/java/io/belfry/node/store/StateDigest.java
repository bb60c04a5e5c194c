package io.belfry.node.store;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.nio.file.Path;
import java.util.EnumSet;

/** A fingerprint of a snapshot's rows. Replicas that applied the same entries have the same one. */
public final class StateDigest {
  private static final long CACHE_BYTES = 1 << 20;
  private static final long ROCKSDB_BYTES = 16 << 20;

  private StateDigest() {}

  /**
   * Reads every row of a snapshot, which is left as it is.
   *
   * @param scratch a directory for a working copy; whatever it holds is lost
   */
  public static String of(Path snapshot, Path scratch) {
    Hasher hasher = Hashing.sha256().newHasher();
    try (Store store = Store.open(scratch, snapshot, CACHE_BYTES, ROCKSDB_BYTES)) {
      Database database = store.canonicalRows();
      for (Table table : EnumSet.complementOf(EnumSet.of(Table.PAGES))) {
        hasher.putBytes(table.familyName());
        database.scan(
            table,
            KeyRange.ALL,
            row -> {
              byte[] key = row.key();
              byte[] value = row.value();
              hasher.putInt(key.length).putBytes(key).putInt(value.length).putBytes(value);
              return true;
            });
      }
    }
    return hasher.hash().toString();
  }
}
