package io.belfry.node.store;

import com.google.protobuf.ByteString;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Notes;
import io.belfry.node.model.TimeKey;
import org.jspecify.annotations.Nullable;

/**
 * How one id's rows must change.
 *
 * @param onDisk what the rows say, or null if there are none
 * @param job what they should say, or null if the job has finished
 * @param payload null if the rows have it, or the job has none
 * @param notes likewise
 */
record JobChange(
    long queue,
    String id,
    @Nullable JobRecord onDisk,
    @Nullable JobRecord job,
    @Nullable ByteString payload,
    @Nullable Notes notes) {

  void writeTo(RowSink rows) {
    if (onDisk != null) {
      remove(onDisk, rows);
    }
    if (job != null) {
      add(job, rows);
    }
  }

  private void remove(JobRecord old, RowSink rows) {
    rows.set(Table.TIMES, Keys.time(queue, old.getLane(), TimeKey.of(old)), null);
    if (job == null) {
      rows.set(Table.IDS, Keys.id(queue, id), null);
    }
    boolean bodyGone = job == null || job.getSerial() != old.getSerial();
    if (bodyGone && old.getPayloadBytes() > 0 && !old.hasGathering()) {
      rows.set(Table.BODIES, Keys.body(queue, old.getSerial(), Keys.PAYLOAD_SLOT), null);
    }
    if (old.getNotesBytes() > 0 && (bodyGone || (job != null && job.getNotesBytes() == 0))) {
      rows.set(Table.BODIES, Keys.body(queue, old.getSerial(), Keys.NOTES_SLOT), null);
    }
  }

  private void add(JobRecord next, RowSink rows) {
    byte[] record = next.toByteArray();
    rows.set(Table.IDS, Keys.id(queue, id), record);
    rows.set(Table.TIMES, Keys.time(queue, next.getLane(), TimeKey.of(next)), record);
    if (payload != null) {
      byte[] key = Keys.body(queue, next.getSerial(), Keys.PAYLOAD_SLOT);
      rows.set(Table.BODIES, key, payload.toByteArray());
    }
    if (notes != null) {
      byte[] key = Keys.body(queue, next.getSerial(), Keys.NOTES_SLOT);
      rows.set(Table.BODIES, key, notes.toByteArray());
    }
  }
}
