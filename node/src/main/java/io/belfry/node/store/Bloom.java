package io.belfry.node.store;

import java.util.Arrays;

/**
 * A Bloom filter of a fixed size, in memory. A key's bits lie in one word, so that a look-up misses
 * the processor's cache only once.
 */
final class Bloom {
  private static final int BITS_SET_PER_KEY = 4;

  private final long[] words;

  Bloom(long budgetBytes) {
    words = new long[(int) (bitsWithin(budgetBytes) / Long.SIZE)];
  }

  /** How many bits a filter of this budget has. */
  static long bitsWithin(long budgetBytes) {
    return Math.max(1, Math.min(budgetBytes / Long.BYTES, 1 << 28)) * Long.SIZE;
  }

  void add(byte[] key) {
    long hash = IdHash.of(key);
    words[word(hash)] |= bits(hash);
  }

  /** False only if the key was not added. */
  boolean mayHave(byte[] key) {
    long hash = IdHash.of(key);
    return (~words[word(hash)] & bits(hash)) == 0;
  }

  void clear() {
    Arrays.fill(words, 0);
  }

  private int word(long hash) {
    return (int) (((hash >>> Integer.SIZE) * words.length) >>> Integer.SIZE);
  }

  private static long bits(long hash) {
    long bits = 0;
    for (int i = 0; i < BITS_SET_PER_KEY; i++) {
      bits |= 1L << ((hash >>> (6 * i)) & 63);
    }
    return bits;
  }
}
