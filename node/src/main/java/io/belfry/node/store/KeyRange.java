package io.belfry.node.store;

import java.util.Arrays;

/** The keys from {@code start}, up to but not including {@code end}. */
@SuppressWarnings("ArrayRecordComponent") // Ranges are handed on, never compared.
record KeyRange(byte[] start, byte[] end) {
  /** Every key: none begins with 0xff. */
  static final KeyRange ALL = new KeyRange(new byte[0], new byte[] {(byte) 0xff});

  /** The keys that begin with a prefix. No key of ours goes on with 0xff where this is used. */
  static KeyRange withPrefix(byte[] prefix) {
    byte[] end = Arrays.copyOf(prefix, prefix.length + 1);
    end[prefix.length] = (byte) 0xff;
    return new KeyRange(prefix, end);
  }
}
