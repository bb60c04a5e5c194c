package io.belfry.node.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads many payloads from RocksDB. Jobs mostly come due in the order in which they came, and then
 * their rows are neighbours, which a scan reads several times faster than look-ups.
 */
final class PayloadRows {
  /** A new job takes three numbers, so no other job's payload lies within such a gap. */
  private static final long MAX_SERIAL_GAP = 5;

  /** Opening a scan costs about as much as this many look-ups. */
  private static final int MIN_RUN = 8;

  private PayloadRows() {}

  /** The payload of each serial, or null where there is none. */
  static List<byte @Nullable []> read(Database database, long queue, long[] serials) {
    List<byte @Nullable []> rows = new ArrayList<>(Collections.nCopies(serials.length, null));
    byte[][] keys = new byte[serials.length][];
    Arrays.setAll(keys, i -> Keys.body(queue, serials[i], Keys.PAYLOAD_SLOT));
    for (int start = 0, end = 1; end <= serials.length; end++) {
      if (end == serials.length || !follows(serials[end], serials[end - 1])) {
        if (end - start >= MIN_RUN) {
          scan(database, Arrays.asList(keys).subList(start, end), rows.subList(start, end));
        }
        start = end;
      }
    }

    List<Integer> scattered = new ArrayList<>();
    for (int i = 0; i < serials.length; i++) {
      if (rows.get(i) == null) {
        scattered.add(i);
      }
    }
    List<byte @Nullable []> found =
        database.getAll(Table.BODIES, scattered.stream().map(i -> keys[i]).toList());
    for (int i = 0; i < found.size(); i++) {
      rows.set(scattered.get(i), found.get(i));
    }
    return rows;
  }

  private static boolean follows(long serial, long before) {
    return serial > before && serial - before <= MAX_SERIAL_GAP;
  }

  /** Fills in the rows of ascending keys, up to the first that is missing. */
  private static void scan(Database database, List<byte[]> keys, List<byte @Nullable []> rows) {
    int[] next = {0};
    database.scan(
        Table.BODIES,
        new KeyRange(keys.get(0), KeyRange.withPrefix(keys.get(keys.size() - 1)).end()),
        row -> {
          if (Arrays.equals(row.key(), keys.get(next[0]))) {
            rows.set(next[0]++, row.value());
          }
          return next[0] < keys.size();
        });
  }
}
