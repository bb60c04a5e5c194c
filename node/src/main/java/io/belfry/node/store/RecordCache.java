package io.belfry.node.store;

import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Records;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records that were just paged in, and equal their rows. It spares a lease one random read for each
 * job. A record leaves when its job changes, so the oldest is the one to evict.
 */
final class RecordCache {
  private static final int RECORD_OVERHEAD_BYTES = 80;

  private record Key(long queue, String id) {}

  private final Map<Key, JobRecord> records = new LinkedHashMap<>();
  private final long budgetBytes;
  private long bytes;

  RecordCache(long budgetBytes) {
    this.budgetBytes = budgetBytes;
  }

  @Nullable JobRecord get(StoredQueue queue, String id) {
    return records.isEmpty() ? null : records.get(new Key(queue.number(), id));
  }

  void put(StoredQueue queue, JobRecord job) {
    bytes += sizeOf(job) - sizeOf(records.put(new Key(queue.number(), job.getId()), job));
    for (Iterator<JobRecord> oldest = records.values().iterator(); bytes > budgetBytes; ) {
      bytes -= sizeOf(oldest.next());
      oldest.remove();
    }
  }

  void remove(StoredQueue queue, String id) {
    bytes -= sizeOf(records.remove(new Key(queue.number(), id)));
  }

  private static int sizeOf(@Nullable JobRecord job) {
    return job == null ? 0 : RECORD_OVERHEAD_BYTES + Records.heapBytes(job);
  }
}
