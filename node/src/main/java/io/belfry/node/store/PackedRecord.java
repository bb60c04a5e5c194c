package io.belfry.node.store;

import io.belfry.node.model.JobRecord;
import java.nio.ByteBuffer;

/** A job's record, less its id, in a fixed number of an {@link Arena}'s bytes. */
final class PackedRecord {
  private static final int DUE_TIME = 0;
  private static final int SEQUENCE = 8;
  private static final int SERIAL = 16;
  private static final int VERSION = 24;
  private static final int CREATE_TIME = 32;
  private static final int FENCE = 40;
  private static final int LEASE_END_TIME = 48;

  /** The address of the fields that few jobs have. */
  private static final int REST = 56;

  private static final int ATTEMPTS = 64;
  private static final int PAYLOAD_BYTES = 68;
  private static final int NOTES_BYTES = 72;
  private static final int LANE = 76;
  private static final int DELIVERED = 77;

  static final int BYTES = 78;

  private PackedRecord() {}

  static void write(Arena arena, long address, JobRecord job) {
    long rest = job.hasSeries() || job.hasGathering() ? addRest(arena, job) : Arena.NONE;
    int at = Arena.offset(address);
    arena
        .write(address)
        .putLong(at + DUE_TIME, job.getDueTimeMs())
        .putLong(at + SEQUENCE, job.getSequence())
        .putLong(at + SERIAL, job.getSerial())
        .putLong(at + VERSION, job.getVersion())
        .putLong(at + CREATE_TIME, job.getCreateTimeMs())
        .putLong(at + FENCE, job.getFence())
        .putLong(at + LEASE_END_TIME, job.getLeaseEndTimeMs())
        .putLong(at + REST, rest)
        .putInt(at + ATTEMPTS, job.getAttempts())
        .putInt(at + PAYLOAD_BYTES, job.getPayloadBytes())
        .putInt(at + NOTES_BYTES, job.getNotesBytes())
        .put(at + LANE, (byte) job.getLaneValue())
        .put(at + DELIVERED, (byte) (job.getDelivered() ? 1 : 0));
  }

  static JobRecord read(Arena arena, long address, String id) {
    ByteBuffer bytes = arena.read(address);
    int at = Arena.offset(address);
    long rest = bytes.getLong(at + REST);
    return (rest == Arena.NONE ? JobRecord.newBuilder() : readRest(arena, rest))
        .setId(id)
        .setDueTimeMs(bytes.getLong(at + DUE_TIME))
        .setSequence(bytes.getLong(at + SEQUENCE))
        .setSerial(bytes.getLong(at + SERIAL))
        .setVersion(bytes.getLong(at + VERSION))
        .setCreateTimeMs(bytes.getLong(at + CREATE_TIME))
        .setFence(bytes.getLong(at + FENCE))
        .setLeaseEndTimeMs(bytes.getLong(at + LEASE_END_TIME))
        .setAttempts(bytes.getInt(at + ATTEMPTS))
        .setPayloadBytes(bytes.getInt(at + PAYLOAD_BYTES))
        .setNotesBytes(bytes.getInt(at + NOTES_BYTES))
        .setLaneValue(bytes.get(at + LANE))
        .setDelivered(bytes.get(at + DELIVERED) != 0)
        .build();
  }

  static long dueTimeMs(Arena arena, long address) {
    return arena.read(address).getLong(Arena.offset(address) + DUE_TIME);
  }

  private static long addRest(Arena arena, JobRecord job) {
    JobRecord.Builder rest = JobRecord.newBuilder();
    if (job.hasSeries()) {
      rest.setSeries(job.getSeries());
    }
    if (job.hasGathering()) {
      rest.setGathering(job.getGathering());
    }
    return arena.add(rest.build().toByteString());
  }

  private static JobRecord.Builder readRest(Arena arena, long address) {
    return Database.parse(JobRecord.parser(), arena.get(address).toByteArray()).toBuilder();
  }
}
