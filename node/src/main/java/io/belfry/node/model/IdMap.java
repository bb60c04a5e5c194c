package io.belfry.node.model;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A hash map by job id that gives its memory back as it empties. With a plain one, each queue would
 * keep the table of its largest burst for ever.
 */
public final class IdMap<V> {
  private static final int SMALL = 12;

  private Map<String, V> entries = new HashMap<>();
  private int peak;

  public @Nullable V get(String id) {
    return entries.get(id);
  }

  public boolean contains(String id) {
    return entries.containsKey(id);
  }

  public void put(String id, V value) {
    entries.put(id, value);
    peak = Math.max(peak, entries.size());
  }

  public void remove(String id) {
    entries.remove(id);
    if (peak > SMALL && entries.size() < peak / 8) {
      entries = new HashMap<>(entries);
      peak = entries.size();
    }
  }

  public int size() {
    return entries.size();
  }

  /** A view that is good until the next removal. */
  public Collection<V> values() {
    return entries.values();
  }
}
