package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.impl.LogManagerImpl;
import com.alipay.sofa.jraft.util.SegmentList;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * JRaft keeps an entry in memory until it is applied, and takes no more once that memory is full.
 * But a restarted leader commits nothing until a majority has its whole log, so a follower that is
 * further behind than its memory holds would never catch up. JRaft offers no way in but reflection.
 */
final class JraftLogMemory {
  private static final VarHandle MANAGER = JraftFields.open(NodeImpl.class, "logManager");
  private static final VarHandle ENTRIES = JraftFields.open(LogManagerImpl.class, "logsInMemory");
  private static final VarHandle LOCK = JraftFields.open(LogManagerImpl.class, "writeLock");

  private JraftLogMemory() {}

  /** Drops the synced entries from a memory that is full of entries that cannot be applied yet. */
  @SuppressWarnings("ReferenceEquality") // An entry that was replaced since must not match.
  static void relieve(NodeImpl node, @Nullable LogEntry lastSynced) {
    LogManagerImpl manager = (LogManagerImpl) MANAGER.get(node);
    // A follower that is merely slow to apply should go on holding its leader back.
    if (lastSynced == null
        || manager.hasAvailableCapacityToAppendEntries(1)
        || node.getLastAppliedLogIndex() < node.getLastCommittedIndex()) {
      return;
    }
    @SuppressWarnings("unchecked")
    SegmentList<LogEntry> entries = (SegmentList<LogEntry>) ENTRIES.get(manager);
    Lock lock = (Lock) LOCK.get(manager);
    long index = lastSynced.getId().getIndex();
    lock.lock();
    try {
      long offset = entries.isEmpty() ? -1 : index - entries.peekFirst().getId().getIndex();
      // Writes reach the disk in order, so all that is before a synced entry is synced too.
      if (offset >= 0 && offset < entries.size() && entries.get((int) offset) == lastSynced) {
        entries.removeFromFirstWhen(entry -> entry.getId().getIndex() <= index);
      }
    } finally {
      lock.unlock();
    }
  }
}
