package io.belfry.node.raft;

import com.alipay.sofa.jraft.entity.LogEntry;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The newest entries of the log. JRaft forgets an entry once it is applied, yet reads the last one
 * whole for each heartbeat, and the slower follower still needs the few before. Any thread may call
 * it.
 */
final class RecentEntries {
  /** More would crowd the collector's survivor space, and push other objects into the old one. */
  private static final long MAX_BYTES = 2 << 20;

  /**
   * Small entries would otherwise stay for seconds, and lengthen each of the collector's pauses.
   */
  private static final int MAX_ENTRIES = 128;

  private final TreeMap<Long, LogEntry> entries = new TreeMap<>();
  private long bytes;

  synchronized void add(LogEntry entry) {
    entries.put(entry.getId().getIndex(), entry);
    bytes += entry.estimatedSize();
    while (entries.size() > MAX_ENTRIES || (bytes > MAX_BYTES && entries.size() > 1)) {
      bytes -= entries.pollFirstEntry().getValue().estimatedSize();
    }
  }

  synchronized @Nullable LogEntry get(long index) {
    return entries.get(index);
  }

  synchronized void clear() {
    entries.clear();
    bytes = 0;
  }
}
