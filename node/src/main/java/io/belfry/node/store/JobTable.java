package io.belfry.node.store;

import com.google.common.collect.Ordering;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Notes;
import io.belfry.node.model.TimeKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The unfinished jobs, by id and in time order, with their payloads, notes and parts. */
public final class JobTable {
  private static final int MAX_PARTS_REMOVED_SINGLY = 16;
  private static final Comparator<JobRecord> BY_TIME = Comparator.comparing(TimeKey::of);
  private static final Comparator<JobRecord> BY_ID =
      Comparator.comparing(JobRecord::getId, Keys::compareNames);

  /** No job with this prefix comes before this id, so a scan can skip the tombstones there. */
  record PrefixStart(String prefix, String id) {}

  private final Database database;
  private final Rows rows;
  private final WriteCache changes;
  private final RecordCache clean;

  JobTable(Database database, Rows rows, WriteCache changes, RecordCache clean) {
    this.database = database;
    this.rows = rows;
    this.changes = changes;
    this.clean = clean;
  }

  public @Nullable JobRecord find(StoredQueue queue, String id) {
    WriteCache.Change change = queue.changes.get(id);
    if (change != null) {
      return change.job;
    }
    if (queue.jobsOnDisk == 0) {
      return null;
    }
    JobRecord cached = clean.get(queue, id);
    if (cached != null) {
      return cached;
    }
    byte[] row = database.get(Table.IDS, Keys.id(queue.number(), id));
    return row == null ? null : Database.parse(JobRecord.parser(), row);
  }

  /**
   * Stores a job's next state.
   *
   * @param before what {@link #find} gives for its id
   * @param payload null if unchanged or absent; a new one needs a new serial
   * @param notes null if unchanged or absent
   */
  public void put(
      StoredQueue queue,
      @Nullable JobRecord before,
      JobRecord after,
      @Nullable ByteString payload,
      @Nullable Notes notes) {
    if (before != null) {
      queue.addToCount(before.getLane(), -1);
      if (before.getSerial() != after.getSerial()) {
        removeParts(queue, before);
      }
    } else if (queue.prefixStart != null
        && after.getId().startsWith(queue.prefixStart.prefix())
        && Keys.compareNames(after.getId(), queue.prefixStart.id()) < 0) {
      queue.prefixStart = new PrefixStart(queue.prefixStart.prefix(), after.getId());
    }
    queue.addToCount(after.getLane(), 1);
    changes.put(queue, before, after, payload, notes);
  }

  /** Removes a job, as {@link #find} gives it. */
  public void remove(StoredQueue queue, JobRecord job) {
    queue.addToCount(job.getLane(), -1);
    removeParts(queue, job);
    changes.remove(queue, job);
  }

  public ByteString payload(StoredQueue queue, JobRecord job) {
    if (job.getPayloadBytes() == 0 || job.hasGathering()) {
      return ByteString.EMPTY;
    }
    WriteCache.Change change = queue.changes.get(job.getId());
    if (change != null && change.payload != null) {
      return change.payload;
    }
    return UnsafeByteOperations.unsafeWrap(body(queue, job, Keys.PAYLOAD_SLOT));
  }

  public Notes notes(StoredQueue queue, JobRecord job) {
    if (job.getNotesBytes() == 0) {
      return Notes.getDefaultInstance();
    }
    WriteCache.Change change = queue.changes.get(job.getId());
    if (change != null && change.notes != null) {
      return change.notes;
    }
    return Database.parse(Notes.parser(), body(queue, job, Keys.NOTES_SLOT));
  }

  /** A gathered job's part, numbered from zero in order of arrival. */
  public ByteString part(StoredQueue queue, JobRecord job, int part) {
    return UnsafeByteOperations.unsafeWrap(body(queue, job, Keys.FIRST_PART_SLOT + part));
  }

  public void putPart(StoredQueue queue, long serial, int part, ByteString payload) {
    byte[] key = Keys.body(queue.number(), serial, Keys.FIRST_PART_SLOT + part);
    rows.set(Table.BODIES, key, payload.toByteArray());
  }

