package io.belfry.node.raft;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.alipay.sofa.jraft.conf.ConfigurationEntry;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.option.LogStorageOptions;
import com.alipay.sofa.jraft.storage.LogStorage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The Raft log, as {@link Segment} files and a {@link SyncMark}.
 *
 * <p>JRaft's own storage is a RocksDB, which takes a flipped bit or a cut tail in its write-ahead
 * log for a torn write and opens with entries missing. A node must not vote on such a log.
 *
 * <p>JRaft's disk thread writes, one background thread calls {@link #tidy}, another {@link
 * #syncMark}, and any may read.
 */
final class SegmentLog implements LogStorage, Closeable {
  /** JRaft checks that an entry is held and then reads it, so files outlive their truncation. */
  private static final long DELETE_DELAY_NANOS = SECONDS.toNanos(1);

  private final Path directory;
  private final long segmentBytes;
  private final Failure failure;
  private final SyncMark mark;
  private final Spares spares;
  private final List<ConfigurationEntry> configurations;
  private final boolean torn;
  private final ConcurrentSkipListMap<Long, Segment> segments = new ConcurrentSkipListMap<>();
  private final RecentEntries recent = new RecentEntries();
  private final Stall writing = new Stall();
  private final Object deleting = new Object();
  private volatile LogId lastId = new LogId();
  private volatile @Nullable LogEntry lastAppended;
  private volatile long firstIndexNeeded;
  private volatile Runnable onMarkRaised = () -> {};

  /** After a write that failed, nothing says where in its file the next would land. */
  private volatile boolean broken;

  // Only tidy() uses these two.
  private long firstIndexSeen;
  private long firstIndexSeenNanos = System.nanoTime();

  private interface Write {
    void run() throws IOException;
  }

  static void create(Path directory) throws IOException {
    Disk.createDirectory(directory);
    SyncMark.create(directory.resolve(LogScan.SYNC_MARK));
  }

  /** Opens a log, or throws a {@link DamageException}. */
  SegmentLog(Path directory, long snapshotIndex, long segmentBytes, Failure failure)
      throws IOException {
    LogScan scan = LogScan.of(directory, snapshotIndex);
    this.directory = directory;
    this.segmentBytes = segmentBytes;
    this.failure = failure;
    this.configurations = scan.configurations();
    this.torn = scan.torn();
    this.spares = new Spares(directory);
    this.mark = new SyncMark(directory.resolve(LogScan.SYNC_MARK));
    scan.segments().forEach(segment -> segments.put(segment.firstIndex(), segment));
    findLastId();
    mark.setAndSync(Math.max(lastId.getIndex(), snapshotIndex));
  }

  /** See {@link LogScan#torn}. */
  boolean wasTorn() {
    return torn;
  }

  /** The last synced entry, or zeros. */
  LogId lastId() {
    return lastId;
  }

  /** The very object that was synced last. It may have been truncated since. */
  @Nullable LogEntry lastAppended() {
    return lastAppended;
  }

  Stall writing() {
    return writing;
  }

  @Override
  public boolean init(LogStorageOptions options) {
    configurations.forEach(options.getConfigurationManager()::add);
    return true;
  }

  @Override
  public long getFirstLogIndex() {
    Map.Entry<Long, Segment> first = segments.firstEntry();
    return first == null ? 1 : first.getKey();
  }

  @Override
  public long getLastLogIndex() {
    return lastId.getIndex();
  }

  @Override
  public @Nullable LogEntry getEntry(long index) {
    LogEntry entry = recent.get(index);
    if (entry != null) {
      return entry;
    }
    Map.Entry<Long, Segment> holder = segments.floorEntry(index);
    if (holder == null || index > lastId.getIndex()) {
      return null;
    }
    try {
      return holder.getValue().read(index);
    } catch (IOException e) {
      failure.raise("cannot read the log", e);
      return null;
    }
  }

  @Override
  @SuppressWarnings("deprecation") // The interface still requires it.
  public long getTerm(long index) {
    LogEntry entry = getEntry(index);
    return entry == null ? 0 : entry.getId().getTerm();
  }

  @Override
  public boolean appendEntry(LogEntry entry) {
    return appendEntries(List.of(entry)) == 1;
  }

