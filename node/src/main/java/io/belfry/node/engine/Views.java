package io.belfry.node.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import io.belfry.node.model.FinishedRecord;
import io.belfry.node.model.Header;
import io.belfry.node.model.JobRecord;
import io.belfry.node.model.Lane;
import io.belfry.node.model.Notes;
import io.belfry.node.model.Policy;
import io.belfry.node.model.Rule;
import io.belfry.node.store.Store;
import io.belfry.node.store.StoredQueue;
import io.belfry.v1.Job;
import io.belfry.v1.JobState;
import io.belfry.v1.Queue;
import io.belfry.v1.QueueSettings;
import io.belfry.v1.Repeat;
import java.util.List;
import java.util.Optional;

/**
 * Shows what is stored in the contract's terms. It changes nothing. One thread at a time may call
 * an instance.
 */
public final class Views {
  private final Store store;
  private final Timestamps dueTimes = new Timestamps();
  private final Timestamps createTimes = new Timestamps();

  public Views(Store store) {
    this.store = store;
  }

  /** A job in full, or as much as is kept of a finished one. */
  public Optional<Job> job(StoredQueue queue, String id, long nowMs) {
    JobRecord job = store.jobs().find(queue, id);
    if (job != null) {
      ByteString payload = store.jobs().payloads(queue, List.of(job)).get(0);
      return Optional.of(withParts(queue, job, state(job, nowMs)).setPayload(payload).build());
    }
    return Optional.ofNullable(store.finished().find(queue, id))
        .map(
            finished ->
                outline(queue, finished.getJob(), finished.getNotes(), state(finished))
                    .setId(id)
                    .build());
  }

  /** A job without its payload or parts. */
  public Job summary(StoredQueue queue, JobRecord job, long nowMs) {
    return outline(queue, job, store.jobs().notes(queue, job), state(job, nowMs)).build();
  }

  /** All of a leased job but its id and payload. */
  Job detailsOfLeased(StoredQueue queue, JobRecord job) {
    return withParts(queue, job, JobState.JOB_STATE_LEASED).clearId().build();
  }

  /** True only if two jobs of a queue have equal {@link #detailsOfLeased}. */
  static boolean haveSameDetails(JobRecord one, JobRecord other) {
    return isPlain(one)
        && isPlain(other)
        && one.getDueTimeMs() == other.getDueTimeMs()
        && one.getCreateTimeMs() == other.getCreateTimeMs()
        && one.getAttempts() == other.getAttempts();
  }

  private static boolean isPlain(JobRecord job) {
    return job.getNotesBytes() == 0 && !job.hasSeries() && !job.hasGathering();
  }

  private Job.Builder withParts(StoredQueue queue, JobRecord job, JobState state) {
    Notes notes = store.jobs().notes(queue, job);
    Job.Builder view = outline(queue, job, notes, state);
    for (int part = 0; part < notes.getPartNamesCount(); part++) {
      view.putParts(notes.getPartNames(part).toStringUtf8(), store.jobs().part(queue, job, part));
    }
    return view;
  }

  private Job.Builder outline(StoredQueue queue, JobRecord job, Notes notes, JobState state) {
    Job.Builder view =
        Job.newBuilder()
            .setQueue(queue.name())
            .setId(job.getId())
            .setState(state)
            .setDueTime(dueTimes.of(job.getDueTimeMs()))
            .setCreateTime(createTimes.of(job.getCreateTimeMs()))
            .setAttempts(job.getAttempts())
            .setLastError(notes.getLastError());
    for (Header header : notes.getHeadersList()) {
      view.putHeaders(header.getKey(), header.getValue());
    }
    if (job.hasSeries()) {
      view.setRepeat(repeat(job.getSeries().getRule()))
          .setOccurrenceTime(timestamp(job.getSeries().getOccurrenceTimeMs()));
    }
    if (job.hasGathering()) {
      view.setComplete(
          job.getGathering().getReceivedParts() == job.getGathering().getExpectedParts());
    }
    return view;
  }

  private static Repeat repeat(Rule rule) {
    Repeat.Builder repeat =
        Repeat.newBuilder()
            .setTimeZone(rule.getTimeZone())
            .setLimit(rule.getLimit())
            .setCatchUp(rule.getCatchUp());
    if (rule.hasCron()) {
      repeat.setCron(rule.getCron());
    } else if (rule.hasFixedRateMs()) {
      repeat.setFixedRate(duration(rule.getFixedRateMs()));
    } else {
      repeat.setFixedDelay(duration(rule.getFixedDelayMs()));
    }
    if (rule.hasEndTimeMs()) {
      repeat.setEndTime(timestamp(rule.getEndTimeMs()));
    }
    return repeat.build();
  }

  /** A queue, given what only the windows know: how many jobs are ready, and since when. */
  public static Queue queue(StoredQueue queue, long ready, long lagMs) {
    Policy policy = queue.policy();
    long waiting = queue.count(Lane.LANE_WAITING);
    long readyNow = Math.min(ready, waiting);
    return Queue.newBuilder()
        .setName(queue.name())
        .setSettings(
            QueueSettings.newBuilder()
                .setLease(duration(policy.getLeaseMs()))
                .setMaxAttempts(policy.getMaxAttempts())
                .setMinBackoff(duration(policy.getMinBackoffMs()))
                .setMaxBackoff(duration(policy.getMaxBackoffMs()))
                .setRetention(duration(policy.getRetentionMs()))
                .setPaused(policy.getPaused())
                .setMaxRate(policy.getMaxRate())
                .setMaxLeased(policy.getMaxLeased()))
        .setScheduled(waiting - readyNow)
        .setReady(readyNow)
        .setLeased(queue.count(Lane.LANE_LEASED))
        .setDead(queue.count(Lane.LANE_DEAD))
        .setLag(duration(readyNow == 0 ? 0 : lagMs))
        .build();
  }

  public static JobState state(JobRecord job, long nowMs) {
    return switch (job.getLane()) {
      case LANE_LEASED -> JobState.JOB_STATE_LEASED;
      case LANE_DEAD -> JobState.JOB_STATE_DEAD;
      case LANE_WAITING, UNRECOGNIZED ->
          job.getDueTimeMs() <= nowMs ? JobState.JOB_STATE_READY : JobState.JOB_STATE_SCHEDULED;
    };
  }

  static JobState state(FinishedRecord finished) {
    return finished.getCancelled() ? JobState.JOB_STATE_CANCELLED : JobState.JOB_STATE_DONE;
  }

  public static Timestamp timestamp(long timeMs) {
    return Timestamp.newBuilder()
        .setSeconds(Math.floorDiv(timeMs, 1000))
        .setNanos(Math.floorMod(timeMs, 1000) * 1_000_000)
        .build();
  }

  private static Duration duration(long ms) {
    return Duration.newBuilder()
        .setSeconds(ms / 1000)
        .setNanos((int) (ms % 1000) * 1_000_000)
        .build();
  }
}
