package io.belfry.node.store;

import static io.belfry.node.store.Arena.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The changes of the {@link WriteCache}, as a list in an {@link Arena}, oldest first. A slot is
 * known by its address, and says what one id's rows are and what they should become. All that it
 * refers to was allocated after it, so the arena is freed up to the oldest slot.
 */
@SuppressWarnings("ByteBufferBackingArray") // Each chunk of an arena wraps a whole array.
final class Slots {
  private static final int NEXT = 0;
  private static final int QUEUE = 8;
  private static final int SINCE_MS = 16;
  private static final int ARENA_BYTES_BEFORE = 24;
  private static final int ON_DISK = 32;
  private static final int PAYLOAD = 40;
  private static final int NOTES = 48;
  private static final int STATE = 56;
  private static final int RECORD = 58;
  private static final int ID_LENGTH = RECORD + PackedRecord.BYTES;
  private static final int ID = ID_LENGTH + Short.BYTES;

  private static final byte HAS_JOB = 1;
  private static final byte FINISHED = 2;
  private static final byte SPENT = 3;

  private final Arena arena;
  private long oldest = NONE;
  private long newest = NONE;

  Slots(Arena arena) {
    this.arena = arena;
  }

  /** Adds a slot, which must be given a job or be finished. */
  long add(long queue, byte[] id, long nowMs, @Nullable JobRecord onDisk) {
    long bytesBefore = arena.usedBytes();
    long slot = arena.allocate(ID + id.length);
    long rows = onDisk == null ? NONE : arena.allocate(PackedRecord.BYTES);
    if (onDisk != null) {
      PackedRecord.write(arena, rows, onDisk);
    }
    int at = Arena.offset(slot);
    arena
        .write(slot)
        .putLong(at + NEXT, NONE)
        .putLong(at + QUEUE, queue)
        .putLong(at + SINCE_MS, nowMs)
        .putLong(at + ARENA_BYTES_BEFORE, bytesBefore)
        .putLong(at + ON_DISK, rows)
        .putLong(at + PAYLOAD, NONE)
        .putLong(at + NOTES, NONE)
        .putShort(at + ID_LENGTH, (short) id.length)
        .put(at + ID, id);
    if (oldest == NONE) {
      oldest = slot;
    } else {
      set(newest, NEXT, slot);
    }
    newest = slot;
    return slot;
  }

  /** The oldest slot that is not spent, or {@link Arena#NONE}. It frees those before it. */
  long oldest() {
    while (oldest != NONE && isSpent(oldest)) {
      dropOldest();
    }
    return oldest;
  }

  void dropOldest() {
    oldest = get(oldest, NEXT);
    if (oldest == NONE) {
      arena.freeAll();
    } else {
      arena.freeBefore(oldest);
    }
  }

  /** The memory from the oldest slot on, that of spent ones included. */
  long bytes() {
    return oldest == NONE ? 0 : arena.usedBytes() - get(oldest, ARENA_BYTES_BEFORE);
  }

  boolean hasId(long slot, byte[] id) {
    ByteBuffer bytes = arena.read(slot);
    int at = Arena.offset(slot);
    return Arrays.equals(
        bytes.array(), at + ID, at + ID + bytes.getShort(at + ID_LENGTH), id, 0, id.length);
  }

  /** Reads from each part of a slot. See {@link SlotIndex#touch}. */
  long touch(long slot) {
    return get(slot, ON_DISK) + get(slot, RECORD + Long.BYTES) + get(slot, ID - Long.BYTES);
  }

  boolean hasIdPrefix(long slot, byte[] prefix) {
    ByteBuffer bytes = arena.read(slot);
    int at = Arena.offset(slot);
    return bytes.getShort(at + ID_LENGTH) >= prefix.length
        && Arrays.equals(bytes.array(), at + ID, at + ID + prefix.length, prefix, 0, prefix.length);
  }

  String id(long slot) {
    ByteBuffer bytes = arena.read(slot);
    int at = Arena.offset(slot);
    return new String(bytes.array(), at + ID, bytes.getShort(at + ID_LENGTH), UTF_8);
  }

  long queue(long slot) {
    return get(slot, QUEUE);
  }

  long sinceMs(long slot) {
    return get(slot, SINCE_MS);
  }

  boolean hasRows(long slot) {
    return get(slot, ON_DISK) != NONE;
  }

  /** Whether it has a job that waits for a time after this one. */
  boolean waitsBeyond(long slot, long timeMs) {
    return hasJob(slot) && dueTimeMs(slot) > timeMs;
  }

  /** The due time of its job. It means nothing if that has finished. */
  long dueTimeMs(long slot) {
    return PackedRecord.dueTimeMs(arena, slot + RECORD);
  }

  boolean hasJob(long slot) {
    return state(slot) == HAS_JOB;
  }

  /** The job as it is now, or null if it has finished. */
  @Nullable JobRecord job(long slot, String id) {
    return hasJob(slot) ? PackedRecord.read(arena, slot + RECORD, id) : null;
  }

  /** Null if the rows have it, or the job has none. */
  @Nullable ByteString payload(long slot) {
    long address = get(slot, PAYLOAD);
    return address == NONE ? null : arena.get(address);
  }

  /** Likewise. */
  @Nullable Notes notes(long slot) {
    long address = get(slot, NOTES);
    return address == NONE
        ? null
        : Database.parse(Notes.parser(), arena.get(address).toByteArray());
  }

  JobChange change(long slot) {
    String id = id(slot);
    JobRecord onDisk = hasRows(slot) ? PackedRecord.read(arena, get(slot, ON_DISK), id) : null;
    JobRecord job = job(slot, id);
    return job == null
        ? new JobChange(queue(slot), id, onDisk, null, null, null)
        : new JobChange(queue(slot), id, onDisk, job, payload(slot), notes(slot));
  }

  void setJob(long slot, JobRecord job) {
    PackedRecord.write(arena, slot + RECORD, job);
    setState(slot, HAS_JOB);
  }

  void setPayload(long slot, @Nullable ByteString payload) {
    set(slot, PAYLOAD, payload == null || payload.isEmpty() ? NONE : arena.add(payload));
  }

  void setNotes(long slot, @Nullable Notes notes) {
    set(
        slot,
        NOTES,
        notes == null || notes.getSerializedSize() == 0 ? NONE : arena.add(notes.toByteString()));
  }

  /** The job is gone, and its rows have yet to go. */
  void finish(long slot) {
    setState(slot, FINISHED);
  }

  /** Nothing is left to do. */
  void spend(long slot) {
    setState(slot, SPENT);
  }

  boolean isSpent(long slot) {
    return state(slot) == SPENT;
  }

  /** The slots as they are now, for another thread to {@linkplain #drainTo drain} and close. */
  Slots snapshot() {
    Slots copy = new Slots(arena.snapshot());
    copy.oldest = oldest;
    return copy;
  }

  /** Empties a snapshot into rows, and frees its memory on the way. */
  void drainTo(RowSink rows) {
    for (; oldest() != NONE; dropOldest()) {
      change(oldest).writeTo(rows);
    }
  }

  /** Ends a snapshot that nobody is draining. */
  void close() {
    arena.close();
  }

  private byte state(long slot) {
    return arena.read(slot).get(Arena.offset(slot) + STATE);
  }

  private void setState(long slot, byte state) {
    arena.write(slot).put(Arena.offset(slot) + STATE, state);
  }

  private long get(long slot, int field) {
    return arena.read(slot).getLong(Arena.offset(slot) + field);
  }

  private void set(long slot, int field, long value) {
    arena.write(slot).putLong(Arena.offset(slot) + field, value);
  }
}