  @Override
  public int appendEntries(List<LogEntry> entries) {
    return entries.isEmpty() || !write(() -> append(entries)) ? 0 : entries.size();
  }

  private void append(List<LogEntry> entries) throws IOException {
    Segment tail = tailFor(entries.get(0).getId().getIndex());
    for (LogEntry entry : entries) {
      checkState(
          entry.getId().getIndex() == tail.lastIndex() + 1,
          "%s does not follow entry %s",
          entry.getId(),
          tail.lastIndex());
      tail.append(entry);
    }
    tail.sync();
    mark.set(tail.lastIndex());
    onMarkRaised.run();
    entries.forEach(recent::add);
    lastAppended = entries.get(entries.size() - 1);
    lastId = entries.get(entries.size() - 1).getId().copy();
  }

  private Segment tailFor(long nextIndex) throws IOException {
    Map.Entry<Long, Segment> last = segments.lastEntry();
    if (last != null && last.getValue().bytes() < segmentBytes) {
      return last.getValue();
    }
    Segment fresh = spares.begin(last == null ? nextIndex : lastId.getIndex() + 1);
    segments.put(fresh.firstIndex(), fresh);
    Disk.syncDirectory(directory);
    return fresh;
  }

  @Override
  public boolean truncatePrefix(long firstIndexKept) {
    firstIndexNeeded = firstIndexKept;
    return firstIndexKept <= lastId.getIndex() + 1 || reset(firstIndexKept);
  }

  @Override
  public boolean truncateSuffix(long lastIndexKept) {
    return write(
        () -> {
          mark.setAndSync(lastIndexKept);
          dropAfter(lastIndexKept);
        });
  }

  /** Empties the log. A snapshot on disk covers all that comes before the given index. */
  @Override
  public boolean reset(long nextLogIndex) {
    return write(
        () -> {
          mark.setAndSync(nextLogIndex - 1);
          dropAfter(0);
        });
  }

  /** Works from the end, so that a crash leaves a prefix of the log. */
  private void dropAfter(long lastIndexKept) throws IOException {
    synchronized (deleting) {
      recent.clear();
      for (Segment segment : segments.descendingMap().values()) {
        if (segment.firstIndex() > lastIndexKept) {
          segments.remove(segment.firstIndex());
          segment.delete();
        } else if (segment.lastIndex() > lastIndexKept) {
          segment.cutAfter(lastIndexKept);
        }
      }
      findLastId();
    }
  }

  private void findLastId() throws IOException {
    Map.Entry<Long, Segment> last = segments.lastEntry();
    lastId = last == null ? new LogId() : last.getValue().read(last.getValue().lastIndex()).getId();
  }

  private boolean write(Write write) {
    if (broken) {
      return false;
    }
    writing.begin();
    try {
      write.run();
      return true;
    } catch (IOException | RuntimeException e) {
      broken = true;
      failure.raise("cannot write the log in " + directory, e);
      return false;
    } finally {
      writing.end();
    }
  }

  /** Names who is told, on the writer's thread, that {@link #syncMark} has work to do. */
  void onMarkRaised(Runnable listener) {
    onMarkRaised = listener;
  }

  void syncMark() throws IOException {
    mark.syncIfChanged();
  }

  /** Gives up the files that are no longer needed. */
  void tidy(long nowNanos) throws IOException {
    long needed = firstIndexNeeded;
    spares.dropUnused(nowNanos);
    if (nowNanos - firstIndexSeenNanos < DELETE_DELAY_NANOS) {
      return;
    }
    synchronized (deleting) {
      for (Segment segment : segments.values()) {
        Long next = segments.higherKey(segment.firstIndex());
        if (next == null || next > firstIndexSeen) {
          break;
        }
        segments.remove(segment.firstIndex());
        spares.add(segment, nowNanos);
      }
    }
    firstIndexSeen = needed;
    firstIndexSeenNanos = nowNanos;
  }

  /** Does nothing: whoever opened the log closes it, even if JRaft never started. */
  @Override
  public void shutdown() {}

  @Override
  public void close() throws IOException {
    try (mark) {
      for (Segment segment : segments.values()) {
        segment.close();
      }
      spares.dropAll();
    }
  }
}
