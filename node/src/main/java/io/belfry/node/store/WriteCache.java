package io.belfry.node.store;

import com.google.protobuf.ByteString;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import io.belfry.node.model.TimeKey;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Jobs that differ from their rows. The Raft log already holds every change, so a job may wait here
 * for a few seconds, and one that comes and goes in that time never reaches RocksDB.
 *
 * <p>When a job is written makes no difference to any answer, so replicas need not agree on it.
 */
final class WriteCache {
  private static final long MAX_AGE_MS = 3_000;
  private static final int EMPTY_CHANGE_BYTES = 56;
  private static final int JOB_OVERHEAD_BYTES = 380;

  /** One id's rows, and what they should become. */
  static final class Change {
    /** Empty once nothing is left to do. */
    String id;

    private final StoredQueue queue;
    private final long sinceMs;
    private int bytes;

    /** What the rows say. With this and {@link #job} both null, nothing is left to do. */
    private @Nullable JobRecord onDisk;

    /** The job as it is now, or null if it has finished. */
    @Nullable JobRecord job;

    /** Null if the rows have it, or the job has none. */
    @Nullable ByteString payload;

    /** Likewise. */
    @Nullable Notes notes;

    private Change(StoredQueue queue, String id, long sinceMs, @Nullable JobRecord onDisk) {
      this.id = id;
      this.queue = queue;
      this.sinceMs = sinceMs;
      this.onDisk = onDisk;
    }
  }

  private final Database database;
  private final RecordCache clean;
  private final Deque<Change> byAge = new ArrayDeque<>();

  /** Finished jobs with rows to remove. Waiting would save them nothing. */
  private final Deque<Change> finished = new ArrayDeque<>();

  private long bytes;
  private long nowMs;

  WriteCache(Database database, RecordCache clean) {
    this.database = database;
    this.clean = clean;
  }

  void setTime(long nowMs) {
    this.nowMs = nowMs;
  }

  /** Roughly the heap that it takes. */
  long bytes() {
    return bytes;
  }

  /** Records a job's next state. A null payload or notes is unchanged, or absent. */
  void put(
      StoredQueue queue,
      @Nullable JobRecord before,
      JobRecord after,
      @Nullable ByteString payload,
      @Nullable Notes notes) {
    Change change = changeOf(queue, after.getId(), before);
    boolean sameBody = before != null && before.getSerial() == after.getSerial();
    if (payload != null || !sameBody) {
      change.payload = payload;
    }
    if (notes != null || !sameBody) {
      change.notes = notes;
    }
    change.job = after;
    resize(
        change,
        JOB_OVERHEAD_BYTES
            + 2 * after.getSerializedSize()
            + (change.payload == null ? 0 : after.getPayloadBytes())
            + (change.notes == null ? 0 : heapBytes(change.notes)));
  }

  private static int heapBytes(Notes notes) {
    int strings = 2 * notes.getHeadersCount() + notes.getPartNamesCount();
    return 2 * notes.getSerializedSize() + 64 * (strings + 1);
  }

  void remove(StoredQueue queue, JobRecord job) {
    Change change = changeOf(queue, job.getId(), job);
    if (change.onDisk == null) {
      queue.changes.remove(job.getId());
      empty(change);
    } else {
      change.job = null;
      change.payload = null;
      change.notes = null;
      resize(change, JOB_OVERHEAD_BYTES);
      finished.add(change);
    }
  }

  /** Drops the changes of a queue that is being deleted. */
  void discard(StoredQueue queue) {
    queue.changes.all().forEach(this::empty);
    queue.changes = new Changes();
  }

  /** Whether enough has gathered, or waited long enough, to be worth a write. */
  boolean wantsWrite(long budgetBytes) {
    while (!byAge.isEmpty() && byAge.getFirst().bytes == 0) {
      byAge.removeFirst();
      bytes -= EMPTY_CHANGE_BYTES;
    }
    return bytes > budgetBytes || finished.size() >= 256 || hasOld(MAX_AGE_MS + 100);
  }

