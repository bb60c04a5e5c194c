package io.belfry.node.store;

import com.google.common.primitives.Longs;
import io.belfry.node.model.BundleRecord;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Rows of finished ids that are stored together, dozens to a page, with a Bloom filter in memory.
 *
 * <p>A page is a series of rows in the order in which they came: the key's length in two bytes, the
 * value's in four, the key and the value. The top 16 bits of a key's {@link IdHash}, as a fraction
 * of 2^16, choose its page and a block of the filter's words. From the bottom up, each other six
 * choose a bit, two in each word of the block.
 */
final class Bundle {
  private static final int PAGE_BYTES = 4 << 10;
  private static final int ROW_HEADER_BYTES = Short.BYTES + Integer.BYTES;

  /** About one absent key in 800 then passes the filter. */
  private static final int ROWS_PER_BLOCK = 16;

  private static final int WORDS_PER_BLOCK = 4;
  private static final int BITS_SET_PER_WORD = 2;
  private static final int BITS_TO_NAME_A_BIT = 6;
  private static final int PLACE_BITS = 16;
  private static final int OVERHEAD_BYTES = 128;

  private final long number;
  private final long seed;
  private final int pages;
  private final long[] filter;
  private final long[] generations;
  private final long firstGeneration;
  private final long lastGeneration;

  /** The places in {@link #generations} of those that are not forgotten. */
  private final BitSet kept = new BitSet();

  private Bundle(long number, long seed, int pages, long[] filter, long[] generations) {
    this.number = number;
    this.seed = seed;
    this.pages = pages;
    this.filter = filter;
    this.generations = generations;
    this.firstGeneration = generations[0];
    this.lastGeneration = generations[generations.length - 1];
    kept.set(0, generations.length);
  }

  /** The bundle that a row of the catalog describes. */
  static Bundle load(byte[] key, byte[] row) {
    BundleRecord record = Database.parse(BundleRecord.parser(), row);
    return new Bundle(
        Keys.bundleNumber(key),
        record.getSeed(),
        record.getPages(),
        Longs.toArray(record.getFilterList()),
        Longs.toArray(record.getGenerationsList()));
  }

  /**
   * Makes and stores a bundle of the buffer's rows from one up to, but not including, another. Only
   * those of these generations count.
   */
  static Bundle pack(
      long number, RowBuffer buffer, int from, int to, Collection<Long> generations, Rows rows) {
    long[] sorted = Longs.toArray(generations);
    Arrays.sort(sorted);
    Bundle bundle =
        new Bundle(
            number,
            IdHash.STORED_SEED,
            1 + buffer.bytes(from, to) / PAGE_BYTES,
            new long[WORDS_PER_BLOCK * (1 + (to - from) / ROWS_PER_BLOCK)],
            sorted);
    ByteBuffer[] pages = bundle.fill(buffer, from, to);
    for (int page = 0; page < pages.length; page++) {
      rows.set(Table.PAGES, Keys.page(number, page), pages[page].array());
    }
    rows.set(Table.CATALOG, Keys.bundle(number), bundle.toRecord().toByteArray());
    return bundle;
  }

  /** Puts the rows into the filter, and returns them as pages. */
  private ByteBuffer[] fill(RowBuffer buffer, int from, int to) {
    int[] pageOfRow = new int[to - from];
    int[] pageBytes = new int[pages];
    for (int row = from; row < to; row++) {
      int at = row - from;
      buffer.show(
          row,
          (data, start, keyBytes, valueBytes) -> {
            long hash = IdHash.of(seed, data, start, start + keyBytes);
            for (int word = 0; word < WORDS_PER_BLOCK; word++) {
              filter[block(hash) + word] |= bits(hash, word);
            }
            pageOfRow[at] = place(hash, pages);
            pageBytes[pageOfRow[at]] += ROW_HEADER_BYTES + keyBytes + valueBytes;
          });
    }
    ByteBuffer[] filled = new ByteBuffer[pages];
    Arrays.setAll(filled, page -> ByteBuffer.allocate(pageBytes[page]));
    for (int row = from; row < to; row++) {
      ByteBuffer page = filled[pageOfRow[row - from]];
      buffer.show(
          row,
          (data, start, keyBytes, valueBytes) ->
              page.putShort((short) keyBytes)
                  .putInt(valueBytes)
                  .put(data, start, keyBytes + valueBytes));
    }
    return filled;
  }

