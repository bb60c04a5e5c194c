package io.belfry.node.store;

import com.google.protobuf.CodedOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Changes for one write to RocksDB. They are encoded here, in the format of its write-ahead log
 * ({@code db/write_batch.cc}), so that a write crosses JNI once and not for each row.
 */
final class Batch implements RowSink {
  private static final int FULL_BYTES = 2 << 20;
  private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
  private static final byte DELETION = 0x4;
  private static final byte VALUE = 0x5;
  private static final byte RANGE_DELETION = 0xE;

  /** A tag, and the id of a family, which is a varint but never above 127. */
  private static final int ROW_HEADER_BYTES = 2;

  private record Removal(Table table, KeyRange range) {}

  private final Map<Table, RowBuffer> tables = new EnumMap<>(Table.class);
  private final List<Removal> removals = new ArrayList<>();
  private int count;
  private int encodedBytes;

  Batch() {
    for (Table table : Table.values()) {
      tables.put(table, new RowBuffer());
    }
  }

  @Override
  public void set(Table table, byte[] key, byte @Nullable [] value) {
    rows(table).add(key, value);
    count++;
    encodedBytes += ROW_HEADER_BYTES + sizeOf(key) + (value == null ? 0 : sizeOf(value));
  }

  /** Removes a range, after all the single rows of this batch. */
  void remove(Table table, KeyRange range) {
    removals.add(new Removal(table, range));
    count++;
    encodedBytes += ROW_HEADER_BYTES + sizeOf(range.start()) + sizeOf(range.end());
  }

  RowBuffer rows(Table table) {
    return Objects.requireNonNull(tables.get(table));
  }

  /** Roughly its size, and zero only if it is empty. */
  int bytes() {
    return encodedBytes + count * RowBuffer.ROW_OVERHEAD_BYTES;
  }

  /** Whether it is as large as is worth while, given that a write copies it twice. */
  boolean isFull() {
    return bytes() >= FULL_BYTES;
  }

  /** Encodes it, and empties it. */
  byte[] drain(ToIntFunction<Table> familyId) {
    ByteBuffer out =
        ByteBuffer.allocate(HEADER_BYTES + encodedBytes).order(ByteOrder.LITTLE_ENDIAN);
    out.putLong(0).putInt(count);
    tables.forEach(
        (table, rows) -> {
          int family = familyId.applyAsInt(table);
          rows.inKeyOrder(
              (data, start, keyBytes, valueBytes) -> {
                putVarint(out.put(valueBytes == RowBuffer.REMOVED ? DELETION : VALUE), family);
                putString(out, data, start, keyBytes);
                if (valueBytes != RowBuffer.REMOVED) {
                  putString(out, data, start + keyBytes, valueBytes);
                }
              });
          rows.clear();
        });
    for (Removal removal : removals) {
      putVarint(out.put(RANGE_DELETION), familyId.applyAsInt(removal.table()));
      putString(out, removal.range().start(), 0, removal.range().start().length);
      putString(out, removal.range().end(), 0, removal.range().end().length);
    }
    removals.clear();
    count = 0;
    encodedBytes = 0;
    return out.array();
  }

  private static int sizeOf(byte[] string) {
    return CodedOutputStream.computeByteArraySizeNoTag(string);
  }

  private static void putString(ByteBuffer out, byte[] data, int start, int length) {
    putVarint(out, length);
    out.put(data, start, length);
  }

  private static void putVarint(ByteBuffer out, int value) {
    int left = value;
    for (; left >= 0x80; left >>>= 7) {
      out.put((byte) (left | 0x80));
    }
    out.put((byte) left);
  }
}