  /**
   * Moves changes into the database's next commit: those of finished jobs, then the oldest. It goes
   * on while over budget, and takes a limited number more for their age.
   */
  void stage(long budgetBytes, int maxForAge) {
    while (!finished.isEmpty()) {
      stage(finished.removeFirst());
    }
    int forAge = 0;
    while (bytes > budgetBytes || (forAge < maxForAge && hasOld(MAX_AGE_MS))) {
      Change change = byAge.removeFirst();
      forAge += change.bytes == 0 ? 0 : 1;
      stage(change);
      bytes -= EMPTY_CHANGE_BYTES;
    }
  }

  private boolean hasOld(long ageMs) {
    // The clock may have stepped either way.
    return !byAge.isEmpty() && Math.abs(nowMs - byAge.getFirst().sinceMs) > ageMs;
  }

  private void stage(Change change) {
    StoredQueue queue = change.queue;
    JobRecord onDisk = change.onDisk;
    JobRecord job = change.job;
    if (onDisk != null) {
      stageRemovals(queue.number(), onDisk, job);
      queue.jobsOnDisk--;
      queue.changes.remove(onDisk.getId());
    }
    if (job != null) {
      stageRows(queue.number(), job, change);
      queue.jobsOnDisk++;
      queue.changes.remove(job.getId());
      clean.put(queue, job);
    }
    empty(change);
  }

  private void stageRemovals(long queue, JobRecord onDisk, @Nullable JobRecord job) {
    database.stage(Table.TIMES, Keys.time(queue, onDisk.getLane(), TimeKey.of(onDisk)), null);
    if (job == null) {
      database.stage(Table.IDS, Keys.id(queue, onDisk.getId()), null);
    }
    boolean bodyGone = job == null || job.getSerial() != onDisk.getSerial();
    if (bodyGone && onDisk.getPayloadBytes() > 0 && !onDisk.hasGathering()) {
      database.stage(Table.BODIES, Keys.body(queue, onDisk.getSerial(), Keys.PAYLOAD_SLOT), null);
    }
    if (onDisk.getNotesBytes() > 0 && (bodyGone || (job != null && job.getNotesBytes() == 0))) {
      database.stage(Table.BODIES, Keys.body(queue, onDisk.getSerial(), Keys.NOTES_SLOT), null);
    }
  }

  private void stageRows(long queue, JobRecord job, Change change) {
    byte[] record = job.toByteArray();
    database.stage(Table.IDS, Keys.id(queue, job.getId()), record);
    database.stage(Table.TIMES, Keys.time(queue, job.getLane(), TimeKey.of(job)), record);
    if (change.payload != null && !change.payload.isEmpty()) {
      byte[] key = Keys.body(queue, job.getSerial(), Keys.PAYLOAD_SLOT);
      database.stage(Table.BODIES, key, change.payload.toByteArray());
    }
    if (change.notes != null && job.getNotesBytes() > 0) {
      byte[] key = Keys.body(queue, job.getSerial(), Keys.NOTES_SLOT);
      database.stage(Table.BODIES, key, change.notes.toByteArray());
    }
  }

  private Change changeOf(StoredQueue queue, String id, @Nullable JobRecord before) {
    Change change = queue.changes.get(id);
    if (change == null) {
      change = new Change(queue, id, nowMs, before);
      queue.changes.add(change);
      byAge.add(change);
      bytes += EMPTY_CHANGE_BYTES;
      if (before != null) {
        clean.remove(queue, id);
      }
    }
    return change;
  }

  /** Leaves a shell, which is dropped when it reaches the head of its list. */
  private void empty(Change change) {
    change.id = "";
    change.onDisk = null;
    change.job = null;
    change.payload = null;
    change.notes = null;
    resize(change, 0);
  }

  private void resize(Change change, int newBytes) {
    bytes += newBytes - change.bytes;
    change.bytes = newBytes;
  }
}
