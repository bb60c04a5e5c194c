package io.belfry.node.engine;

import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.Gather;
import io.belfry.node.model.Gathering;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Limits;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Reply;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.GatherResponse;
import io.belfry.v1.GatherResponse.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * Gather. A gathering job is a waiting job, due at its time-out, that its last part brings forward.
 */
final class Gathers {
  private final Store store;
  private final Ledger ledger;
  private final QueueAdmin queues;

  Gathers(Store store, Ledger ledger, QueueAdmin queues) {
    this.store = store;
    this.ledger = ledger;
    this.queues = queues;
  }

  /** Whether the job still takes parts. */
  static boolean isOpen(JobRecord job, Moment time) {
    return job.hasGathering()
        && !job.getGathering().getClosed()
        && time.nowMs() < job.getDueTimeMs();
  }

  /** Keeps a gathered job from taking parts again when its due time changes or the clock does. */
  static void close(JobRecord.Builder job) {
    if (job.hasGathering()) {
      job.getGatheringBuilder().setClosed(true);
    }
  }

  Reply gather(String queueName, Gather command, Moment time) {
    StoredQueue queue = store.queues().find(queueName);
    JobRecord job = ledger.find(queue, command.getId());
    if (queue == null || job == null) {
      FinishedRecord finished = ledger.findFinished(queue, command.getId());
      return finished == null
          ? begin(queueName, command, time)
          : turnAway(finished.getJob(), finished.getNotes(), command);
    }
    Notes notes = store.jobs().notes(queue, job);
    if (!isOpen(job, time) && job.hasGathering() && !job.getGathering().getClosed()) {
      JobRecord.Builder timedOut = job.toBuilder();
      close(timedOut);
      ledger.save(queue, job, timedOut);
    }
    if (!isOpen(job, time) || notes.getPartNamesList().contains(command.getPartBytes())) {
      return turnAway(job, notes, command);
    }
    long totalBytes = (long) job.getPayloadBytes() + command.getPayload().size();
    if (totalBytes > Limits.MAX_PAYLOAD_BYTES) {
      return Refusals.invalid(
          "payload brings the parts to "
              + totalBytes
              + " bytes; the limit is "
              + Limits.MAX_PAYLOAD_BYTES);
    }
    return add(queue, job, job.toBuilder(), notes, command, time);
  }

  private Reply begin(String queueName, Gather command, Moment time) {
    long expected = Integer.toUnsignedLong(command.getExpectedParts());
    if (expected < 1 || expected > Limits.MAX_BATCH) {
      return Refusals.invalid(
          "expected_parts is " + expected + "; the first part needs 1 to " + Limits.MAX_BATCH);
    }
    long timeoutMs = command.getTimeoutMs();
    if (timeoutMs < 1 || timeoutMs > Limits.MAX_DELAY_MS) {
      String found = command.hasTimeoutMs() ? timeoutMs + " ms" : "unset";
      return Refusals.invalid("timeout is " + found + "; the first part needs 1 ms to 100 years");
    }
    StoredQueue queue = queues.findOrCreate(queueName);
    if (queue == null) {
      return Refusals.tooManyQueues();
    }
    JobRecord.Builder job =
        JobRecord.newBuilder()
            .setId(command.getId())
            .setCreateTimeMs(time.nowMs())
            .setSerial(store.nextNumber())
            .setGathering(Gathering.newBuilder().setExpectedParts(command.getExpectedParts()));
    ledger.moveTo(job, time.after(timeoutMs));
    ledger.report(JobEvent.SCHEDULED);
    return add(queue, null, job, Notes.getDefaultInstance(), command, time);
  }

  private Reply add(
      StoredQueue queue,
      @Nullable JobRecord before,
      JobRecord.Builder job,
      Notes notes,
      Gather command,
      Moment time) {
    int received = notes.getPartNamesCount() + 1;
    store.jobs().putPart(queue, job.getSerial(), received - 1, command.getPayload());
    job.setPayloadBytes(job.getPayloadBytes() + command.getPayload().size());
    job.getGatheringBuilder().setReceivedParts(received);
    boolean complete = received == job.getGathering().getExpectedParts();
    if (complete) {
      close(ledger.moveTo(job, time.nowMs()));
    }
    ledger.save(
        queue, before, job, null, notes.toBuilder().addPartNames(command.getPartBytes()).build());
    return reply(complete ? Outcome.OUTCOME_COMPLETED : Outcome.OUTCOME_ADDED, received);
  }

  private static Reply turnAway(JobRecord job, Notes notes, Gather command) {
    if (!job.hasGathering()) {
      return Refusals.wrongState("id belongs to a job that Gather did not create");
    }
    boolean seen = notes.getPartNamesList().contains(command.getPartBytes());
    return reply(
        seen ? Outcome.OUTCOME_DUPLICATE : Outcome.OUTCOME_LATE, notes.getPartNamesCount());
  }

  private static Reply reply(Outcome outcome, int receivedParts) {
    return Reply.newBuilder()
        .setGather(GatherResponse.newBuilder().setOutcome(outcome).setReceivedParts(receivedParts))
        .build();
  }
}
