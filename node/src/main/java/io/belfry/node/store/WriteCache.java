package io.belfry.node.store;

import static io.belfry.node.store.Arena.NONE;

import com.google.protobuf.ByteString;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Jobs that differ from their rows. The Raft log already holds every change, so a job may wait here
 * for a few seconds, and one that comes and goes in that time never reaches RocksDB.
 *
 * <p>When a job is written makes no difference to any answer, so replicas need not agree on it.
 */
final class WriteCache {
  private static final long MAX_AGE_MS = 3_000;

  /**
   * Jobs that will not come due here may fill only this part of the budget. Just a cancel can spare
   * them RocksDB, and until then each snapshot has to save them.
   */
  private static final int FAR_SHARE = 4;

  // Rows are written in runs, since a sorted run costs less for each row. These bound a run.
  private static final int RUN_OF_JOBS = 4_096;
  private static final long RUN_BYTES = 2 << 20;

  /** Deliveries wait while a run is written, so under a light load runs are short and frequent. */
  private static final long RUN_MS = 25;

  /** More jobs than this finishing in {@link #RUN_MS} are a drain, which gains by full runs. */
  private static final int DRAIN_JOBS = 256;

  final Slots slots = new Slots(new Arena());
  private final Database database;
  private final RecordCache clean;
  private final IdFilter ids;
  private final Batch batch = new Batch();
  private final HashedId.Memo hashes = new HashedId.Memo();

  /** The queues that have slots, by number. */
  private final Map<Long, StoredQueue> queues = new HashMap<>();

  /** The slots of finished jobs with rows to remove. Waiting would save them nothing. */
  private final List<Long> finished = new ArrayList<>();

  private long finishedSinceMs;
  private long indexed;
  private int jobsGainedInBatch;
  private long nowMs;

  WriteCache(Database database, RecordCache clean, IdFilter ids) {
    this.ids = ids;
    this.database = database;
    this.clean = clean;
  }

  void setTime(long nowMs) {
    this.nowMs = nowMs;
  }

  /** Roughly the heap that it takes. */
  long bytes() {
    return slots.bytes() + indexed * SlotIndex.ENTRY_BYTES;
  }

  /** Makes it quicker to find these ids, in this order. Returns a sum of no meaning. */
  long touch(StoredQueue queue, List<String> jobIds) {
    return queue.slots.touch(slots, hashes.expect(jobIds));
  }

  /** The slot of an id, or {@link Arena#NONE} if its rows are right. */
  long find(StoredQueue queue, String id) {
    SlotIndex index = queue.slots;
    return index.size() == 0 ? NONE : index.slotAt(index.locate(slots, hashes.of(id)));
  }

  /** Records a job's next state. A null payload or notes is unchanged, or absent. */
  void put(
      StoredQueue queue,
      @Nullable JobRecord before,
      JobRecord after,
      @Nullable ByteString payload,
      @Nullable Notes notes) {
    HashedId id = hashes.of(after.getId());
    int at = queue.slots.locate(slots, id);
    long slot = queue.slots.slotAt(at);
    if (slot == NONE) {
      slot = addSlot(queue, after.getId(), id.bytes, before);
      queue.slots.add(at, id, slot, after);
    } else {
      queue.slots.update(at, after);
    }
    slots.setJob(slot, after);
    boolean sameBody = before != null && before.getSerial() == after.getSerial();
    if (payload != null || !sameBody) {
      slots.setPayload(slot, payload);
    }
    if (notes != null || !sameBody) {
      slots.setNotes(slot, notes);
    }
  }

  void remove(StoredQueue queue, JobRecord job) {
    HashedId id = hashes.of(job.getId());
    int at = queue.slots.locate(slots, id);
    long slot = queue.slots.slotAt(at);
    if (slot == NONE) {
      slot = addSlot(queue, job.getId(), id.bytes, job);
      queue.slots.add(at, id, slot, null);
    } else if (slots.hasRows(slot)) {
      queue.slots.update(at, null);
    } else {
      slots.spend(slot);
      forget(queue, job.getId(), at);
      return;
    }
    slots.finish(slot);
    if (finished.isEmpty()) {
      finishedSinceMs = nowMs;
    }
    finished.add(slot);
  }

