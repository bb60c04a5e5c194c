package io.belfry.node.store;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where the rows of finished ids lie. RocksDB's work goes by rows far more than by bytes, and ids
 * come in no order, so one row for each is the dearest part of a short-lived job.
 *
 * <p>So a row waits in a buffer, and then in a {@link Bundle}. Only if newer ones push that out
 * before it is forgotten does it go to {@link Table#FINISHED}. Each place hides the later ones.
 *
 * <p>Where a row lies makes no difference to any answer, so replicas need not agree on it.
 */
final class FinishedRows {
  /**
   * A look-up may try the filter of each. Forgotten ones count while an older one is left, since
   * their pages stay on disk as long.
   */
  private static final int MAX_BUNDLES = 128;

  /** More than one, so that a store that opens over its budget gets under it by and by. */
  private static final int MAX_UNPACKED_AT_ONCE = 2;

  private final Database database;
  private final Rows rows;
  private final long fullBytes;
  private final long budgetBytes;
  private final RowBuffer buffer = new RowBuffer();
  private final Set<Long> bufferedGenerations = new HashSet<>();

  /** Newest first. */
  private final Deque<Bundle> bundles = new ArrayDeque<>();

  private long lastNumber;

  /**
   * Makes it empty.
   *
   * @param fullBytes the size of rows that is worth a bundle
   * @param budgetBytes the heap for the bundles' filters
   */
  FinishedRows(Database database, Rows rows, long fullBytes, long budgetBytes) {
    this.fullBytes = fullBytes;
    this.database = database;
    this.rows = rows;
    this.budgetBytes = budgetBytes;
  }

  /** Takes up the stored bundles, of which only the generations of these queues count. */
  void load(Collection<StoredQueue> queues) {
    Set<Long> kept = new HashSet<>();
    queues.forEach(queue -> queue.generations.forEach(it -> kept.add(it.getNumber())));
    database.scan(
        Table.CATALOG,
        Keys.bundles(),
        row -> {
          Bundle bundle = Bundle.load(row.key(), row.value());
          bundle.forgetAllBut(kept::contains);
          bundles.addFirst(bundle);
          return true;
        });
    removeForgotten();
    byte[] lastPage = database.lastKey(Table.PAGES);
    lastNumber = lastPage == null ? 0 : Keys.pageBundle(lastPage);
  }

  byte @Nullable [] get(long queue, long generation, String id) {
    byte[] key = Keys.finished(queue, generation, id);
    Integer buffered = buffer.find(key);
    if (buffered != null) {
      return buffer.value(buffered);
    }
    long seed = IdHash.STORED_SEED;
    long hash = IdHash.of(seed, key, 0, key.length);
    for (Bundle bundle : bundles) {
      if (bundle.seed() != seed) {
        seed = bundle.seed();
        hash = IdHash.of(seed, key, 0, key.length);
      }
      byte[] row = bundle.get(database, generation, key, hash);
      if (row != null) {
        return row;
      }
    }
    return database.get(Table.FINISHED, key);
  }

  void put(long queue, long generation, String id, byte[] row) {
    buffer.add(Keys.finished(queue, generation, id), row);
    bufferedGenerations.add(generation);
  }

  /** Removes the rows of a generation that will never be read or written again. */
  void forget(long queue, long generation) {
    rows.abandon(Table.FINISHED, KeyRange.withPrefix(Keys.finished(queue, generation, "")));
    bufferedGenerations.remove(generation);
    bundles.forEach(bundle -> bundle.forget(generation));
    removeForgotten();
  }

  /** Roughly the size of the rows that RocksDB has not been given. */
  long bufferedBytes() {
    return bytesOf(0, buffer.size());
  }

  private long bytesOf(int fromRow, int toRow) {
    return buffer.bytes(fromRow, toRow) + (long) (toRow - fromRow) * RowBuffer.ROW_OVERHEAD_BYTES;
  }

  void writeIfFull() {
    if (bufferedBytes() > fullBytes) {
      write();
    }
  }

  /**
   * Gives RocksDB the buffer as a new bundle, or as several if it has grown during a checkpoint,
   * and unpacks the oldest if there are too many.
   */
  void write() {
    for (int from = 0, to; from < buffer.size() && !bufferedGenerations.isEmpty(); from = to) {
      to = endOfBundle(from);
      bundles.addFirst(Bundle.pack(++lastNumber, buffer, from, to, bufferedGenerations, rows));
      rows.write();
      for (int i = 0; i < MAX_UNPACKED_AT_ONCE && hasTooMany(); i++) {
        unpackOldest();
      }
    }
    buffer.clear();
    bufferedGenerations.clear();
  }

  /** A bundle also takes a rest that is too small for one of its own. */
  private int endOfBundle(int from) {
    if (bytesOf(from, buffer.size()) < 2 * fullBytes) {
      return buffer.size();
    }
    int to = from + 1;
    while (bytesOf(from, to) < fullBytes) {
      to++;
    }
    return to;
  }

  /** Leaves each written id with a row of its own, as is the same on every replica. */
  void unpackAll() {
    while (!bundles.isEmpty()) {
      unpackOldest();
    }
    rows.write();
  }

  /** Pages that will never be read again. */
  KeyRange spentPages() {
    return new KeyRange(Keys.page(0, 0), Keys.page(firstNumber(), 0));
  }

  private long firstNumber() {
    return bundles.isEmpty() ? lastNumber + 1 : bundles.getLast().number();
  }

  private boolean hasTooMany() {
    return lastNumber - firstNumber() >= MAX_BUNDLES
        || bundles.stream().mapToLong(Bundle::bytes).sum() > budgetBytes;
  }

  private void unpackOldest() {
    Bundle oldest = bundles.removeLast();
    oldest.unpack(database, rows);
    oldest.remove(rows);
    rows.write();
  }

  private void removeForgotten() {
    for (Iterator<Bundle> each = bundles.iterator(); each.hasNext(); ) {
      Bundle bundle = each.next();
      if (bundle.isForgotten()) {
        each.remove();
        bundle.remove(rows);
      }
    }
  }
}
