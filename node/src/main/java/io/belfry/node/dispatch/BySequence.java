package io.belfry.node.dispatch;

import io.belfry.node.model.JobRecord;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A hash map by a job's sequence number, which no other job has. Jobs that came together lie
 * together in it, as they would not by id, so the processor's cache mostly has the next one.
 *
 * <p>It gives its memory back as it empties, or each queue would keep the table of its largest
 * burst for ever.
 */
final class BySequence<V> {
  private static final int SMALL = 12;

  private Map<Long, V> entries = new HashMap<>();
  private int peak;

  @Nullable V get(JobRecord job) {
    return entries.get(job.getSequence());
  }

  void put(JobRecord job, V value) {
    entries.put(job.getSequence(), value);
    peak = Math.max(peak, entries.size());
  }

  void remove(JobRecord job) {
    entries.remove(job.getSequence());
    if (peak > SMALL && entries.size() < peak / 8) {
      entries = new HashMap<>(entries);
      peak = entries.size();
    }
  }

  int size() {
    return entries.size();
  }

  /** A view that is good until the next removal. */
  Collection<V> values() {
    return entries.values();
  }
}