  /** The first jobs of a lane from one place up to, but not including, another. */
  public List<JobRecord> inTimeOrder(
      StoredQueue queue, Lane lane, TimeKey from, TimeKey until, int limit) {
    if (!from.isBefore(until) || queue.count(lane) == 0) {
      return List.of();
    }
    KeyRange range =
        new KeyRange(Keys.time(queue.number(), lane, from), Keys.time(queue.number(), lane, until));
    Predicate<JobRecord> inRange =
        job ->
            job.getLane() == lane
                && !TimeKey.of(job).isBefore(from)
                && TimeKey.of(job).isBefore(until);
    return scan(queue, Table.TIMES, range, queue.changes.all(), inRange, BY_TIME, limit);
  }

  /** Keeps at hand a job, as it is now, that will be asked for soon. */
  public void expect(StoredQueue queue, JobRecord job) {
    if (!queue.changes.contains(job.getId())) {
      clean.put(queue, job);
    }
  }

  /** The first jobs, in id order, whose ids have a prefix and are not before {@code fromId}. */
  public List<JobRecord> inIdOrder(StoredQueue queue, String prefix, String fromId, int limit) {
    PrefixStart known = queue.prefixStart;
    String first = known != null && known.prefix().equals(prefix) ? known.id() : prefix;
    boolean fromFirst = Keys.compareNames(fromId, first) <= 0;
    String start = fromFirst ? first : fromId;
    if (!start.startsWith(prefix)) {
      return List.of();
    }
    KeyRange range =
        new KeyRange(
            Keys.id(queue.number(), start),
            KeyRange.withPrefix(Keys.id(queue.number(), prefix)).end());
    Predicate<JobRecord> inRange =
        job -> job.getId().startsWith(prefix) && Keys.compareNames(job.getId(), start) >= 0;
    List<JobRecord> found =
        scan(queue, Table.IDS, range, queue.changes.mayHavePrefix(prefix), inRange, BY_ID, limit);
    if (fromFirst && found.size() == limit) {
      queue.prefixStart = new PrefixStart(prefix, found.get(0).getId());
    }
    return found;
  }

  /** Merges the rows of a range with the queue's unwritten changes, which the cache bounds. */
  private List<JobRecord> scan(
      StoredQueue queue,
      Table table,
      KeyRange range,
      Iterable<WriteCache.Change> unwritten,
      Predicate<JobRecord> inRange,
      Comparator<JobRecord> order,
      int limit) {
    List<JobRecord> found = new ArrayList<>();
    if (queue.jobsOnDisk > 0) {
      database.scan(
          table,
          range,
          (key, value) -> {
            JobRecord job = Database.parse(JobRecord.parser(), value);
            if (!queue.changes.contains(job.getId())) {
              found.add(job);
            }
            return found.size() < limit;
          });
    }
    int rowCount = found.size();
    JobRecord last = rowCount == limit ? found.get(rowCount - 1) : null;
    for (WriteCache.Change change : unwritten) {
      JobRecord job = change.job;
      if (job != null && inRange.test(job) && (last == null || order.compare(job, last) < 0)) {
        found.add(job);
      }
    }
    return found.size() == rowCount ? found : Ordering.from(order).leastOf(found, limit);
  }

  private byte[] body(StoredQueue queue, JobRecord job, int slot) {
    byte[] row = rows.get(Table.BODIES, Keys.body(queue.number(), job.getSerial(), slot));
    if (row == null) {
      throw new StoreException("row " + slot + " of job serial " + job.getSerial() + " is missing");
    }
    return row;
  }

  private void removeParts(StoredQueue queue, JobRecord job) {
    int end = Keys.FIRST_PART_SLOT + job.getGathering().getReceivedParts();
    if (end > Keys.FIRST_PART_SLOT + MAX_PARTS_REMOVED_SINGLY) {
      rows.abandon(
          Table.BODIES,
          new KeyRange(
              Keys.body(queue.number(), job.getSerial(), Keys.FIRST_PART_SLOT),
              Keys.body(queue.number(), job.getSerial(), end)));
      return;
    }
    for (int slot = Keys.FIRST_PART_SLOT; slot < end; slot++) {
      rows.set(Table.BODIES, Keys.body(queue.number(), job.getSerial(), slot), null);
    }
  }
}
