package io.belfry.node.dispatch;

import static io.belfry.v1.JobState.JOB_STATE_CANCELLED;
import static io.belfry.v1.JobState.JOB_STATE_DEAD;
import static io.belfry.v1.JobState.JOB_STATE_DONE;
import static io.belfry.v1.JobState.JOB_STATE_LEASED;
import static io.belfry.v1.JobState.JOB_STATE_READY;
import static io.belfry.v1.JobState.JOB_STATE_SCHEDULED;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.belfry.v1.CancelResponse;
import io.belfry.v1.JobState;
import io.belfry.v1.ScheduleResponse;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One queue of one-off jobs, as the contract describes it, with no index, cache or timer. */
final class QueueModel {
  static final int MAX_ATTEMPTS = 3;

  static final class Item {
    String id;
    String payload;
    JobState phase = JOB_STATE_SCHEDULED; // Stands for READY too.
    long dueMs;
    long order;
    int attempts;
    long fence;
    long leaseEndMs;
    boolean delivered;

    boolean unfinished() {
      return phase != JOB_STATE_DONE && phase != JOB_STATE_CANCELLED;
    }

    JobState state(long nowMs) {
      return phase == JOB_STATE_SCHEDULED && dueMs <= nowMs ? JOB_STATE_READY : phase;
    }
  }

  final Map<String, Item> jobs =
      new TreeMap<>(Comparator.comparing(id -> id.getBytes(UTF_8), Arrays::compareUnsigned));
  private long order;

  ScheduleResponse.Outcome schedule(
      String id, String payload, long dueMs, boolean replace, boolean once) {
    Item old = jobs.get(id);
    if (old != null && (old.unfinished() ? !replace : once)) {
      return ScheduleResponse.Outcome.OUTCOME_EXISTS;
    }
    boolean replaces = old != null && old.unfinished();
    Item job = new Item();
    job.id = id;
    job.payload = payload;
    job.delivered = replaces && old.delivered;
    move(job, dueMs);
    jobs.put(id, job);
    return replaces
        ? ScheduleResponse.Outcome.OUTCOME_REPLACED
        : ScheduleResponse.Outcome.OUTCOME_CREATED;
  }

  boolean reschedule(String id, long dueMs) {
    Item job = jobs.get(id);
    if (job == null || !job.unfinished() || job.phase == JOB_STATE_LEASED) {
      return false;
    }
    job.attempts = job.phase == JOB_STATE_DEAD ? 0 : job.attempts;
    move(job, dueMs);
    return true;
  }

  CancelResponse.Outcome cancel(String id) {
    Item job = jobs.get(id);
    if (job == null) {
      return CancelResponse.Outcome.OUTCOME_NOT_FOUND;
    }
    if (job.phase == JOB_STATE_DONE) {
      return CancelResponse.Outcome.OUTCOME_ALREADY_DONE;
    }
    job.phase = JOB_STATE_CANCELLED;
    job.fence = 0;
    return job.delivered
        ? CancelResponse.Outcome.OUTCOME_CANCELLED_AFTER_DELIVERY
        : CancelResponse.Outcome.OUTCOME_CANCELLED;
  }

  List<Item> unfinished(String prefix) {
    return jobs.values().stream().filter(j -> j.unfinished() && j.id.startsWith(prefix)).toList();
  }

  List<Item> inTimeOrder(JobState state, long nowMs) {
    return jobs.values().stream()
        .filter(job -> job.state(nowMs) == state)
        .sorted(
            Comparator.<Item>comparingLong(j -> state == JOB_STATE_LEASED ? j.leaseEndMs : j.dueMs)
                .thenComparingLong(j -> j.order))
        .toList();
  }

  void lease(Item job, long fence, long leaseEndMs) {
    job.phase = JOB_STATE_LEASED;
    job.attempts++;
    job.fence = fence;
    job.leaseEndMs = leaseEndMs;
    job.delivered = true;
  }

  boolean ack(String id, long fence) {
    Item job = jobs.get(id);
    if (job == null || job.fence != fence) {
      return false;
    }
    job.phase = JOB_STATE_DONE;
    return true;
  }

  boolean nack(String id, long fence, long retryMs, boolean release) {
    if (!holds(id, fence)) {
      return false;
    }
    Item job = jobs.get(id);
    job.attempts -= release ? 1 : 0;
    job.fence = 0;
    if (job.attempts >= MAX_ATTEMPTS) {
      job.phase = JOB_STATE_DEAD;
    } else {
      move(job, retryMs);
    }
    return true;
  }

  boolean extend(String id, long fence, long leaseEndMs) {
    if (!holds(id, fence)) {
      return false;
    }
    jobs.get(id).leaseEndMs = leaseEndMs;
    return true;
  }

  void expire(long nowMs) {
    for (Item job : jobs.values()) {
      if (job.phase == JOB_STATE_LEASED && job.leaseEndMs <= nowMs) {
        job.phase = job.attempts >= MAX_ATTEMPTS ? JOB_STATE_DEAD : JOB_STATE_SCHEDULED;
        // It is ready at once, even if the clock has gone back since it fell due.
        job.dueMs = job.phase == JOB_STATE_DEAD ? job.dueMs : Math.min(job.dueMs, nowMs);
      }
    }
  }

  private boolean holds(String id, long fence) {
    Item job = jobs.get(id);
    return job != null && job.phase == JOB_STATE_LEASED && job.fence == fence;
  }

  private void move(Item job, long dueMs) {
    job.phase = JOB_STATE_SCHEDULED;
    job.dueMs = dueMs;
    job.order = ++order;
    job.fence = 0;
  }
}
