package io.belfry.node.store;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import io.belfry.node.store.JobScans.PrefixStart;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished jobs, by id, with their payloads, notes and parts. {@link JobScans} lists them.
 */
public final class JobTable {
  private static final int MAX_PARTS_REMOVED_SINGLY = 16;
  private static final int MIN_PREFETCH = 8;

  private final Database database;
  private final Rows rows;
  private final WriteCache changes;
  private final RecordCache clean;
  private final IdFilter ids;

  @SuppressWarnings("UnusedVariable") // Without it the compiler would leave out the reads.
  private long touched;

  JobTable(Database database, Rows rows, WriteCache changes, RecordCache clean, IdFilter ids) {
    this.ids = ids;
    this.database = database;
    this.rows = rows;
    this.changes = changes;
    this.clean = clean;
  }

  /** Makes it quicker to {@link #find} these jobs soon after. */
  public <T> void prefetch(@Nullable StoredQueue queue, List<T> jobs, Function<T, String> id) {
    if (queue != null && jobs.size() >= MIN_PREFETCH) {
      touched += changes.touch(queue, Lists.transform(jobs, id::apply));
    }
  }

  public @Nullable JobRecord find(StoredQueue queue, String id) {
    long slot = changes.find(queue, id);
    if (slot != Arena.NONE) {
      return changes.slots.job(slot, id);
    }
    if (queue.jobsOnDisk == 0) {
      return null;
    }
    JobRecord cached = clean.get(queue, id);
    if (cached != null) {
      return cached;
    }
    byte[] row = ids.get(Keys.id(queue.number(), id));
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

  /** The payload of each job. Those on disk are read together, for far less than one by one. */
  public List<ByteString> payloads(StoredQueue queue, List<JobRecord> jobs) {
    List<ByteString> payloads = new ArrayList<>(jobs.size());
    List<Integer> onDisk = new ArrayList<>();
    for (JobRecord job : jobs) {
      ByteString held = heldPayload(queue, job);
      if (held == null) {
        onDisk.add(payloads.size());
      }
      payloads.add(held == null ? ByteString.EMPTY : held);
    }
    if (onDisk.isEmpty()) {
      return payloads;
    }
    List<byte @Nullable []> read =
        PayloadRows.read(
            database,
            queue.number(),
            onDisk.stream().mapToLong(place -> jobs.get(place).getSerial()).toArray());
    for (int i = 0; i < read.size(); i++) {
      int place = onDisk.get(i);
      byte[] row = require(read.get(i), jobs.get(place), Keys.PAYLOAD_SLOT);
      payloads.set(place, UnsafeByteOperations.unsafeWrap(row));
    }
    return payloads;
  }

  /** Null if only the database has it. */
  private @Nullable ByteString heldPayload(StoredQueue queue, JobRecord job) {
    if (job.getPayloadBytes() == 0 || job.hasGathering()) {
      return ByteString.EMPTY;
    }
    long slot = changes.find(queue, job.getId());
    return slot == Arena.NONE ? null : changes.slots.payload(slot);
  }

  public Notes notes(StoredQueue queue, JobRecord job) {
    if (job.getNotesBytes() == 0) {
      return Notes.getDefaultInstance();
    }
    long slot = changes.find(queue, job.getId());
    Notes held = slot == Arena.NONE ? null : changes.slots.notes(slot);
    return held != null ? held : Database.parse(Notes.parser(), body(queue, job, Keys.NOTES_SLOT));
  }

  /** A gathered job's part, numbered from zero in order of arrival. */
  public ByteString part(StoredQueue queue, JobRecord job, int part) {
    return UnsafeByteOperations.unsafeWrap(body(queue, job, Keys.FIRST_PART_SLOT + part));
  }

  public void putPart(StoredQueue queue, long serial, int part, ByteString payload) {
    byte[] key = Keys.body(queue.number(), serial, Keys.FIRST_PART_SLOT + part);
    rows.set(Table.BODIES, key, payload.toByteArray());
  }

  /** Keeps at hand a job, as it is now, that will be asked for soon. False if it is at hand. */
  public boolean expect(StoredQueue queue, JobRecord job) {
    boolean onlyOnDisk = queue.jobsOnDisk > 0 && changes.find(queue, job.getId()) == Arena.NONE;
    if (onlyOnDisk) {
      clean.put(queue, job);
    }
    return onlyOnDisk;
  }

  private byte[] body(StoredQueue queue, JobRecord job, int slot) {
    return require(
        rows.get(Table.BODIES, Keys.body(queue.number(), job.getSerial(), slot)), job, slot);
  }

  private static byte[] require(byte @Nullable [] row, JobRecord job, int slot) {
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
