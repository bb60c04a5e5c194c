package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** A job's id as a {@link SlotIndex} needs it. */
final class HashedId {
  final byte[] bytes;
  final int hash;
  private final String text;

  HashedId(String text) {
    this.text = text;
    this.bytes = text.getBytes(UTF_8);
    this.hash = (int) IdHash.of(bytes);
  }

  /**
   * Spares encoding and hashing an id more than once. A command goes through its ids in order,
   * perhaps twice, and first finds each job and then changes it.
   */
  static final class Memo {
    private HashedId[] expected = {};
    private int next;
    private HashedId last = new HashedId("");

    /** Hashes the ids that will be asked for next. */
    HashedId[] expect(List<String> ids) {
      expected = new HashedId[ids.size()];
      next = 0;
      for (int i = 0; i < expected.length; i++) {
        expected[i] = new HashedId(ids.get(i));
      }
      return expected;
    }

    @SuppressWarnings("ReferenceEquality") // Comparing the text would read an id that is long cold.
    HashedId of(String id) {
      if (last.text == id) {
        return last;
      }
      if (next < expected.length && expected[next].text == id) {
        last = expected[next];
        next = next + 1 == expected.length ? 0 : next + 1;
      } else if (!last.text.equals(id)) {
        last = new HashedId(id);
      }
      return last;
    }
  }
}
