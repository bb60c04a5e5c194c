package io.belfry.node.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.storage.LogManager;
import com.alipay.sofa.jraft.storage.impl.LogManagerImpl;
import com.alipay.sofa.jraft.util.SegmentList;
import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * JRaft keeps an entry in memory until it is applied, and takes no more once that memory is full.
 * But a restarted leader commits nothing until a majority has its whole log, so a follower that is
 * further behind than its memory holds would never catch up. JRaft offers no way in but reflection.
 */
final class JraftLogMemory {
  private static final Field MANAGER = field(NodeImpl.class, "logManager");
  private static final Field ENTRIES = field(LogManagerImpl.class, "logsInMemory");
  private static final Field LOCK = field(LogManagerImpl.class, "writeLock");

  private JraftLogMemory() {}

  /** Drops the synced entries from a memory that is full of entries that cannot be applied yet. */
  @SuppressWarnings("ReferenceEquality") // An entry that was replaced since must not match.
  static void relieve(NodeImpl node, @Nullable LogEntry lastSynced) {
    LogManager manager = (LogManager) read(MANAGER, node);
    // A follower that is merely slow to apply should go on holding its leader back.
    if (lastSynced == null
        || manager.hasAvailableCapacityToAppendEntries(1)
        || node.getLastAppliedLogIndex() < node.getLastCommittedIndex()) {
      return;
    }
    @SuppressWarnings("unchecked")
    SegmentList<LogEntry> entries = (SegmentList<LogEntry>) read(ENTRIES, manager);
    Lock lock = (Lock) read(LOCK, manager);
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

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw JraftPools.otherRelease(e);
    }
  }

  private static Field field(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw JraftPools.otherRelease(e);
    }
  }
}
