package io.belfry.node.store;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One table's changed rows, packed into an array so that they cost the garbage collector nothing.
 * They come out in key order, in which RocksDB inserts them several times faster than at random.
 */
final class RowBuffer {
  /** Takes a row that lies in an array: its key, and right behind that its value. */
  interface Visitor {
    void row(byte[] data, int start, int keyBytes, int valueBytes);
  }

  /** The length of the value of a row that is removed. */
  static final int REMOVED = -1;

  /** Roughly what a row takes besides its key and value. */
  static final int ROW_OVERHEAD_BYTES = 24;

  private static final int[] NO_INDEX = {};
  private static final int MAX_IDLE_BYTES = 3 << 20;
  private static final int ROW_NUMBER_BITS = 24;
  private static final int DIGIT_BYTES = 5;

  /** Order only saves time, so keys that agree this far are left as they came. */
  private static final int MAX_SORTED_BYTES = 100;

  private byte[] data = new byte[256];
  private int[] starts = new int[16];
  private int[] keyBytes = new int[16];
  private int[] valueBytes = new int[16];
  private int count;
  private int end;

  /**
   * A hash table with the latest of the first {@link #indexed} rows for each key, as its number
   * plus one. Only a look-up extends it.
   */
  private int[] index = NO_INDEX;

  private int indexed;

  /** Adds a row, or with null its removal. */
  void add(byte[] key, byte @Nullable [] value) {
    int needed = end + key.length + (value == null ? 0 : value.length);
    if (needed > data.length) {
      data = Arrays.copyOf(data, needed + needed / 2);
    }
    if (count == starts.length) {
      starts = Arrays.copyOf(starts, 2 * count);
      keyBytes = Arrays.copyOf(keyBytes, 2 * count);
      valueBytes = Arrays.copyOf(valueBytes, 2 * count);
    }
    System.arraycopy(key, 0, data, end, key.length);
    if (value != null) {
      System.arraycopy(value, 0, data, end + key.length, value.length);
    }
    starts[count] = end;
    keyBytes[count] = key.length;
    valueBytes[count] = value == null ? REMOVED : value.length;
    count++;
    end = needed;
  }

  int size() {
    return count;
  }

  /** The length of the keys and values from one row up to, but not including, another. */
  int bytes(int from, int to) {
    return startOf(to) - startOf(from);
  }

  private int startOf(int row) {
    return row == count ? end : starts[row];
  }

  /** Shows one row. They are numbered from zero, in the order in which they came. */
  void show(int row, Visitor visitor) {
    visitor.row(data, starts[row], keyBytes[row], valueBytes[row]);
  }

  /** The number of the latest row with this key, or null. */
  @Nullable Integer find(byte[] key) {
    if (count == 0) {
      return null;
    }
    if (index.length < 2 * count) {
      index = new int[4 * Integer.highestOneBit(count)];
      indexed = 0;
    }
    for (; indexed < count; indexed++) {
      index[locate(data, starts[indexed], starts[indexed] + keyBytes[indexed])] = indexed + 1;
    }
    int row = index[locate(key, 0, key.length)] - 1;
    return row < 0 ? null : row;
  }

  /** Where a key is in the index, or would be put. */
  private int locate(byte[] key, int from, int to) {
    int mask = index.length - 1;
    for (int at = (int) IdHash.of(key, from, to) & mask; ; at = (at + 1) & mask) {
      int row = index[at] - 1;
      if (row < 0 || Arrays.equals(data, starts[row], starts[row] + keyBytes[row], key, from, to)) {
        return at;
      }
    }
  }

  /** Null if the row is removed. */
  byte @Nullable [] value(int row) {
    int start = starts[row] + keyBytes[row];
    return valueBytes[row] == REMOVED
        ? null
        : Arrays.copyOfRange(data, start, start + valueBytes[row]);
  }

  /** Shows each row. Those with one key stay in the order in which they came. */
  void inKeyOrder(Visitor visitor) {
    if (count == 0) {
      return;
    }
    long[] rows = new long[count];
    Arrays.setAll(rows, row -> row);
    sort(rows, 0, count, 0);
    for (long sorted : rows) {
      show(rowOf(sorted), visitor);
    }
  }

  void clear() {
    if (data.length > MAX_IDLE_BYTES) {
      data = new byte[256];
    }
    index = NO_INDEX;
    count = 0;
    end = 0;
    indexed = 0;
  }

  /** Sorts by a few bytes of the key, with the row's number behind them, and then settles ties. */
  private void sort(long[] rows, int from, int to, int agreedBytes) {
    int depth = sharedBytes(rows, from, to, agreedBytes);
    boolean anyLeft = false;
    for (int i = from; i < to; i++) {
      int row = rowOf(rows[i]);
      anyLeft |= keyBytes[row] > depth;
      rows[i] = (digit(row, depth) << ROW_NUMBER_BITS | row) ^ Long.MIN_VALUE;
    }
    if (!anyLeft || depth >= MAX_SORTED_BYTES) {
      return;
    }
    Arrays.sort(rows, from, to);
    int tieStart = from;
    for (int i = from + 1; i <= to; i++) {
      if (i == to || rows[i] >> ROW_NUMBER_BITS != rows[tieStart] >> ROW_NUMBER_BITS) {
        if (i - tieStart > 1) {
          sort(rows, tieStart, i, depth + DIGIT_BYTES);
        }
        tieStart = i;
      }
    }
  }

  /** How far these keys agree, given that they do up to some point. */
  private int sharedBytes(long[] rows, int from, int to, int agreedBytes) {
    int model = rowOf(rows[from]);
    int shared = keyBytes[model];
    for (int i = from + 1; i < to && shared > agreedBytes; i++) {
      int row = rowOf(rows[i]);
      shared = Math.min(shared, keyBytes[row]);
      int differs =
          Arrays.mismatch(
              data, starts[model], starts[model] + shared, data, starts[row], starts[row] + shared);
      shared = differs < 0 ? shared : differs;
    }
    return Math.max(shared, agreedBytes);
  }

  private long digit(int row, int depth) {
    long digit = 0;
    for (int i = depth; i < depth + DIGIT_BYTES; i++) {
      digit = digit << Byte.SIZE | (i < keyBytes[row] ? data[starts[row] + i] & 0xff : 0);
    }
    return digit;
  }

  private static int rowOf(long sorted) {
    return (int) sorted & ((1 << ROW_NUMBER_BITS) - 1);
  }
}