  /** Drops the changes of a queue that is being deleted. */
  void discard(StoredQueue queue) {
    for (long slot : queue.slots.all()) {
      slots.spend(slot);
    }
    finished.removeIf(slots::isSpent);
    indexed -= queue.slots.size();
    queues.remove(queue.number());
    queue.slots = new SlotIndex();
    queue.idOrder = new IdOrder();
  }

  /** The queue of the job that would be written first, if that is due within this of a time. */
  @Nullable StoredQueue queueOfOldestIfDueNear(long timeMs, long withinMs) {
    long oldest = slots.oldest();
    boolean isNear =
        oldest != NONE
            && slots.hasJob(oldest)
            && slots.dueTimeMs(oldest) >= timeMs - withinMs
            && slots.dueTimeMs(oldest) <= timeMs + withinMs;
    return isNear ? queues.get(slots.queue(oldest)) : null;
  }

  /** Writes a run of changes, if it is over budget or enough have finished or are ripe. */
  void writeIfDue(long budgetBytes) {
    long runBytes = Math.min(budgetBytes / 16, RUN_BYTES);
    long farBytes = budgetBytes / FAR_SHARE;
    boolean hasRipe = hasRipe(MAX_AGE_MS + RUN_MS, farBytes + runBytes);
    if (bytes() > budgetBytes) {
      write(budgetBytes - runBytes, farBytes);
    } else if (hasRipe || hasRunOfFinished()) {
      write(budgetBytes, farBytes);
    }
  }

  private boolean hasRunOfFinished() {
    return finished.size() > DRAIN_JOBS
        ? finished.size() >= RUN_OF_JOBS
        : !finished.isEmpty() && Math.abs(nowMs - finishedSinceMs) > RUN_MS;
  }

  /**
   * Writes the changes of finished jobs, and then the oldest. It goes on while over budget, and
   * takes a limited number more that are ripe.
   */
  private void write(long budgetBytes, long farBytes) {
    for (long slot : finished) {
      // An id that was used again and finished again is listed twice.
      if (!slots.isSpent(slot)) {
        stage(slot);
        slots.spend(slot);
      }
    }
    finished.clear();
    for (int count = 0; slots.oldest() != NONE; count++) {
      if (bytes() <= budgetBytes && (count >= RUN_OF_JOBS || !hasRipe(MAX_AGE_MS, farBytes))) {
        break;
      }
      stage(slots.oldest());
      slots.dropOldest();
    }
    writeBatch();
  }

  private void writeBatch() {
    database.write(batch);
    database.idsGrew(jobsGainedInBatch);
    jobsGainedInBatch = 0;
  }

  /** Whether the oldest change has waited long enough. */
  private boolean hasRipe(long ageMs, long farBytes) {
    long oldest = slots.oldest();
    // The clock may have stepped either way.
    return oldest != NONE
        && (Math.abs(nowMs - slots.sinceMs(oldest)) > ageMs
            || (bytes() > farBytes && slots.waitsBeyond(oldest, nowMs + MAX_AGE_MS)));
  }

  private void stage(long slot) {
    JobChange change = slots.change(slot);
    StoredQueue queue = Objects.requireNonNull(queues.get(change.queue()));
    change.writeTo(batch);
    forget(queue, change.id(), queue.slots.locate(slots, new HashedId(change.id())));
    if (change.onDisk() != null) {
      queue.jobsOnDisk--;
      jobsGainedInBatch--;
    }
    if (change.job() != null) {
      queue.jobsOnDisk++;
      jobsGainedInBatch++;
      if (change.onDisk() == null) {
        ids.add(Keys.id(change.queue(), change.id()));
      }
    }
    if (batch.isFull()) {
      writeBatch();
    }
  }

  private long addSlot(StoredQueue queue, String id, byte[] idBytes, @Nullable JobRecord onDisk) {
    if (queue.slots.size() == 0) {
      queues.put(queue.number(), queue);
    }
    if (onDisk != null) {
      clean.remove(queue, id);
    }
    long slot = slots.add(queue.number(), idBytes, nowMs, onDisk);
    queue.idOrder.added(id, slot);
    indexed++;
    return slot;
  }

  private void forget(StoredQueue queue, String id, int at) {
    queue.slots.remove(at);
    queue.idOrder.removed(id);
    indexed--;
    if (queue.slots.size() == 0) {
      queues.remove(queue.number());
    }
  }
}
