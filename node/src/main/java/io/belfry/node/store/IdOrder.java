package io.belfry.node.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds one queue's {@link Slots} by a prefix of their ids. Keeping them in order would slow every
 * job down, so they are sorted only for as long as such scans come often enough to repay that.
 */
final class IdOrder {
  /** Keeping one slot in order costs about as much as passing this many in a scan. */
  private static final int SORT_COST = 16;

  private @Nullable NavigableMap<String, Long> sorted;

  /** What order has saved lately, or would have, less what it has cost. */
  private long credit;

  void added(String id, long slot) {
    if (sorted != null) {
      sorted.put(id, slot);
    }
    spend();
  }

  void removed(String id) {
    if (sorted != null) {
      sorted.remove(id);
    }
    spend();
  }

  long[] withPrefix(Slots slots, SlotIndex index, String prefix) {
    long sortCost = (long) SORT_COST * index.size();
    credit = Math.min(credit + index.size(), 2 * sortCost);
    if (sorted == null && credit > sortCost) {
      sorted = new TreeMap<>(Keys::compareNames);
      for (long slot : index.all()) {
        sorted.put(slots.id(slot), slot);
      }
    }
    if (sorted == null) {
      byte[] bytes = prefix.getBytes(UTF_8);
      return Arrays.stream(index.all()).filter(slot -> slots.hasIdPrefix(slot, bytes)).toArray();
    }
    // A stream would first count the whole tail.
    LongStream.Builder found = LongStream.builder();
    for (Map.Entry<String, Long> entry : sorted.tailMap(prefix).entrySet()) {
      if (!entry.getKey().startsWith(prefix)) {
        break;
      }
      found.add(entry.getValue());
    }
    return found.build().toArray();
  }

  private void spend() {
    credit = Math.max(0, credit - SORT_COST);
    if (credit == 0) {
      sorted = null;
    }
  }
}