  private BundleRecord toRecord() {
    BundleRecord.Builder record = BundleRecord.newBuilder().setSeed(seed).setPages(pages);
    Arrays.stream(filter).forEach(record::addFilter);
    Arrays.stream(generations).forEach(record::addGenerations);
    return record.build();
  }

  long number() {
    return number;
  }

  long seed() {
    return seed;
  }

  /** Roughly the heap that it takes. */
  long bytes() {
    return OVERHEAD_BYTES + (long) Long.BYTES * (filter.length + generations.length);
  }

  /** The latest row with this key, or null. The hash is the key's under this bundle's seed. */
  byte @Nullable [] get(Database database, long generation, byte[] key, long hash) {
    if (generation < firstGeneration
        || generation > lastGeneration
        || !passes(hash)
        || !keeps(generation)) {
      return null;
    }
    byte[] page = database.get(Table.PAGES, Keys.page(number, place(hash, pages)));
    if (page == null) {
      throw missingPage();
    }
    byte[][] found = new byte[1][];
    read(
        page,
        (data, start, keyBytes, valueBytes) -> {
          int keyEnd = start + keyBytes;
          if (Arrays.equals(data, start, keyEnd, key, 0, key.length)) {
            found[0] = Arrays.copyOfRange(data, keyEnd, keyEnd + valueBytes);
          }
        });
    return found[0];
  }

  /** Gives each id that is not forgotten a row of its own. */
  void unpack(Database database, Rows rows) {
    int[] pagesRead = {0};
    database.scan(
        Table.PAGES,
        Keys.under(number),
        page -> {
          read(
              page.value(),
              (data, start, keyBytes, valueBytes) -> {
                int keyEnd = start + keyBytes;
                byte[] key = Arrays.copyOfRange(data, start, keyEnd);
                if (keeps(Keys.finishedGeneration(key))) {
                  rows.set(
                      Table.FINISHED, key, Arrays.copyOfRange(data, keyEnd, keyEnd + valueBytes));
                }
              });
          return ++pagesRead[0] < pages;
        });
    if (pagesRead[0] < pages) {
      throw missingPage();
    }
  }

  private StoreException missingPage() {
    return new StoreException("a page of bundle " + number + " is missing");
  }

  void remove(Rows rows) {
    rows.set(Table.CATALOG, Keys.bundle(number), null);
  }

  void forget(long generation) {
    int at = Arrays.binarySearch(generations, generation);
    if (at >= 0) {
      kept.clear(at);
    }
  }

  void forgetAllBut(LongPredicate isKept) {
    for (int at = 0; at < generations.length; at++) {
      if (!isKept.test(generations[at])) {
        kept.clear(at);
      }
    }
  }

  boolean isForgotten() {
    return kept.isEmpty();
  }

  private boolean keeps(long generation) {
    int at = Arrays.binarySearch(generations, generation);
    return at >= 0 && kept.get(at);
  }

  private static void read(byte[] page, RowBuffer.Visitor visitor) {
    for (ByteBuffer rest = ByteBuffer.wrap(page); rest.hasRemaining(); ) {
      int keyBytes = rest.getShort();
      int valueBytes = rest.getInt();
      visitor.row(page, rest.position(), keyBytes, valueBytes);
      rest.position(rest.position() + keyBytes + valueBytes);
    }
  }

  /** It has no branch for each word, so that the processor can fetch many filters at once. */
  private boolean passes(long hash) {
    long missing = 0;
    for (int word = 0; word < WORDS_PER_BLOCK; word++) {
      missing |= bits(hash, word) & ~filter[block(hash) + word];
    }
    return missing == 0;
  }

  private int block(long hash) {
    return WORDS_PER_BLOCK * place(hash, filter.length / WORDS_PER_BLOCK);
  }

  private static int place(long hash, int places) {
    return (int) (((hash >>> (Long.SIZE - PLACE_BITS)) * places) >>> PLACE_BITS);
  }

  private static long bits(long hash, int word) {
    long bits = 0;
    for (int i = word * BITS_SET_PER_WORD; i < (word + 1) * BITS_SET_PER_WORD; i++) {
      bits |= 1L << ((hash >>> (BITS_TO_NAME_A_BIT * i)) & (Long.SIZE - 1));
    }
    return bits;
  }
}
