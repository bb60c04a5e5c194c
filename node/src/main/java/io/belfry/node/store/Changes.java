package io.belfry.node.store;

import io.belfry.node.model.IdMap;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One queue's part of the {@link WriteCache}. Keeping it in id order would slow every job down, so
 * it is sorted only for as long as scans by id come often enough to repay that.
 */
final class Changes {
  /** Keeping one change in order costs about as much as passing this many in a scan. */
  private static final int SORT_COST = 16;

  private final IdMap<WriteCache.Change> byId = new IdMap<>();
  private @Nullable NavigableMap<String, WriteCache.Change> sorted;

  /** What order has saved lately, or would have, less what it has cost. */
  private long credit;

  WriteCache.@Nullable Change get(String id) {
    return byId.get(id);
  }

  boolean contains(String id) {
    return byId.contains(id);
  }

  void add(WriteCache.Change change) {
    byId.put(change.id, change);
    if (sorted != null) {
      sorted.put(change.id, change);
    }
    spend();
  }

  void remove(String id) {
    byId.remove(id);
    if (sorted != null) {
      sorted.remove(id);
    }
    spend();
  }

  Collection<WriteCache.Change> all() {
    return byId.values();
  }

  /** At least those changes whose ids have the prefix. */
  Iterable<WriteCache.Change> mayHavePrefix(String prefix) {
    long sortCost = (long) SORT_COST * byId.size();
    credit = Math.min(credit + byId.size(), 2 * sortCost);
    if (sorted == null && credit > sortCost) {
      sorted = new TreeMap<>(Keys::compareNames);
      for (WriteCache.Change change : byId.values()) {
        sorted.put(change.id, change);
      }
    }
    if (sorted == null) {
      return byId.values();
    }
    return sorted.tailMap(prefix).values().stream()
        .takeWhile(change -> change.id.startsWith(prefix))
        .toList();
  }

  private void spend() {
    credit = Math.max(0, credit - SORT_COST);
    if (credit == 0) {
      sorted = null;
    }
  }
}
