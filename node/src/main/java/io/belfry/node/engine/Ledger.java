package io.belfry.node.engine;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Notes;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import org.jspecify.annotations.Nullable;

/** The one way by which a job changes, so that its version and the listener always keep up. */
final class Ledger {
  private static final int LARGE_NOTES_BYTES = 1 << 10;

  private final Store store;
  private final ChangeListener listener;

  Ledger(Store store, ChangeListener listener) {
    this.store = store;
    this.listener = listener;
  }

  /** The unfinished job with this id. A queue that does not exist has none. */
  @Nullable JobRecord find(@Nullable StoredQueue queue, String id) {
    return queue == null ? null : store.jobs().find(queue, id);
  }

  /** The finished job with this id, which counts only if there is no unfinished one. */
  @Nullable FinishedRecord findFinished(@Nullable StoredQueue queue, String id) {
    return queue == null ? null : store.finished().find(queue, id);
  }

  /** Makes a job wait for a time, behind those that wait for it already. Its receipt goes stale. */
  @CanIgnoreReturnValue
  JobRecord.Builder moveTo(JobRecord.Builder job, long dueTimeMs) {
    return job.setLane(Lane.LANE_WAITING)
        .setDueTimeMs(dueTimeMs)
        .setSequence(store.nextNumber())
        .clearFence()
        .clearLeaseEndTimeMs();
  }

  /** Makes a repeating job wait for its next occurrence. */
  @CanIgnoreReturnValue
  JobRecord.Builder moveToOccurrence(JobRecord.Builder job, long timeMs) {
    return moveTo(job, timeMs)
        .clearAttempts()
        .setSeries(Recurrence.advance(job.getSeries(), timeMs));
  }

  @CanIgnoreReturnValue
  JobRecord save(StoredQueue queue, JobRecord before, JobRecord.Builder after) {
    return save(queue, before, after, null, null);
  }

  /** Stores a job's next state. A null payload or notes stays as it is. */
  @CanIgnoreReturnValue
  JobRecord save(
      StoredQueue queue,
      @Nullable JobRecord before,
      JobRecord.Builder after,
      @Nullable ByteString payload,
      @Nullable Notes notes) {
    if (payload != null) {
      after.setSerial(store.nextNumber()).setPayloadBytes(payload.size());
    }
    if (notes != null) {
      after.setNotesBytes(notes.getSerializedSize());
    }
    JobRecord job = after.setVersion(store.nextNumber()).build();
    store.jobs().put(queue, before, job, payload, notes);
    listener.jobChanged(queue, before, job);
    if (job.getLane() == Lane.LANE_DEAD && before != null && before.getLane() != Lane.LANE_DEAD) {
      report(JobEvent.DIED);
    }
    makeRoomAfter(job);
    return job;
  }

  void finish(StoredQueue queue, JobRecord job, boolean cancelled, Moment time) {
    JobRecord.Builder kept =
        JobRecord.newBuilder()
            .setDueTimeMs(job.getDueTimeMs())
            .setCreateTimeMs(job.getCreateTimeMs())
            .setAttempts(job.getAttempts())
            .setFence(job.getFence())
            .setDelivered(job.getDelivered());
    if (job.hasSeries()) {
      kept.setSeries(job.getSeries());
    }
    if (job.hasGathering()) {
      kept.setGathering(job.getGathering());
    }
    FinishedRecord.Builder record =
        FinishedRecord.newBuilder().setCancelled(cancelled).setJob(kept.build());
    if (job.getNotesBytes() > 0) {
      record.setNotes(store.jobs().notes(queue, job));
    }
    store.jobs().remove(queue, job);
    store.finished().put(queue, job.getId(), record.build(), time.nowMs());
    listener.jobChanged(queue, job, null);
    if (cancelled) {
      report(JobEvent.CANCELLED);
    }
    makeRoomAfter(job);
  }

  void report(JobEvent event) {
    listener.happened(event);
  }

  /** A small command can move the notes of a thousand jobs, which together might not fit. */
  private void makeRoomAfter(JobRecord job) {
    if (job.getNotesBytes() > LARGE_NOTES_BYTES) {
      store.makeRoom();
    }
  }
}
